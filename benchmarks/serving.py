"""The server under load: `python benchmarks/serving.py PART...` (latency, building, cpu, memory).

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
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urljoin

import psutil
import urllib3
from running import CFVQA, cfvqa, demo_copy, free_port, server, started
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


def latency(workspace: Workspace, building: bool) -> None:
    study = demo_copy(workspace, "load", **ASKING)
    cfvqa(workspace, "simulate", "load", "--participants", 20)
    (toml := workspace.root / "study.toml").write_text(
        'name = "built"\ndataset = "sample"\ninpainter = "builtin"'
    )
    build = (
        started([*CFVQA, "build", str(toml), "--workspace", str(workspace.root)])
        if building
        else nullcontext()
    )
    with (
        build as builder,
        server(workspace) as (url, process),
        dashboards(url, open_log(workspace).share(study), 10) as charts,
    ):
        time.sleep(15 * building)
        result = cfvqa(
            workspace, "simulate", "load", "--participants", 200, "--url", url, "--think", 3
        )
        assert not builder or builder.poll() is None, "the build ended too soon"
        memory = process.memory_info().rss / 1e6
    print(
        f"{'during a build' if building else 'idle'}: {result}; {sum(charts)} charts sent; {memory:.0f} MB"
    )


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


def memory(workspace: Workspace, viewers: int) -> None:
    """50,000 answers without their images."""
    study, log = demo_copy(workspace, "memory", participants=100_000), open_log(workspace)
    log.set_state(study, "open")
    http = urllib3.PoolManager(
        maxsize=4, headers={"Authorization": f"Bearer {log.secret('organiser_key')}"}
    )
    with (
        server(workspace) as (url, process),
        dashboards(url, log.share(study), viewers),
        ThreadPoolExecutor(4) as threads,
    ):

        def post(action: str, **body: object) -> dict:
            return http.request("POST", f"{url}/api/studies/memory/{action}", json=body).json()

        def play(number: int) -> None:
            token = post("arrive")["token"]
            screen = post("join", token=token)
            while screen["stage"] == "step":
                screen = post(
                    "answer",
                    token=token,
                    turn=screen["turn"],
                    guess=(number + screen["turn"]) % 3 > 0,
                    ms=3000,
                )

        for part in range(1, 6):
            list(threads.map(play, range(455)))
            print(
                f"after {part * 455 * 22:,} answers: {process.memory_info().rss / 1e6:.0f} MB",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="+", choices=["latency", "building", "cpu", "memory"])
    parser.add_argument("--otree", default="otree")
    parser.add_argument(
        "--dashboards", type=int, default=0, help="how many are open in the memory part"
    )
    options = parser.parse_args()
    for part in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            if part == "cpu":
                cpu(Workspace(Path(folder)), options.otree)
            elif part == "memory":
                memory(Workspace(Path(folder)), options.dashboards)
            else:
                latency(Workspace(Path(folder)), building=part == "building")


if __name__ == "__main__":
    main()
