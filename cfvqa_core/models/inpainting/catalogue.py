"""Tell which inpainter a name stands for, and load it."""

import importlib
from dataclasses import replace
from pathlib import Path

import cv2

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.models.inpainting import migan
from cfvqa_core.models.inpainting.contract import Inpainter, InpainterInfo

BUILTIN_WEIGHTS = Path(__file__).with_name("builtin.safetensors")
PATCH_STAGE = 1  # raise it when the same weights would give another fill, so that caches miss
PATIENCE_SECONDS = 6
LABELS = {
    "auto": "Best available",
    "builtin": "Built-in GAN",
    "migan": "MI-GAN",
    "telea": "Telea (baseline, not a GAN)",
}


def choose_inpainter(name: str = "auto") -> InpainterInfo:
    """`name` is one of LABELS, an MI-GAN .onnx file, or weights from `cfvqa train-inpainter`."""
    if name == "auto":
        try:
            migan.fetch_weights(PATIENCE_SECONDS)
            return replace(choose_inpainter("migan"), reason="It is here and passed its check.")
        except UserError as error:
            return replace(choose_inpainter("builtin"), reason=str(error))
    if name == "telea":
        return InpainterInfo(name, f"opencv-{cv2.__version__}", LABELS[name])
    if name == "builtin":
        return InpainterInfo(name, _builtin_revision(BUILTIN_WEIGHTS), LABELS[name])
    if name == "migan":
        try:
            return migan.Model(InpainterInfo(name, migan.REVISION, LABELS[name])).info
        except UserError as error:
            raise UserError(f"{error} Name a local copy of {migan.FILE}, or builtin.") from error
    file = Path(name).expanduser().resolve()
    if file.suffix == ".onnx" and file.is_file():
        revision = digest(file.read_bytes(), length=16)
        return migan.Model(
            InpainterInfo("migan", revision, f"MI-GAN ({file.name})", file=str(file))
        ).info
    if file.suffix == ".safetensors" and file.is_file():
        label = f"Built-in GAN ({file.name})"
        return InpainterInfo("builtin", _builtin_revision(file), label, file=str(file))
    raise UserError(
        f"There is no inpainter {name!r}. Choose from {', '.join(LABELS)}, "
        "or give the path of an .onnx or .safetensors file."
    )


def _builtin_revision(weights: Path) -> str:
    return f"{digest(weights.read_bytes(), length=16)}-p{PATCH_STAGE}"


def load_inpainter(inpainter: str | InpainterInfo = "auto") -> Inpainter:
    """Load an inpainter in this process. Its `.info` says which it is, and why."""
    info = choose_inpainter(inpainter) if isinstance(inpainter, str) else inpainter
    loaded: Inpainter = importlib.import_module(f"{__package__}.{info.name}").Model(info)
    return loaded
