"""Write an image's counterfactuals to a folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2

from cfvqa_core.base.files import write_file
from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.datasets.images import as_shown, load_map, size_of
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel


def generate(
    model: CachedModel,
    inpainter: CachedInpainter,
    path: Path,
    question: str,
    attention: str | None,
    out: Path,
) -> dict[str, Any]:
    """Write the original, its heatmap, three edits and result.json. `attention` may name a file."""
    image, question = as_shown(path), check_question(question)
    attention = attention or model.info.methods[0]
    if attention not in model.info.methods and (Path(attention).suffix or Path(attention).exists()):
        heatmap = cv2.resize(load_map(Path(attention)), size_of(image))
        answer = model.answer(image, question)
    else:
        answer, (heatmap,) = model.look(image, question, [attention])
    write_file(out / "original.jpg", image)
    write_file(out / "heatmap.jpg", draw_heatmap(image, heatmap))
    editor, edits = Editor.cached(model, inpainter, reconsider=True), {}
    for rank, edit in editor.ranked(image, question, attention, heatmap):
        write_file(out / f"{rank}.jpg", edit.file)
        edits[rank] = {
            "box": asdict(edit.region.box),
            "image": str(out / f"{rank}.jpg"),
            "answer": edit.answer,
            "changed": edit.changed,
            "confidence_in_original": edit.confidence_in_original,
            "confidence": edit.confidence,
        }
    facts = {
        "attention": attention,
        "model": asdict(model.info),
        "inpainter": asdict(inpainter.info),
    }
    result = {"question": question, **asdict(answer), "edits": edits, **facts}
    write_file(out / "result.json", json.dumps(result, indent=1).encode())
    return result
