"""What the generator page has made, as a zip to take away."""

import io
import json
from dataclasses import asdict, dataclass, field
from typing import Any

from PIL import Image

from cfvqa_core.base.formats import zipped
from cfvqa_core.counterfactuals.generating import edit_facts
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.models.vqa.answer import Answer


@dataclass
class Findings:
    original: bytes
    question: str
    answer: Answer
    made_with: dict[str, Any]
    """The model, the segmenter and the inpainter."""
    edits: dict[str, Counterfactual] = field(default_factory=dict)
    """By the stem of each one's file name."""
    images: dict[str, bytes] = field(default_factory=dict)
    """Any others, by file name."""

    def zip(self) -> bytes:
        """Each image, each edit's mask, and a result.json like that of `cfvqa generate`."""
        files, edits = {"original.jpg": self.original} | self.images, {}
        for name, made in self.edits.items():
            image, mask = f"{name}.jpg", f"{name}-mask.png"
            files |= {image: made.file, mask: _mask_file(made)}
            edits[name] = edit_facts(made) | {"edit": made.edit, "image": image, "mask": mask}
        result = {"question": self.question, **asdict(self.answer), "edits": edits}
        files["result.json"] = json.dumps(result | self.made_with, indent=1).encode()
        return zipped(files)


def _mask_file(made: Counterfactual) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(made.region.mask).save(buffer, "PNG")
    return buffer.getvalue()
