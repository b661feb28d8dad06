"""Remove a subject, and fill the hole."""

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.record import Subject


def apply(editor: Editor, image: bytes, subject: Subject) -> tuple[bytes, Region]:
    return editor.inpainter.fill(image, subject.region), subject.region
