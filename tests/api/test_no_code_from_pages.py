from dataclasses import replace

import pytest

from cfvqa_core import UserError
from cfvqa_core.api.reports import start_report
from cfvqa_core.evaluation.records import Request
from cfvqa_core.study.frozen import rewrite_manifest


@pytest.mark.parametrize("role", ["judge", "inpainter"])
def test_a_page_resumes_no_report_that_names_code(workspace, role):
    with pytest.raises(UserError, match="Python code"):
        start_report(
            workspace, Request("sample", ("http://localhost/v1#m",), **{role: "os:system"})
        )


def test_replacing_an_episode_runs_no_inpainter_that_only_the_manifest_names(build):
    study = build(pool=4)
    planted = study.manifest.inpainter | {"file": "os:system"}
    rewrite_manifest(study, replace(study.manifest, inpainter=planted), study.key)
    with pytest.raises(UserError, match="its settings do not name"):
        build(pool=4, dropped=[study.episodes.pool[0].id])
