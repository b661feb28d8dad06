"""The server under load: `python benchmarks/serving.py PART...` (latency, cpu).

Participants say how sure each guess is, and reply to three questions.
The cpu part needs `--otree PATH`, the `otree` command of an environment of its own.
"""

import argparse
import os
import re
import shutil
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urljoin

import psutil
import urllib3
from running import cfvqa, demo_copy, free_port, server, started
from viewers import dashboards

from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.frozen import read_study
from cfvqa_core.study.questions import Question

_EXAMPLES = read_study(SAMPLE / "studies" / "demo-correctness").episodes.pool[0].examples
FOUR_IMAGES = [group for group, examples in _EXAMPLES.items() if len(examples) == 2]
ASKING = {
    "groups": FOUR_IMAGES,
    "contrast": None,
    "confidence": True,
    "questions": [
        Question(id="role", kind="choice", text="Your role?", options=["Design", "Engineering"]),
        Question(id="ease", when="after", kind="scale", text="How easy was it?"),
        Question(id="why", when="after", kind="text", text="How did you decide?"),
    ],
}


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def latency(workspace: Workspace) -> None:
    study = demo_copy(workspace, "load", **ASKING)
    cfvqa(workspace, "simulate", "load", "--participants", 20)
    with (
        server(workspace) as (url, process),
        dashboards(url, open_log(workspace).share(study), 10) as charts,
    ):
        result = cfvqa(
            workspace, "simulate", "load", "--participants", 200, "--url", url, "--think", 3
        )
        memory = process.memory_info().rss / 1e6
    print(f"{result}; {sum(charts)} charts sent; {memory:.0f} MB")


def cpu(workspace: Workspace, otree: str, people: int = 50) -> None:
    study = demo_copy(workspace, "cpu", **ASKING)
    with server(workspace) as (url, process):
        cfvqa(workspace, "simulate", "cpu", "--participants", 1, "--url", url)
        before = cpu_seconds(process)
        result = cfvqa(
            workspace, "simulate", "cpu", "--participants", people, "--url", url, "--think", 1
        )
        ours = (cpu_seconds(process) - before) / result["responses"]

    project = shutil.copytree(Path(__file__).with_name("otree_task"), workspace.root / "otree")
    (project / "_static").mkdir()
    for number, name in enumerate(sorted(study.images)[:84]):
        shutil.copy(study.image_path(name), project / "_static" / f"{number}.jpg")
    address = f"127.0.0.1:{free_port()}"
    url = f"http://{address}"
    http = urllib3.PoolManager(maxsize=people, retries=urllib3.Retry(allowed_methods=None))
    environment = os.environ | {
        "OTREE_PRODUCTION": "1",
        "PATH": f"{Path(otree).parent}{os.pathsep}{os.environ['PATH']}",
    }

    def play(link: str) -> None:
        page = http.request("GET", link)
        for _ in range(20):
            images = re.findall(r'<img src="(/static/\d+.jpg)', page.data.decode())
            assert [http.request("GET", url + image).status for image in images] == [200] * 4
            time.sleep(1)
            form = {"fields": {"guess": "True"}, "encode_multipart": False, "redirect": False}
            sent = http.request("POST", urljoin(url, page.url), **form)
            page = http.request("GET", urljoin(url, sent.headers["Location"]))
        assert "OutOfRange" in page.url

    with started([otree, "prodserver", address], url, cwd=project, env=environment) as process:
        request = {"session_config_name": "task", "num_participants": people + 1}
        link = http.request("POST", f"{url}/api/sessions", json=request).json()["session_wide_url"]
        http.request("GET", link)
        before = cpu_seconds(process)
        with ThreadPoolExecutor(people) as threads:
            list(threads.map(play, [link] * people))
        theirs = (cpu_seconds(process) - before) / (20 * people)
    print(
        f"server CPU for an answer: {ours * 1000:.1f} ms; oTree {theirs * 1000:.1f} ms; "
        f"ratio {ours / theirs:.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["latency", "cpu"])
    parser.add_argument("--otree", default="otree")
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            if part == "cpu":
                cpu(Workspace(Path(folder)), options.otree)
            else:
                latency(Workspace(Path(folder)))


if __name__ == "__main__":
    main()
