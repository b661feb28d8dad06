"""Inpainters: each replaces a region with what might lie behind it."""

from cfvqa_core.models.inpainting.catalogue import choose_inpainter, load_inpainter
from cfvqa_core.models.inpainting.contract import Inpainter, InpainterInfo

__all__ = ["Inpainter", "InpainterInfo", "choose_inpainter", "load_inpainter"]
