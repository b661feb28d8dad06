"""Install cfvqa as a user would, and use it from another folder: `make test-install`.

Each case fills a new environment, so `make test` leaves this file out.
"""

import json
import os
import shutil
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest
from harness import Server
from playwright.sync_api import expect
from visiting import begin, play

ROOT = Path(__file__).resolve().parents[1]
STUDY = 'name = "tiny"\ndataset = "sample"\ngroups = ["CG-NoExp", "CF-Grad"]\npool = 2\n'


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wheel(folder):
    """Built from the sdist of a checkout that has been used."""
    checkout = folder / "checkout"
    shutil.copytree(
        ROOT, checkout, ignore=shutil.ignore_patterns(".venv", ".git", ".*_cache", "cache")
    )
    for name in ("data/responses.sqlite", "data/studies/a/x", "data/datasets/a/x", "index/a.faiss"):
        (checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (checkout / name).write_text("private")
    run(sys.executable, "-m", "build", checkout, "--outdir", folder / "dist")
    (built,) = (folder / "dist").glob("*.whl")
    with zipfile.ZipFile(built) as archive:
        tops = {name.split("/")[0] for name in archive.namelist()}
        assert {top for top in tops if not top.endswith(".dist-info")} == {"cfvqa_core"}
        assert not [name for name in archive.namelist() if archive.read(name) == b"private"]
    return built


def git(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git])
def test_it_serves_the_demo_and_builds_a_study(source, tmp_path, workspace, new_page, monkeypatch):
    monkeypatch.delenv("PYTHONPATH")
    monkeypatch.chdir(tmp_path)
    environment = tmp_path / "environment"
    venv.create(environment, with_pip=True)
    pip, cfvqa = environment / "bin" / "pip", environment / "bin" / "cfvqa"
    run(pip, "install", "-q", "-c", ROOT / "requirements.txt", source(tmp_path))
    (package,) = environment.glob("lib/*/site-packages/cfvqa_core")
    installed = sorted(package.rglob("*"))

    with Server(workspace, command=(cfvqa, "demo", "--no-browser", "--port")) as server:
        page = new_page()
        page.goto(server.url)
        link = page.get_by_role("link", name="Take the demo study").get_attribute("href")
        begin(page, server.url + link)
        play(page, range(3))
        page.goto(f"{server.url}/results")
        expect(page.get_by_text("planned people have finished")).to_be_visible()

    Path("study.toml").write_text(STUDY)
    built = json.loads(run(cfvqa, "build", "study.toml", "--json"))
    assert built["episodes"] == 2 and os.path.samefile(built["folder"], "data/studies/tiny")
    assert sorted(package.rglob("*")) == installed
    shutil.rmtree(environment)
