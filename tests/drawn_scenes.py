"""Drawn scenes whose segments are known, for tests of what is done with objects."""

import numpy as np
from PIL import Image

from cfvqa_core import load_inpainter, load_vqa
from cfvqa_core.api.counterfactuals import LoadedInpainter
from cfvqa_core.base.region import Box, Region
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.edits import edit_named
from cfvqa_core.counterfactuals.prober import Prober
from cfvqa_core.datasets.objects import Detection
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.segmenting.segments import Segment
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.model import lossless

SIZE = 320, 240
GROUND = 150, 170, 150
QUESTION = "What is there?"


def area(*corners):
    return Region.of_box(Box(*corners), SIZE)


def heat(*spots):
    """A heatmap from (region, value) pairs."""
    return sum((region.mask * float(value) for region, value in spots), np.zeros(SIZE[::-1]))


class Drawing:
    """It also stands in for the segmenter."""

    def __init__(self):
        self.pixels = np.full((*SIZE[::-1], 3), GROUND, np.uint8)
        self.segments, self.parts, self.traces, self.seen = [], [], [], set()

    def paint(self, region, colour):
        self.pixels[region.mask] = colour
        return region

    def add(self, label, region, colour=(20, 40, 200), score=0.999):
        self.segments.append(Segment(region, score, label))
        return self.paint(region, colour)

    @property
    def image(self):
        return lossless(Image.fromarray(self.pixels))

    def survey(self, image):
        return self.segments

    def detect(self, image):
        if image != self.image:
            return self.traces
        named = (each for each in self.segments if each.label)
        return [Detection(e.label, e.score, e.region.box.fractions(SIZE)) for e in named]

    def under(self, image, clicks):
        x, y = int(clicks[0].x * SIZE[0]), int(clicks[0].y * SIZE[1])
        found = [each for each in self.parts + self.segments if each.region.mask[y, x]]
        return [Segment(each.region, 0.9) for each in found] or [Segment(area(0, 0, 0, 0), 0)]

    def clutter(self, region):
        """Squares that no fill could continue."""
        squares = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
        self.pixels[region.mask] = squares.repeat(10, 0).repeat(10, 1)[region.mask]

    @property
    def editor(self):
        return Editor(LoadedInpainter(load_inpainter("telea")), self, lossless)

    @property
    def removable(self):
        return list(map(self.scene.subject, self.scene.things))

    @property
    def scene(self):
        return self.editor.scene(self.image)

    def needing(self, *needed):
        """A model that says "yes" for as long as any of these regions looks as it was drawn."""

        def model(image, question):
            self.seen.add(image.tobytes())
            kept = np.all(np.asarray(image) == self.pixels, axis=2)
            left = [kept[region.mask].mean() > 0.5 for region in needed]
            return ("yes", 0.5 + 0.1 * sum(left)) if any(left) or not needed else ("no", 0.9)

        return model

    def prober(self, model, question=QUESTION):
        asked = CachedModel.of_loaded(load_vqa(model))
        return Prober(self.editor, asked, RULES, self.image, question)

    def ranked(self, heatmap, *needed, question=QUESTION, edit="remove", **options):
        prober = self.prober(self.needing(*needed), question)
        return dict(prober.ranked(heatmap, edit=edit_named(edit), **options))
