"""Write a small workspace in today's formats: `python tests/released/write_workspace.py NAME.zip`.

Add one whenever a stored format changes, and never replace an earlier one. Every response in it is
this script's, including those stored as real.
"""

import io
import json
import os
import random
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from PIL import Image, ImageDraw

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS))
os.environ["PYTHONPATH"] = str(TESTS)

from fakes import block_table  # noqa: E402
from released.interface import run  # noqa: E402
from test_released_formats import contents  # noqa: E402
from visit_studies import EVERYTHING, varied_study  # noqa: E402
from visiting import take  # noqa: E402

from cfvqa_core.api.checking import give_answer, give_verdict  # noqa: E402
from cfvqa_core.base.workspace import Workspace  # noqa: E402
from cfvqa_core.datasets.dataset import open_dataset  # noqa: E402
from cfvqa_core.participation.log import schema  # noqa: E402
from cfvqa_core.participation.log.identity import open_study  # noqa: E402
from cfvqa_core.participation.log.response_log import open_log  # noqa: E402
from cfvqa_core.participation.visits import Visits  # noqa: E402

COMMON = 'dataset = "blocks"\nmodel = "fakes:block_model"\ninpainter = "telea"\nparticipants = 8\n'
STUDIES = {
    "right": """
        groups = ["CG-RandIQ", "CF-HAT"]
        design = "within"
        episodes = 4
        pool = 6
        attention_checks = 1
        recruitment = "prolific"
        completion_code = "C0DE"
        confidence = true
        [[questions]]
        id = "role"
        when = "before"
        kind = "choice"
        text = "What is your role?"
        options = ["Design", "Engineering"]
    """,
    "change": 'task = "answer-change"\npool = 6\nconsent = "D\u00e9j\u00e0 vu?"',
}


def paint(workspace):
    for name, corners in (
        ("blocks", (4, 4, 20, 20)),
        ("blocks", (30, 9, 50, 40)),
        ("sample", (9, 9, 30, 30)),
    ):
        dataset, image, png = (
            open_dataset(workspace, name),
            Image.new("RGBA", (64, 48)),
            io.BytesIO(),
        )
        ImageDraw.Draw(image).ellipse(corners, "orange")
        image.save(png, "PNG")
        dataset.add_painted(dataset.items[0], png.getvalue())


def visit(workspace, name):
    """Six finish, of whom one is excluded by hand. One each declines, withdraws and stops at turn 3."""
    study, log = open_study(workspace, name), open_log(workspace)
    visits, rng = Visits(study, log), random.Random(name)

    def person(number, **options):
        link = {"PROLIFIC_PID": f"id{number}", "language": rng.choice(study.settings.languages)}
        options |= {"confidence": lambda _: rng.randint(1, 3), "wrong_tries": number == 2}
        return take(visits, lambda _: rng.random() < 0.6, link=link, **options)[0]

    for number in range(6):
        visits.comment(person(number, ms=500 + 900 * number), f"=Comment {number}, na\u00efve")
    log.exclude(study, log.since(schema.participants, study, "real", 0)[-1].id, "A colleague")
    visits.decline(visits.arrive(None, {"PROLIFIC_PID": "id6"})["token"])
    visits.withdraw(person(7))
    return {"token": person(8, turns=3), "share": run(workspace.root, "share", name)["path"]}


def teach(workspace, scratch):
    """A study with a before-test and drills, which two scripts have taken."""
    run(workspace.root, "data", "add", "more", block_table(scratch / "more", images=48, maps=48))
    settings = (
        'name = "teach"\ngroups = ["EX-Training"]\nbefore = 2\nepisodes = 2\npool = 4\ndrills = 4\n'
    )
    (scratch / "study.toml").write_text(settings + COMMON.replace("blocks", "more"))
    run(workspace.root, "build", scratch / "study.toml")
    run(workspace.root, "simulate", "teach", "--participants", 2)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        workspace, links = Workspace(Path(scratch, "workspace")), {}
        table = block_table(Path(scratch, "table"), images=20, maps=20)
        (table / "19.png").write_text("not an image")
        run(workspace.root, "data", "add", "blocks", table)
        paint(workspace)
        for name, settings in STUDIES.items():
            Path(scratch, "study.toml").write_text(f'name = "{name}"\n{COMMON}{settings}', "utf-8")
            run(workspace.root, "build", Path(scratch, "study.toml"))
            run(workspace.root, "open", name)
        # Its episodes are made up, so that it holds every kind of example, and a lesson.
        varied_study(workspace, open_log(workspace), participants=8, **EVERYTHING)
        for name in (*STUDIES, "varied"):
            links[name] = visit(workspace, name)
            run(workspace.root, "simulate", name, "--participants", 2)
        teach(workspace, Path(scratch))
        run(workspace.root, "evaluate", "blocks", "--model", "fakes:block_model")
        first, second, *_ = open_dataset(workspace, "blocks").items
        give_answer(workspace, "blocks", first.id, "crimson")
        give_verdict(workspace, "blocks", second.id, second.answer, "red", False)
        kept = Path(scratch, "kept")
        run(workspace.root, "pack", "right", kept / "right.zip", "--with-responses")
        for folder in ("datasets", "studies", "reports"):
            shutil.copytree(workspace.data / folder, kept / "data" / folder)
        for name in ("log.json", "erased.txt"):
            shutil.copy(workspace.data / name, kept / "data")
        sqlite3.connect(workspace.data / "responses.sqlite").execute(
            "VACUUM INTO ?", [str(kept / "data" / "responses.sqlite")]
        )
        expected = {"links": links, "contents": contents(workspace)}
        (kept / "expected.json").write_text(json.dumps(expected, indent=1))
        shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", kept)


if __name__ == "__main__":
    main()
