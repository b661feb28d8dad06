"""What workers run. Everything goes in and out by value, so no shared disk is needed."""

from collections.abc import Sequence
from functools import lru_cache

from cfvqa_core.datasets.images import decode
from cfvqa_core.models.vqa.catalogue import describe_model, load_vqa
from cfvqa_core.models.vqa.contract import ModelInfo, VQAModel
from cfvqa_core.models.vqa.requests import Request
from cfvqa_core.models.workers import ONE_AT_A_TIME


@lru_cache(maxsize=1)
def _model(info: ModelInfo) -> VQAModel:
    if info.kind == "function":
        describe_model(info.name)  # puts the current folder on this process's path
    return load_vqa(info)


def ask(info: ModelInfo, image: bytes, requests: Sequence[Request]) -> list[bytes]:
    """Several requests about one image, so that a model can look at it once."""
    picture = decode(image)
    with ONE_AT_A_TIME:
        model = _model(info)
        return [request.run(model, picture) for request in requests]
