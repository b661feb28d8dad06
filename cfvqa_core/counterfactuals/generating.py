"""Write an image's counterfactuals to a folder."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.counterfactuals.attention.signal import NO_SIGNAL, has_signal
from cfvqa_core.counterfactuals.editor import Editor, check_choices
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.counterfactuals.regions.outlines import outline
from cfvqa_core.datasets.images import as_shown, load_map, size_of
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.segmenting.contract import SegmenterInfo
from cfvqa_core.models.vqa.cached import CachedModel


def generate(
    model: CachedModel,
    inpainter: CachedInpainter,
    path: Path,
    question: str,
    attention: str | None,
    out: Path,
    regions: str = "boxes",
    edit: str = "remove",
) -> dict[str, Any]:
    """Write the original, its heatmap, three edits and result.json. `attention` may name a file."""
    check_choices(regions, edit)
    image, question = as_shown(path), check_question(question)
    attention = attention or model.spec.methods[0]
    editor = Editor.cached(model, inpainter, reconsider=True)
    heatmap = _heatmap(editor, image, question, attention)
    made = dict(editor.ranked(image, question, attention, heatmap, regions=regions, edit=edit))
    write_file(out / "original.jpg", image)
    write_file(out / "heatmap.jpg", draw_heatmap(image, heatmap))
    edits = {}
    for rank, each in made.items():
        write_file(out / f"{rank}.jpg", each.file)
        edits[rank] = {"image": str(out / f"{rank}.jpg"), **edit_facts(each)}
    segmented = (regions, edit) != ("boxes", "remove")
    result = {
        "question": question,
        **asdict(model.answer(image, question)),
        "edits": edits,
        "regions": regions,
        "edit": edit,
        "attention": attention,
        "signal": has_signal(heatmap),
        **model_facts(model, inpainter, editor.segmenter.info if segmented else None),
    }
    write_file(out / "result.json", json.dumps(result, indent=1).encode())
    return result


def edit_facts(made: Counterfactual) -> dict[str, Any]:
    """What result.json says of one edit."""
    return {
        "box": asdict(made.region.box),
        "object": made.subject.name,
        "area": round(made.region.share, 4),
        "outline": outline(made.region),
        "answer": made.answer,
        "changed": made.changed,
        "confidence_in_original": made.confidence_in_original,
        "confidence": made.confidence,
    }


def model_facts(
    model: CachedModel, inpainter: CachedInpainter, segmenter: SegmenterInfo | None
) -> dict[str, Any]:
    """What result.json says of the models that were used."""
    return {
        "model": model.spec.record(),
        "inpainter": asdict(inpainter.info),
        "segmenter": asdict(segmenter) if segmenter else None,
    }


def _heatmap(editor: Editor, image: bytes, question: str, attention: str) -> np.ndarray:
    file = Path(attention)
    if attention in editor.model.spec.methods or not (file.suffix or file.exists()):
        return editor.heatmap(image, question, attention)
    heatmap = cv2.resize(load_map(file), size_of(image))
    if not has_signal(heatmap):
        raise UserError(f"{file.name}: {NO_SIGNAL} Paint what matters brighter than the rest.")
    return heatmap
