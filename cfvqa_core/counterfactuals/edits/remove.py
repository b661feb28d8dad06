"""Remove a subject, and fill the hole."""

from PIL import Image

from cfvqa_core.base.region import Region
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.objects.scene import Scene
from cfvqa_core.counterfactuals.record import Subject
from cfvqa_core.datasets.images import decode


def apply(editor: Editor, image: bytes, subject: Subject) -> tuple[bytes, Region]:
    region = hole = subject.region
    if subject.segments:
        # A fill continues whatever borders it, so it is not shown the people next to the hole.
        scene = Scene.of(editor.segmenter, image)
        hole |= scene.bystanders(region.resized(scene.size)).resized(region.size)
    filled = editor.inpainter.fill(image, hole)
    if hole == region:
        return filled, region
    restored = Image.composite(decode(filled), decode(image), Image.fromarray(region.mask))
    return editor.encode(restored), region
