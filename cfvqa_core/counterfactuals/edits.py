"""Fill in a box and see what becomes of the answer."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.box import Box
from cfvqa_core.counterfactuals.boxes import find_boxes
from cfvqa_core.counterfactuals.lab import Lab
from cfvqa_core.datasets.answers import normalise
from cfvqa_core.datasets.images import as_shown, decode, encode, load_map, size_of
from cfvqa_core.datasets.questions import check_question
from cfvqa_core.models.contract import Answer
from cfvqa_core.models.inpainting import InpainterInfo
from cfvqa_core.storage import write_file


@dataclass(frozen=True)
class Edit:
    box: Box
    image: bytes
    answer: Answer
    changed: bool
    confidence_in_original: float | None


def probe(lab: Lab, inpainter: InpainterInfo, image: bytes, question: str, box: Box) -> Edit:
    before = lab.answer(image, question)
    edited = lab.fill(image, box, inpainter)
    after, left = lab.reconsider(edited, question, before.answer)
    return Edit(box, edited, after, normalise(after.answer) != normalise(before.answer), left)


def draw_heatmap(image: bytes, heatmap: np.ndarray) -> bytes:
    """The image, dimmed, under the heatmap in a palette that gets brighter with attention."""
    heat = (heatmap - heatmap.min()) / (np.ptp(heatmap) or 1)
    colours = cv2.applyColorMap((heat**0.6 * 255).astype(np.uint8), cv2.COLORMAP_INFERNO)[..., ::-1]
    grey = np.asarray(decode(image).convert("L"))[..., None]
    return encode(Image.fromarray((0.42 * grey + 0.58 * colours).astype(np.uint8)))


def generate(
    lab: Lab, inpainter: InpainterInfo, path: Path, question: str, attention: str | None, out: Path
) -> dict[str, Any]:
    """Write the original, its heatmap, three edits and result.json. `attention` may name a file."""
    image, question = as_shown(path), check_question(question)
    attention = attention or lab.model.methods[0]
    if attention not in lab.model.methods and (Path(attention).suffix or Path(attention).exists()):
        heatmap = cv2.resize(load_map(Path(attention)), size_of(image))
        answer = lab.answer(image, question)
    else:
        answer, (heatmap,) = lab.look(image, question, [attention])
    write_file(out / "original.jpg", image)
    write_file(out / "heatmap.jpg", draw_heatmap(image, heatmap))
    boxes, edits = vars(find_boxes(heatmap)), {}
    probed = lab.workers.map(
        lambda box: probe(lab, inpainter, image, question, box), boxes.values()
    )
    for name, edit in zip(boxes, probed, strict=True):
        write_file(out / f"{name}.jpg", edit.image)
        edits[name] = asdict(edit) | asdict(edit.answer) | {"image": str(out / f"{name}.jpg")}
    facts = {"attention": attention, "model": asdict(lab.model), "inpainter": asdict(inpainter)}
    result = {"question": question, **asdict(answer), "edits": edits, **facts}
    write_file(out / "result.json", json.dumps(result, indent=1).encode())
    return result
