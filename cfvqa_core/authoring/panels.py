"""What both tasks make episodes with: panels, their images, and a count of the work."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from cfvqa_core.base.box import Box
from cfvqa_core.base.progress import Progress
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.regions.boxes import Boxes, find_boxes
from cfvqa_core.datasets.dataset import Dataset, Item
from cfvqa_core.datasets.images import as_shown, size_of
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.contract import Answer
from cfvqa_core.study.episodes import Panel, image_name
from cfvqa_core.study.frozen import Skip
from cfvqa_core.study.settings import Settings

BUILDING = "Building episodes"
ROUND = 8  # tests screened at once; fixed, so that the number of workers changes no draw


@dataclass
class Studio:
    settings: Settings
    dataset: Dataset
    lab: CachedModel
    inpainter: CachedInpainter | None
    progress: Progress
    images: dict[str, bytes] = field(default_factory=dict)
    screened: Counter[tuple[str, bool]] = field(default_factory=Counter)
    skipped: Counter[Skip] = field(default_factory=Counter)
    map_makers: dict[str, str] = field(default_factory=dict)  # by image name
    done: int = 0

    def advance(self, steps: int, left: float) -> None:
        """A step is about one look at an image."""
        self.done += steps
        self.progress(BUILDING, self.done, self.done + round(left))

    def expected_tries(self, box: str, outcome: bool, wanted: int) -> float:
        """How many more tests it should take to find that many of an outcome, at the rate so far."""
        met = self.screened[box, True] + self.screened[box, False]
        return max(wanted, 0) * (met + 4) / (self.screened[box, outcome] + 1)

    def image(self, item: Item) -> bytes:
        return as_shown(self.dataset.image_path(item))

    def real(self, item: Item, question: str) -> Panel:
        image = self.image(item)
        return self._panel(item, image, question, self.lab.answer(image, question))

    def original(
        self, item: Item, question: str, sources: list[str]
    ) -> tuple[Panel, dict[str, Boxes]]:
        """An item's panel, and its boxes by each attention source."""
        image, methods = self.image(item), [source for source in sources if source != "human"]
        answer, found = self.lab.look(image, question, methods)
        heatmaps: dict[str, np.ndarray] = dict(zip(methods, found, strict=True))
        if "human" in sources:
            heatmaps["human"] = self.dataset.attention(item, size_of(image))
            self.map_makers[image_name(image)] = self.dataset.map_maker(item)
        boxes = {source: find_boxes(heatmap) for source, heatmap in heatmaps.items()}
        return self._panel(item, image, question, answer), boxes

    def edited(self, item: Item, original: Panel, box: Box) -> Panel:
        assert self.inpainter
        image = self.inpainter.fill(
            self.images[original.image], Region.of_box(box, size_of(self.images[original.image]))
        )
        return self._panel(
            item, image, original.question, self.lab.answer(image, original.question), box
        )

    def _panel(
        self, item: Item, image: bytes, question: str, answer: Answer, box: Box | None = None
    ) -> Panel:
        name = image_name(image)
        self.images[name] = image
        shares = box.fractions(size_of(image)) if box else None
        return Panel(name, question, answer.answer, answer.confidence, item.image, shares)
