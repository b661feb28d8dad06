"""Workspaces that released versions wrote still open whole, and newer ones are left alone."""

import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import asdict, fields, is_dataclass
from pathlib import Path

import pyarrow.parquet
import pytest
from harness import cfvqa

from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.api.links import stakeholder_path
from cfvqa_core.api.packs import unpack_study
from cfvqa_core.datasets.dataset import dataset_names, open_dataset
from cfvqa_core.datasets.images import load_image
from cfvqa_core.evaluation.store import is_own, open_report, report_names
from cfvqa_core.participation.log import schema
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.participation.visits import Visits
from cfvqa_core.study.episodes import Panel
from cfvqa_core.study.frozen import study_names
from cfvqa_core.views.export import export_study
from cfvqa_core.views.summary import summarise

RELEASED = sorted(Path(__file__).with_name("released").glob("*.zip"))


def told(value):
    """As `asdict`, with an edit's record also spelled out as the earlier formats had it."""
    if isinstance(value, Panel):
        edit, found = value.edit, asdict(value) | {"box": value.box}
        if not edit:
            return found
        earlier = {"subject": edit.subject, "still_detected": "detected" in edit.doubts}
        found["edit"] = None if edit.is_box else found["edit"] | earlier
        return found | earlier | {"outline": edit.outline, "changed": edit.changed}
    if is_dataclass(value):
        return {each.name: told(getattr(value, each.name)) for each in fields(value)}
    if isinstance(value, dict):
        return {key: told(each) for key, each in value.items()}
    return list(map(told, value)) if isinstance(value, list | tuple) else value


def contents(workspace):
    """All that a workspace holds, as read through the package, in JSON's types."""
    log, found = open_log(workspace), {"organiser": open_log(workspace).secret("organiser_key")}
    for name in dataset_names(workspace):
        dataset = open_dataset(workspace, name)
        painted = [item for item in dataset.items if dataset.painted(item)]
        items = painted if name == "sample" else dataset.items
        found[f"data set {name}"] = {
            "items": [asdict(item) for item in items],
            "sizes": [load_image(dataset.image_path(item)).size for item in items],
            "attention": [dataset.attention(item, (4, 3)).tolist() for item in items],
            "painted": [len(dataset.painted(item)) for item in painted],
            "skipped": [asdict(each) for each in dataset.skipped],
        }
    for name in sorted(study_names(workspace)):
        study = open_study(workspace, name)
        study.check_images()
        found[f"study {name}"] = {
            "manifest": told(study.manifest)
            | {"settings": study.settings.model_dump(), "format": None},
            "episodes": told(study.episodes),
            "state": log.status(study).state,
            "counts": sorted(map(tuple, log.counts(study, "real"))),
        }
        for simulated in (False, True):
            paths = export_study(LiveResults(study, log, simulated), workspace.root / "out.parquet")
            trials, people = (pyarrow.parquet.read_table(path) for path in paths[:2])
            found[f"responses {name} {simulated}"] = {
                "trials": trials.to_pylist(),
                "people": people.drop_columns("status").to_pylist(),  # it changes as time passes
            }
    for name in report_names(workspace):
        if is_own(workspace, name):
            found[f"report {name}"] = told(open_report(workspace, name)) | {"format": None}
    return json.loads(json.dumps(found, default=str))


def assert_holds(found, expected, where=""):
    """A later release may add keys, and nothing else."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(found[key], value, f"{where}/{key}")
    elif isinstance(expected, list):
        for place, pair in enumerate(zip(found, expected, strict=True)):
            assert_holds(*pair, f"{where}/{place}")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=0, abs=1e-6), where
    else:
        assert found == expected, where


@pytest.fixture(params=RELEASED, ids=lambda path: path.stem)
def expected(request, workspace):
    shutil.unpack_archive(request.param, workspace.root)
    return json.loads((workspace.root / "expected.json").read_text())


def test_the_first_release_is_among_them():
    assert "format-1" in [path.stem for path in RELEASED]


def test_todays_formats_are_among_them():
    assert f"format-{schema.FORMAT}" in [path.stem for path in RELEASED]


def test_everything_is_read_as_it_was_written(workspace, expected):
    assert_holds(contents(workspace), expected["contents"])


def test_links_hold_and_a_participant_carries_on(workspace, expected):
    log = open_log(workspace)
    for name, link in expected["links"].items():
        study = open_study(workspace, name)
        assert stakeholder_path(log.status(study).share) == link["share"]
        visits = Visits(study, log)
        screen = visits.arrive(link["token"], {})
        assert screen["turn"] == 3
        while screen["stage"] == "step":
            screen = visits.answer(link["token"], screen["turn"], True, 2000, 2)
        if screen["stage"] == "questions":
            replies = {each["id"]: "A reply" for each in screen["questions"]}
            visits.reply(link["token"], screen["name"], replies)
        assert visits.comment(link["token"], "")["out_of"] == study.settings.episodes
        assert log.people(study) == (7, 7)


def test_a_pack_of_format_1_still_gives_its_studys_results(workspace):
    shutil.unpack_archive(Path(__file__).with_name("released") / "format-2.zip", workspace.root)
    studies = open_study(workspace, "right"), unpack_study(workspace, workspace.root / "right.zip")
    first, second = (summarise(LiveResults(study, open_log(workspace))).groups for study in studies)
    assert first == second and first[0].responses


@pytest.mark.parametrize("part", ["data set", "painted maps", "study", "log"])
def test_a_newer_format_is_refused_and_left_untouched(workspace, part):
    shutil.unpack_archive(RELEASED[0], workspace.root)
    blocks, command = workspace.datasets / "blocks", ("retrieve", "blocks", "Why?")
    if part == "painted maps":
        (blocks / "painted-v1").rename(blocks / "painted-v99")
    elif part == "data set":
        (blocks / "dataset.json").write_text('{"format": 99}')
    else:
        command = ("close", "right")
        if part == "study":
            (workspace.studies / "right" / "manifest.json").write_text('{"format": 99}')
        else:
            with (
                closing(sqlite3.connect(workspace.data / "responses.sqlite")) as database,
                database,
            ):
                database.execute("UPDATE meta SET value = '99' WHERE name = 'format'")

    def files():
        return {path: path.read_bytes() for path in workspace.root.rglob("*") if path.is_file()}

    before, message = files(), cfvqa(workspace, *command, ok=False)
    assert "format 99" in message and "Upgrade cfvqa" in message
    assert files() == before
