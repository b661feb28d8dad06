"""Drawn scenes whose segments are known, for tests of what is done with objects."""

import numpy as np
from PIL import Image

from cfvqa_core import load_inpainter, load_vqa
from cfvqa_core.base.box import Box
from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.in_process import LoadedInpainter
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.segmenting.contract import Segment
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
        self.segments, self.parts, self.asked = [], [], 0

    def paint(self, region, colour):
        self.pixels[region.mask] = colour
        return region

    def add(self, label, region, colour=(20, 40, 200), score=0.95):
        self.segments.append(Segment(region, score, label))
        return self.paint(region, colour)

    @property
    def image(self):
        return lossless(Image.fromarray(self.pixels))

    def survey(self, image, points=()):
        return self.segments

    def under(self, image, clicks):
        x, y = int(clicks[0].x * SIZE[0]), int(clicks[0].y * SIZE[1])
        found = [each for each in self.parts + self.segments if each.region.mask[y, x]]
        return [Segment(each.region, 0.9) for each in found] or [Segment(area(0, 0, 0, 0), 0)]

    def editor(self, *needed):
        """Its model says "yes" for as long as any of the `needed` regions looks as it was drawn."""

        def model(image, question):
            self.asked += 1
            kept = np.all(np.asarray(image) == self.pixels, axis=2)
            left = [kept[region.mask].mean() > 0.5 for region in needed]
            return ("yes", 0.5 + 0.1 * sum(left)) if any(left) or not needed else ("no", 0.9)

        inpainter = LoadedInpainter(load_inpainter("telea"))
        return Editor(CachedModel.of_loaded(load_vqa(model)), inpainter, self, RULES, lossless)

    def ranked(self, heatmap, *needed, question=QUESTION, **options):
        editor = self.editor(*needed)
        return dict(
            editor.ranked(self.image, question, "human", heatmap, regions="objects", **options)
        )
