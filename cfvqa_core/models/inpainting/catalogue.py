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
SHAPES_WEIGHTS = Path(__file__).with_name("builtin-shapes.safetensors")
# Raise a stage when the same weights would give another fill, so that caches miss.
BOXES_STAGE, SHAPES_STAGE = "p1", "s1"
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
            checked = _migan(migan.REVISION, LABELS["migan"])
            return replace(checked, reason="It is here and passed its check.")
        except UserError as error:
            return replace(choose_inpainter("builtin"), reason=str(error))
    if name == "telea":
        return InpainterInfo(name, f"opencv-{cv2.__version__}", LABELS[name])
    if name == "builtin":
        return _builtin(LABELS[name])
    if name == "migan":
        try:
            return _migan(migan.REVISION, LABELS[name])
        except UserError as error:
            raise UserError(f"{error} Name a local copy of {migan.FILE}, or builtin.") from error
    file = Path(name).expanduser().resolve()
    if file.suffix == ".onnx" and file.is_file():
        revision = digest(file.read_bytes(), length=16)
        return _migan(revision, f"MI-GAN ({file.name})", str(file))
    if file.suffix == ".safetensors" and file.is_file():
        return _builtin(f"Built-in GAN ({file.name})", str(file))
    raise UserError(
        f"There is no inpainter {name!r}. Choose from {', '.join(LABELS)}, "
        "or give the path of an .onnx or .safetensors file."
    )


def _migan(revision: str, label: str, file: str = "") -> InpainterInfo:
    """Loading it runs its check."""
    return migan.Model(InpainterInfo("migan", f"{revision}-{migan.STAGE}", label, file=file)).info


def builtin_weights(file: str) -> tuple[Path, Path]:
    """The weights for boxes, and those for other shapes. A user's own file serves both.

    Boxes have weights of their own so that a study with boxes is always built the same.
    """
    return (Path(file), Path(file)) if file else (BUILTIN_WEIGHTS, SHAPES_WEIGHTS)


def _builtin(label: str, file: str = "") -> InpainterInfo:
    boxes, shapes = (digest(path.read_bytes(), length=16) for path in builtin_weights(file))
    revision, shapes_revision = f"{boxes}-{BOXES_STAGE}", f"{shapes}-{SHAPES_STAGE}"
    return InpainterInfo("builtin", revision, label, file=file, shapes_revision=shapes_revision)


def load_inpainter(inpainter: str | InpainterInfo = "auto") -> Inpainter:
    """Load an inpainter in this process. Its `.info` says which it is, and why."""
    info = choose_inpainter(inpainter) if isinstance(inpainter, str) else inpainter
    loaded: Inpainter = importlib.import_module(f"{__package__}.{info.name}").Model(info)
    return loaded
