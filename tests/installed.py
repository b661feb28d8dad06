"""Install cfvqa as a user would, and use it from another folder: `make test-install`.

Each case fills a new environment, so `make test` leaves this file out.
"""

import re
import shlex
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
TUTORIAL = (ROOT / "docs" / "tutorial.md").read_text("utf-8")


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


def follow_the_tutorial(cfvqa):
    """Its commands as they are written, but on eight photos, and with a quick model in the study."""
    Path("data/sample/images").mkdir(parents=True)
    for photo in sorted(ROOT.glob("data/sample/images/*"))[::20]:
        shutil.copy(photo, "data/sample/images")
    shutil.copy(ROOT / "tests" / "cannot_count.py", ".")
    printed = {}
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL, re.DOTALL):
        if language == "toml":
            Path("study.toml").write_text(f'{block}model = "cannot_count:answer"\n')
            continue
        for line in block.splitlines():
            _, command, *arguments = shlex.split(line, comments=True)
            printed[command] = run(cfvqa, command, *arguments)
    return printed


@pytest.mark.parametrize("source", [wheel, git])
def test_it_serves_the_demo_and_runs_the_tutorial(
    source, tmp_path, workspace, new_page, monkeypatch
):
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

    printed = follow_the_tutorial(cfvqa)
    assert "Card 1: If the question asks how many" in printed["build"]
    assert "Simulated" in printed["results"] and "/participant?study=team" in printed["open"]
    for file, words in {
        "report": "blip-vqa-base",
        "pairs": "object is gone",
        "brief": "team",
    }.items():
        assert words in Path(f"{file}.html").read_text("utf-8")
    assert sorted(package.rglob("*")) == installed
    shutil.rmtree(environment)
