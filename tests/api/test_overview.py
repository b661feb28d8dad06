from blocks import with_blocks
from fakes import fake_study
from visiting import take

from cfvqa_core.api import demo
from cfvqa_core.api.overview import Overview, overview
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits


def test_the_demo_is_no_progress(workspace, monkeypatch):
    monkeypatch.setattr(demo, "simulate", lambda *_: None)
    demo.install_demo(workspace).join()
    assert overview(workspace) == Overview(0, 0, 0, 0) and overview(workspace).next_step == 0


def test_the_stage_follows_the_work(workspace):
    log = open_log(with_blocks(workspace.root))
    stages = [overview(workspace).next_step]
    study = fake_study(workspace, log, pool=4)
    stages.append(overview(workspace).next_step)
    take(Visits(study, log))
    assert stages == [1, 2] and overview(workspace).finished == 1
