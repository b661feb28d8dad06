"""Inpainters: each replaces a region with what might lie behind it."""


def __getattr__(name: str) -> object:
    if name != "load_inpainter":
        raise AttributeError(name)
    from cfvqa_core.models.inpainting.catalogue import load_inpainter

    return load_inpainter
