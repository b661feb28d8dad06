from pathlib import Path

import pytest
from fakes import fake_study
from starlette.requests import Request

from cfvqa_core.web.server import access, downloads, site

FULL_DISK = Path("/dev/full")


@pytest.mark.skipif(not FULL_DISK.exists(), reason="this system has no device that is always full")
@pytest.mark.parametrize("path", ["/api/packs/{study}", "/api/backup"])
def test_a_zip_that_the_disk_has_no_room_for_is_explained(workspace, monkeypatch, path):
    fake_study(workspace, pool=2, groups=["CG-NoExp"])
    monkeypatch.setattr(site, "workspace", lambda: workspace)
    monkeypatch.setattr(access, "is_organiser", lambda _: True)
    monkeypatch.setattr("tempfile.TemporaryFile", lambda dir: FULL_DISK.open("wb"))
    (route,) = (each for each in downloads.ROUTES if each.path == path)
    asked = {"type": "http", "path_params": {"study": "fake"}, "query_string": b""}
    refused = route.endpoint(Request(asked))
    assert refused.status_code == 409 and b"No space left on device" in refused.body
