from visiting import take

from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits


def test_a_study_with_responses_never_changes(build, blocks):
    first, log = build(), open_log(blocks)
    log.set_state(first, "open")
    take(Visits(first, log))
    log.set_state(first, "closed")
    lost, written = first.image_path(min(first.images)), (first.folder / "manifest.json").stat()
    lost.unlink()
    assert build().name == "s" and lost.exists()
    assert (first.folder / "manifest.json").stat().st_mtime_ns == written.st_mtime_ns
    assert [build(seed=seed).name for seed in (5, 6, 5)] == ["s-2", "s-3", "s-2"]
    assert open_study(blocks, "s").key == first.key
