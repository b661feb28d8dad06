"""A model and studies that are quick to make, for tests of logic."""

import base64
import csv
import json
import os
import random
import re
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler

import numpy as np
from PIL import Image, ImageDraw
from pydantic import TypeAdapter

from cfvqa_core.base.hashes import digest
from cfvqa_core.counterfactuals.record import EditRecord, earlier_record
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.participation.log.response_log import open_log
from cfvqa_core.study.episodes import BOXES, Episode, Episodes, Panel, image_name
from cfvqa_core.study.frozen import Manifest, Screened, write_study
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.settings import parse_settings

COLOURS = {"red": (220, 30, 30), "green": (30, 200, 30), "blue": (30, 30, 220)}
QUESTIONS = ["What color is the block?", "What color is the toy?", "Which paint was used?"]


def block_model(image, question):
    """Names the block's colour, but takes green for blue, and says white if there is no block."""
    if path := os.environ.get("FAKE_CALLS"):
        with open(path, "a") as calls:
            calls.write(f"{os.getpid()} {digest(image.tobytes(), question)}\n")
        time.sleep(0.1)
    pixels = np.asarray(image, int)
    vivid = pixels[np.ptp(pixels, axis=2) > 120]
    if len(vivid) < 30:
        return "white", 0.3
    return ["red", "blue", "blue"][vivid.mean(0).argmax()], 0.9


def mute_model(image, question):
    return block_model(image, question)[0]


def sometimes_blind_model(image, question):
    return ("red", 0.5) if "toy" in question else block_model(image, question)


class BlockEndpoint(BaseHTTPRequestHandler):
    """Answers as the block model does, and slowly while `hurry` is cleared."""

    hurry = threading.Event()
    hurry.set()

    def do_POST(self):
        asked = self.rfile.read(int(self.headers["Content-Length"])).decode()
        image = decode(base64.b64decode(re.search(r'base64,([^"]+)', asked)[1]))
        self.hurry.wait(1)
        message = {"role": "assistant", "content": block_model(image, "")[0]}
        reply = json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply.encode())


def block_image(number):
    """A coloured block on grey, its colour's name, and its corners."""
    rng = random.Random(number)
    image, name = Image.new("RGB", (120, 90), (100 + number % 100,) * 3), list(COLOURS)[number % 3]
    left, top = rng.randrange(12, 90), rng.randrange(12, 62)
    corners = (left, top, left + 14, top + 14)
    ImageDraw.Draw(image).rectangle(corners, COLOURS[name])
    return image, name, corners


def block_table(folder, images=48, maps=0):
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "questions.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "question", "answer", "attention"])
        for number in range(images):
            image, name, corners = block_image(number)
            image.save(folder / f"{number}.png")
            if number < maps:
                attention = Image.new("L", image.size)
                ImageDraw.Draw(attention).rectangle(corners, 255)
                attention.save(folder / f"map{number}.png")
            table.writerows(
                [f"{number}.png", q, name, f"map{number}.png" * (number < maps)] for q in QUESTIONS
            )
    return folder


@cache
def _stored_image(number):
    return encode(block_image(number)[0].resize((400, 300)))


def box_edit(box):
    return TypeAdapter(EditRecord).validate_python(earlier_record(None, box, None))


def fake_study(workspace, log=None, name="fake", question="What color is it?", **given):
    """A frozen study of made-up episodes, opened if a log is given."""
    settings = parse_settings({"name": name, "dataset": "sample", "pool": 24} | given)
    changing, images = settings.task == "answer-change", {}

    def panel(box=None):
        data = _stored_image(len(images))
        images[image_name(data)] = data
        return Panel(
            image_name(data),
            question,
            "red",
            len(images) % 10 / 10,
            f"{len(images)}.png",
            box and box_edit(box),
        )

    def episode(number):
        examples = {
            code: ()
            if GROUPS[code].examples == "none"
            else (panel((0, 0, 0.4, 0.4)), panel((0.5, 0.5, 0.9, 0.9)))
            for code in settings.groups
        }
        truth, box = (None, BOXES[number // 2 % 3]) if changing else ("red", None)
        kind = ["count", "colour"][number // 2 % 2]
        return Episode(
            digest(number, length=12),
            kind,
            panel(),
            examples,
            panel(),
            number % 2 == 0,
            truth,
            box,
            True,
        )

    made = [episode(number) for number in range(settings.pool + 2)]
    model = {"name": "fakes:block_model", "revision": "0", "prompt": None}
    screened = dict.fromkeys(BOXES if changing else ["all"], Screened(20, 20))
    manifest = Manifest(
        settings, model, None, "gradient" if changing else None, "human", screened, {}
    )
    open_log(workspace)  # as a build does, so that the workspace knows its log
    study = write_study(
        workspace.studies / name, manifest, Episodes(tuple(made[-2:]), tuple(made[:-2])), images
    )
    if log:
        log.set_state(study, "open")
    return study


HELD = []


def hold_memory(size):
    """Grow as loading a model does, for long enough that the executor looks."""
    HELD.append(b"x" * size)
    time.sleep(1.1)
