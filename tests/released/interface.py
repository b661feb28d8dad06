"""Describe what a release offers to other programs, as lists of facts that a later one must keep.

`python tests/released/interface.py FILE.json`, with a release's checkout and its tests/ on
PYTHONPATH, writes its description. So this uses nothing of cfvqa but what users have.
"""

import csv
import dataclasses
import inspect
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet
import typer
import urllib3
from fakes import block_image, block_table
from harness import CFVQA, free_port, listening, wait_until
from typer.testing import CliRunner

import cfvqa_core
from cfvqa_core.cli import app

WORKSPACE = Path(__file__).with_name("format-1.zip")
MODEL = "fakes:block_model"
STUDY = f"""
name = "new"
dataset = "blocks"
model = "{MODEL}"
inpainter = "telea"
task = "answer-change"
attention = "human"
pool = 6
"""
PYTHON_NAMES = ("Box", "UserError", "find_boxes", "load_inpainter", "load_vqa")


def keys(value, path):
    """Each key of some JSON with its type, as `groups[].low: number`."""
    if isinstance(value, dict):
        return {
            fact for key in value for fact in {f"{path}.{key}"} | keys(value[key], f"{path}.{key}")
        }
    if isinstance(value, list):
        return {fact for item in value for fact in keys(item, f"{path}[]")}
    kinds = {str: "text", bool: "boolean", int: "number", float: "number"}
    return set() if value is None else {f"{path}: {kinds[type(value)]}"}


def python():
    def arguments(name, function):
        for place, each in enumerate(inspect.signature(function).parameters.values()):
            if each.default is each.empty:
                yield f"{name} needs {each.name}"
            else:
                yield f"{name} defaults to {each.name}={each.default!r}"
            if each.kind is each.POSITIONAL_OR_KEYWORD:
                yield f"{name} takes {each.name} in place {place}"

    def members(name, value):
        fields = [each.name for each in dataclasses.fields(value)]
        return [f"{name}.{each}" for each in {*fields, *dir(value)} if not each.startswith("_")]

    image, model = block_image(0)[0], cfvqa_core.load_vqa(MODEL)
    boxes = cfvqa_core.find_boxes(np.outer(np.hanning(90), np.hanning(120)))
    functions = {name: getattr(cfvqa_core, name) for name in PYTHON_NAMES if name != "UserError"}
    functions |= {"model.answer": model.answer, "model.attention": model.attention}
    functions["inpainter.inpaint"] = cfvqa_core.load_inpainter("telea").inpaint
    return {
        *(f"exports {name}" for name in cfvqa_core.__all__ if getattr(cfvqa_core, name)),
        *(fact for name, function in functions.items() for fact in arguments(name, function)),
        *members("answer", model.answer(image, "What?")),
        *members("boxes", boxes),
        *members("box", boxes.max),
    }


def commands(command=None, path="cfvqa"):
    command = command or typer.main.get_command(app)
    facts, place = {path}, 0
    for each in command.params:
        if each.param_type_name == "argument":
            place += 1
            names = [f"{path} argument {place}"]
        else:
            names = [f"{path} {flag}" for flag in each.opts]
        for name in names:
            facts.add(name)
            if each.required:
                facts.add(f"{path} needs {name.removeprefix(path).strip()}")
            elif each.default not in (None, False):
                facts.add(f"{name} defaults to {each.default}")
            if each.envvar:
                facts.add(f"{name} reads {each.envvar}")
            if getattr(each, "is_flag", False):
                facts.add(f"{name} takes no value")
    for name, below in getattr(command, "commands", {}).items():
        facts |= commands(below, f"{path} {name}")
    return facts


def run(root, *arguments):
    given = [*map(str, arguments), "--workspace", str(root), "--json"]
    done = CliRunner().invoke(app, given, catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout)


def printed(root):
    """The JSON of every command that needs neither the network nor training."""
    table = block_table(root / "table", images=3)
    (table / "2.png").write_text("not an image")
    (root / "study.toml").write_text(STUDY)
    run(root, "export", "right", root / "trials.csv")
    generate = [
        "--model",
        MODEL,
        "--inpainter",
        "telea",
        "--attention",
        "random",
        "--out",
        root / "out",
    ]
    calls = {
        "data add": ["data", "add", "more", table],
        "generate": ["generate", table / "0.png", "What color is the block?", *generate],
        "retrieve": ["retrieve", "blocks", "What color is the block?"],
        "build": ["build", root / "study.toml"],
        "open": ["open", "new"],
        "close": ["close", "new"],
        "share": ["share", "new"],
        "simulate": ["simulate", "new", "--participants", 2],
        "results": ["results", "right"],
        "results by box": ["results", "change"],
        "results of a file": ["results", root / "trials.csv"],
        "export": ["export", "right", root / "report.html"],
    }
    facts = {fact for name, call in calls.items() for fact in keys(run(root, *call), name)}
    facts |= keys(json.loads((root / "out" / "result.json").read_text()), "result.json")
    return facts | {f"generate writes {path.name}" for path in (root / "out").iterdir()}


def exported(root):
    """Each file's columns, by place."""

    def placed(table, columns):
        return {f"{table} column {place}: {name}" for place, name in enumerate(columns, 1)}

    facts = set()
    for kind in ("csv", "parquet", "duckdb"):
        for path in map(Path, run(root, "export", "right", root / f"x.{kind}")["files"]):
            facts.add(f"{kind} writes {path.name}")
            if path.suffix == ".csv":
                facts |= placed(
                    path.name, next(csv.reader(path.read_text("utf-8-sig").splitlines()))
                )
            elif path.suffix == ".parquet":
                schema = pyarrow.parquet.read_schema(path)
                facts |= placed(path.name, (f"{each.name} {each.type}" for each in schema))
            elif path.suffix == ".duckdb":
                with duckdb.connect(path, read_only=True) as database:
                    for (table,) in database.execute("SHOW TABLES").fetchall():
                        facts |= placed(f"{path.name} {table}", database.table(table).columns)
    return facts


def routes(url, key):
    """Every route's status and JSON, as one person takes the study "change" and one declines."""
    facts, http = set(), urllib3.PoolManager(retries=False, timeout=60)

    def post(name, action, study="change", **body):
        forwarded = {"X-Forwarded-For": "127.0.0.1"}  # or this machine counts as the organiser's
        reply = http.request(
            "POST", f"{url}/api/studies/{study}/{action}", json=body, headers=forwarded
        )
        facts.update(
            {f"{name}: {reply.status} {reply.json().get('stage')}"}, keys(reply.json(), name)
        )
        return reply.json()

    def join():
        token = post("arrive", "arrive", token=None)["token"]
        return token, post("join", "join", token=token)

    post("decline", "decline", token=post("arrive", "arrive", link={})["token"])
    token, screen = join()
    if not screen["examples"]:  # a tie is settled by lot, and the next person gets the other group
        first, (token, screen) = token, join()
        post("withdraw", "withdraw", token=first)
    image = http.request("GET", f"{url}/{screen['original']['image']}")
    facts.add(f"image: {image.status} {image.headers['Content-Type']}")
    post("out of turn", "answer", token=token, turn=5, guess=True, ms=1)
    while screen["stage"] == "step":
        name = f"answer {screen['turn']}"
        screen = post(name, "answer", token=token, turn=screen["turn"], guess=True, ms=2000)
    post("comment", "comment", token=token, text="Fine")
    post("withdraw", "withdraw", token=token)
    post("wrong token", "join", token="x")
    post("wrong role", "arrive", mode="preview")
    post("wrong study", "arrive", study="none")
    post("wrong body", "answer", token=token)
    post("large body", "comment", token=token, text="x" * 20_000)
    for name, given in (("organiser", key), ("wrong key", "x")):
        reply = http.request("GET", f"{url}/organiser?key={given}", redirect=False)
        facts.add(f"{name}: {reply.status}, cookie {'Set-Cookie' in reply.headers}")
    return facts


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        shutil.unpack_archive(WORKSPACE, root)
        key = json.loads((root / "expected.json").read_text())["contents"]["organiser"]
        found = {
            "python": python(),
            "commands": commands(),
            "exported": exported(root),
            "printed": printed(root),
        }
        port = free_port()
        serve = [*CFVQA, "serve", "--no-browser", "--port", str(port), "--workspace", scratch]
        with subprocess.Popen(serve) as server:
            try:
                wait_until(lambda: listening(port))
                found["routes"] = routes(f"http://127.0.0.1:{port}", key)
            finally:
                server.kill()
    described = {part: sorted(facts) for part, facts in found.items()}
    Path(sys.argv[1]).write_text(json.dumps(described, indent=1) + "\n")


if __name__ == "__main__":
    main()
