"""One picture and one question, with the models that the generator page tries them on."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.record import Counterfactual, Subject
from cfvqa_core.datasets.images import size_of
from cfvqa_core.datasets.text.questions import check_question
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.web.explorer.pictures import Picture
from cfvqa_core.web.explorer.probing import attention_label

HUMAN = "human"


@dataclass(frozen=True)
class Probe:
    editor: Editor
    picture: Picture
    question: str
    edit: str

    @property
    def image(self) -> bytes:
        return self.picture.image

    @property
    def sources(self) -> dict[str, str]:
        """Each attention map's label: the model's own, and the data set's if it has one."""
        labels = {method: attention_label(method) for method in self.editor.model.spec.methods}
        dataset, item = self.picture.dataset, self.picture.item_asking(self.question)
        if item and dataset.painted(item):
            labels[HUMAN] = "Painted by people"
        elif item and item.maps:
            labels[HUMAN] = f"The data set's {dataset.maps_by} map"
        return labels

    def answer(self) -> Answer:
        return self.editor.model.answer(self.image, check_question(self.question))

    def heatmap(self, source: str) -> np.ndarray:
        if source == HUMAN and (item := self.picture.item_asking(self.question)):
            return self.picture.dataset.attention(item, size_of(self.image))
        return self.editor.heatmap(self.image, check_question(self.question), source)

    def ranked(
        self, source: str, heatmap: np.ndarray, regions: str
    ) -> Iterator[tuple[str, Counterfactual]]:
        return self.editor.ranked(
            self.image, self.question, source, heatmap, regions=regions, edit=self.edit
        )

    def smallest(self) -> Subject:
        """The smallest change of objects that flips the answer, or else the likeliest to."""
        return _smallest(self.editor, self.image, check_question(self.question), self.edit)

    def make(self, subject: Subject, by_search: bool) -> Counterfactual:
        chosen_by = self.editor.model.spec.methods[0] if by_search else "hand"
        return self.editor.make(self.image, self.question, subject, self.edit, chosen_by)


@lru_cache(maxsize=16)
def _smallest(editor: Editor, image: bytes, question: str, edit: str) -> Subject:
    ((_, made),) = editor.ranked(image, question, regions="objects", edit=edit, ranks=["max"])
    return made.subject
