"""Tell which inpainter a name stands for, load it, and keep the fills that workers make."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import cv2

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.base.region import Region
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.models.cache import MemoryCache, note_edit, picture_cache
from cfvqa_core.models.inpainting import migan
from cfvqa_core.models.inpainting.inpainter import Function, Inpainter, InpainterInfo, Telea
from cfvqa_core.models.vqa.kinds import is_function
from cfvqa_core.models.vqa.kinds.function import import_function, name_of
from cfvqa_core.models.vqa.spec import UNVERSIONED
from cfvqa_core.models.workers import ONE_AT_A_TIME, Workers

BUILTIN_WEIGHTS = Path(__file__).with_name("builtin.safetensors")
STAGE = "s2"  # raise it when the same weights would give another fill, so that caches miss
LABELS = {
    "auto": "The default, the built-in GAN",
    "builtin": "Built-in GAN",
    "migan": "MI-GAN",
    "telea": "Telea (baseline, not a GAN)",
}


def choose_inpainter(name: str = "auto") -> InpainterInfo:
    """`name` is one of LABELS, an MI-GAN .onnx file, weights from `cfvqa train-inpainter`, or
    `module:function`, perhaps with `@revision`."""
    if name == "auto":
        reason = "It is the default, since the score by which fills pass was fitted on it."
        return replace(choose_inpainter("builtin"), reason=reason)
    if name == "telea":
        return InpainterInfo(name, f"opencv-{cv2.__version__}", LABELS[name])
    if name == "builtin":
        return _builtin(LABELS[name])
    if name == "migan":
        try:
            return _migan(migan.REVISION, LABELS[name])
        except UserError as error:
            raise UserError(f"{error} Name a local copy of {migan.FILE}, or builtin.") from error
    if is_function(name):
        function, _, revision = name.partition("@")
        import_function(function)
        return InpainterInfo("function", revision or UNVERSIONED, function, file=name)
    file = Path(name).expanduser().resolve()
    if file.suffix == ".onnx" and file.is_file():
        revision = digest(file.read_bytes(), length=16)
        return _migan(revision, f"MI-GAN ({file.name})", str(file))
    if file.suffix == ".safetensors" and file.is_file():
        return _builtin(f"Built-in GAN ({file.name})", str(file))
    raise UserError(
        f"There is no inpainter {name!r}. Choose from {', '.join(LABELS)}, "
        "give the path of an .onnx or .safetensors file, or name a module:function."
    )


def _migan(revision: str, label: str, file: str = "") -> InpainterInfo:
    """Loading it runs its check."""
    return migan.Model(InpainterInfo("migan", f"{revision}-{migan.STAGE}", label, file=file)).info


def _builtin(label: str, file: str = "") -> InpainterInfo:
    weights = digest(Path(file or BUILTIN_WEIGHTS).read_bytes(), length=16)
    return InpainterInfo("builtin", f"{weights}-{STAGE}", label, file=file)


def load_inpainter(inpainter: str | InpainterInfo | Callable[..., object] = "auto") -> Inpainter:
    """Load an inpainter in this process. Its `.info` says which it is, and why."""
    if callable(inpainter):
        name = name_of(inpainter)
        return Function(InpainterInfo("function", UNVERSIONED, name, file=name), inpainter)
    info = choose_inpainter(inpainter) if isinstance(inpainter, str) else inpainter
    if info.name == "function":
        return Function(info, import_function(info.file.partition("@")[0]))
    if info.name == "builtin":
        from cfvqa_core.models.inpainting.builtin import Model  # it imports torch

        return Model(info)
    return migan.Model(info) if info.name == "migan" else Telea(info)


@dataclass(frozen=True)
class CachedInpainter:
    """Images are encoded files."""

    workspace: Workspace
    workers: Workers
    info: InpainterInfo
    memory: MemoryCache = field(default_factory=MemoryCache, compare=False, repr=False)
    """For a function with no revision, which may have changed since its last use."""

    @classmethod
    def named(cls, workspace: Workspace, workers: Workers, name: str) -> "CachedInpainter":
        """Chosen in a worker, since the choice may have to run a model."""
        return cls(workspace, workers, workers.run(choose_inpainter, name))

    def fill(self, image: bytes, region: Region) -> bytes:
        lasting = self.info.revision != UNVERSIONED
        cache = (picture_cache(self.workspace) if lasting else self.memory).about(image)
        key = ("fill", self.info.label, self.info.revision, region.key)
        if not (filled := cache.get(key)):
            filled = cache.put(key, self.workers.run(_fill, self.info, image, region))
            note_edit(self.workspace, image, filled)
        return filled


_loaded = lru_cache(maxsize=3)(load_inpainter)


def _fill(info: InpainterInfo, image: bytes, region: Region) -> bytes:
    """What a worker runs."""
    with ONE_AT_A_TIME:
        return encode(_loaded(info).inpaint(decode(image), region))
