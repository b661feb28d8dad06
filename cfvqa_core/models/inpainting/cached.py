"""Fill regions through workers, and keep the results."""

from dataclasses import dataclass
from functools import lru_cache

from cfvqa_core.base.region import Region
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.datasets.images import decode, encode
from cfvqa_core.models.cache import note_edit, picture_cache
from cfvqa_core.models.inpainting.catalogue import choose_inpainter, load_inpainter
from cfvqa_core.models.inpainting.contract import InpainterInfo
from cfvqa_core.models.workers import ONE_AT_A_TIME, Workers

_loaded = lru_cache(maxsize=3)(load_inpainter)


@dataclass(frozen=True)
class CachedInpainter:
    """Images are encoded files."""

    workspace: Workspace
    workers: Workers
    info: InpainterInfo

    @classmethod
    def named(cls, workspace: Workspace, workers: Workers, name: str) -> "CachedInpainter":
        """Chosen in a worker, since the choice may have to run a model."""
        return cls(workspace, workers, workers.run(choose_inpainter, name))

    def fill(self, image: bytes, region: Region) -> bytes:
        cache = picture_cache(self.workspace).about(image)
        key = ("fill", self.info.name, self.info.revision_for(region), region.key)
        if not (filled := cache.get(key)):
            filled = cache.put(key, self.workers.run(fill, self.info, image, region))
            note_edit(self.workspace, image, filled)
        return filled


def fill(info: InpainterInfo, image: bytes, region: Region) -> bytes:
    """What a worker runs."""
    with ONE_AT_A_TIME:
        return encode(_loaded(info).inpaint(decode(image), region))
