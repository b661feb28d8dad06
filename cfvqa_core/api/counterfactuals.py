"""Make counterfactuals of one picture, by editing or retrieval, and train the GAN that fills edits."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from PIL import Image

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import write_file
from cfvqa_core.base.progress import Progress, silent
from cfvqa_core.base.region import Region
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.editor import Counterfactual, Editor
from cfvqa_core.counterfactuals.edits import edit_named
from cfvqa_core.counterfactuals.heatmaps import NO_SIGNAL, draw_heatmap, has_signal
from cfvqa_core.counterfactuals.prober import Prober, check_regions
from cfvqa_core.counterfactuals.retrieval import Retriever
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.images import as_shown, decode, load_map, size_of
from cfvqa_core.datasets.readers.folders import read_photos, split_photos
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.judging.chat import ChatReferee, open_judge
from cfvqa_core.judging.entailment import loaded_judge
from cfvqa_core.judging.judge import Judge
from cfvqa_core.models.cache import MemoryCache
from cfvqa_core.models.inpainting.catalogue import CachedInpainter, load_inpainter
from cfvqa_core.models.inpainting.inpainter import Inpainter, InpainterInfo
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import AnyModel, describe_model, load_vqa
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL
from cfvqa_core.models.vqa.model import VQAModel, lossless
from cfvqa_core.models.workers import IN_THIS_PROCESS, Workers

if TYPE_CHECKING:
    from cfvqa_core.models.inpainting.training import Recipe


def generate(
    workspace: Workspace,
    workers: Workers,
    path: Path,
    question: str,
    out: Path,
    *,
    model: AnyModel = DEFAULT_MODEL,
    judge: AnyModel = "",
    inpainter: str = "auto",
    attention: str | None = None,
    regions: str = "objects",
    edit: str = "remove",
) -> dict[str, Any]:
    """Write the original, its heatmap, three edits and result.json. `attention` may name a file."""
    check_regions(regions)
    how, image, question = edit_named(edit), as_shown(path), check_question(question)
    asked = CachedModel(workspace, workers, describe_model(model))
    referee = CachedModel(workspace, workers, describe_model(judge)) if judge else None
    attention = attention or asked.spec.methods[0]
    painted = None if attention in asked.spec.methods else _painted(Path(attention), image)
    filler = CachedInpainter.named(workspace, workers, inpainter)
    judging = open_judge(workspace, workers, referee)
    prober = Prober(Editor.of(filler), asked, judging, image, question, reconsider=True)
    heatmap = prober.heatmap(attention) if painted is None else painted
    ranked = prober.ranked(heatmap, painted=painted is not None, regions=regions, edit=how)
    made = {rank: prober.explained(each) for rank, each in ranked}
    write_file(out / "original.jpg", image)
    write_file(out / "heatmap.jpg", draw_heatmap(image, heatmap))
    edits = {}
    for rank, each in made.items():
        write_file(out / f"{rank}.jpg", each.file)
        edits[rank] = {"image": str(out / f"{rank}.jpg"), **edit_facts(each)}
    result = {
        **original_facts(prober, filler.info, segmented=regions != "boxes" or not how.erases),
        "edits": edits,
        "regions": regions,
        "edit": edit,
        "attention": attention,
        "signal": has_signal(heatmap),
    }
    write_file(out / "result.json", json.dumps(result, indent=1).encode())
    return result


def original_facts(prober: Prober, inpainter: InpainterInfo, segmented: bool) -> dict[str, Any]:
    """What result.json says of the original, and of the models that were used."""
    return {
        "question": prober.question,
        **asdict(prober.model.answer(prober.image, prober.question)),
        "model": prober.model.record(),
        "judge": prober.judge.name,
        "inpainter": asdict(inpainter),
        "segmenter": asdict(prober.editor.segmenter.info) if segmented else None,
    }


def edit_facts(made: Counterfactual) -> dict[str, Any]:
    """What result.json says of one edit."""
    record = made.record
    return {
        "edit": record.kind,
        "box": asdict(made.region.box),
        "object": record.subject,
        "area": record.area,
        "outline": record.outline,
        "passes": made.passes,
        "doubts": record.doubts,
        "truth": record.truth and asdict(record.truth),
        "answer": made.answer,
        "changed": made.changed,
        "cause": record.cause,
        "remarks": list(filter(None, [record.warning, record.explanation])),
        "confidence_in_original": made.confidence_in_original,
        "confidence": made.confidence,
    }


def _painted(file: Path, image: bytes) -> np.ndarray | None:
    """None for what looks like a method's name, which the model then refuses with its own list."""
    if not (file.suffix or file.exists()):
        return None
    heatmap = cv2.resize(load_map(file), size_of(image))
    if not has_signal(heatmap):
        raise UserError(f"{file.name}: {NO_SIGNAL} Paint what matters brighter than the rest.")
    return heatmap


@dataclass(frozen=True)
class Edits:
    max: Counterfactual | None
    mid: Counterfactual | None
    min: Counterfactual | None


@dataclass
class LoadedInpainter:
    """Loads the default only when it is needed, as recolouring does not."""

    inpainter: Inpainter | None

    def fill(self, image: bytes, region: Region) -> bytes:
        self.inpainter = self.inpainter or load_inpainter()
        return lossless(self.inpainter.inpaint(decode(image), region))


def make_edits(
    model: VQAModel,
    image: Image.Image,
    question: str,
    regions: str = "objects",
    edit: str = "remove",
    inpainter: Inpainter | None = None,
    attention: str | np.ndarray | None = None,
    judge: AnyModel = "",
) -> Edits:
    """Edit what is likeliest to change the answer, and the two least attended regions, and ask.

    `attention` is one of the model's methods, by default its best, or an [H, W] heatmap of any size.
    Boxes are None if the heatmap has no signal. It runs in this process, and writes nothing.
    """
    check_regions(regions)
    how = edit_named(edit)
    if not isinstance(model, VQAModel) or not isinstance(image, Image.Image):
        raise UserError("make_edits takes a model from load_vqa(), and then a PIL image.")
    if not isinstance(inpainter, Inpainter | None):
        raise UserError("make_edits takes an inpainter from load_inpainter().")
    segmenter = CachedSegmenter(MemoryCache(), IN_THIS_PROCESS.run)
    prober = Prober(
        Editor(LoadedInpainter(inpainter), segmenter, lossless),
        CachedModel.of_loaded(model),
        Judge(ChatReferee(CachedModel.of_loaded(load_vqa(judge)))) if judge else loaded_judge(),
        lossless(image.convert("RGB")),
        check_question(question),
    )
    if attention is None or isinstance(attention, str):
        heatmap, painted = prober.heatmap(attention or model.spec.methods[0]), False
    else:
        heatmap, painted = _fitted(attention, image.size), True
    if regions == "boxes" and not has_signal(heatmap):
        return Edits(None, None, None)
    ranked = prober.ranked(heatmap, painted=painted, regions=regions, edit=how)
    return Edits(**{rank: prober.explained(made) for rank, made in ranked})


def _fitted(heatmap: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    values = np.asarray(heatmap, np.float32)
    if values.ndim != 2 or not values.size:
        raise UserError(f"A heatmap is a 2-D array; this one is {values.shape}.")
    return np.asarray(Image.fromarray(values).resize(size, Image.Resampling.BILINEAR))


def retrieve(
    workspace: Workspace,
    workers: Workers,
    dataset: str,
    question: str,
    unlike: str | None = None,
    related: float | None = None,
    progress: Progress = silent,
) -> tuple[list[dict[str, Any]], list[str]]:
    """The images that were asked the same, best first. If there are none, the nearest questions."""
    opened, question = open_dataset(workspace, dataset), check_question(question)
    retriever = Retriever(workspace, workers, opened, progress)
    rows = [
        {
            "image": str(opened.image_path(match.item)),
            "question": match.item.question,
            "answer": match.item.answer,
            "similarity": match.similarity,
        }
        for match in retriever.search(question, unlike, related)
    ]
    return rows, [] if rows else retriever.suggestions(question)


def train_inpainter(
    folders: Sequence[Path],
    out: Path,
    steps: int,
    recipe: "Recipe",
    start: str | None,
    hold_out: int,
    progress: Progress,
    warn: Callable[[str], None],
) -> None:
    """`hold_out` photos of the first folder are kept out. Unreadable ones are told to `warn`."""
    from cfvqa_core.models.inpainting.training import train  # which imports torch

    paths = split_photos(folders[0], hold_out)[0]
    paths += [path for folder in folders[1:] for path in split_photos(folder)[0]]
    train(read_photos(paths, warn), out, steps, recipe, start, progress)
