"""Tell what a model's name stands for, without loading it, and load it on demand."""

import importlib
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import get_args
from urllib.parse import urlsplit

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.hub import is_folder, locate
from cfvqa_core.models.precision import Precision, fast_dtype
from cfvqa_core.models.vqa import user_code
from cfvqa_core.models.vqa.contract import ANY_MODEL_METHODS, ModelInfo, VQAModel
from cfvqa_core.models.vqa.kinds import KINDS
from cfvqa_core.models.vqa.names import DEFAULT_MODEL, is_endpoint, is_function

AnyModel = str | Path | Callable[..., object] | VQAModel | ModelInfo


def describe_model(
    model: AnyModel = DEFAULT_MODEL, revision: str = "", precision: str = "exact"
) -> ModelInfo:
    """`model` is a hub name, a folder, `https://host/v1#model`, `module:function`, any callable
    that takes (image, question), or a model that is already loaded or described."""
    if precision not in get_args(Precision):
        raise UserError(f'There is no precision {precision!r}. Choose "exact" or "fast".')
    if isinstance(model, VQAModel):
        model = model.info
    if isinstance(model, ModelInfo):
        info = _with_revision(model, revision)
    elif isinstance(model, str | Path):
        info = _describe_name(str(model), revision)
    elif callable(model):
        code = user_code.code_digest(model)
        info = replace(_function(user_code.name_of(model), code, revision), function=model)
    else:
        raise UserError(
            f"An object of type {type(model).__name__} is not a model. "
            "Give a model's name, or a function that takes (image, question)."
        )
    if precision == "fast" and info.is_local:
        return replace(info, fast_dtype=fast_dtype())
    return info


def load_vqa(
    model: AnyModel = DEFAULT_MODEL, revision: str = "", precision: str = "exact"
) -> VQAModel:
    """Load a model in this process: BLIP unless told otherwise."""
    info = describe_model(model, revision, precision)
    if isinstance(model, VQAModel) and model.info == info:
        return model
    loaded: VQAModel = importlib.import_module(f"{__package__}.kinds.{info.kind}").Model(info)
    return loaded


def _describe_name(name: str, revision: str) -> ModelInfo:
    if is_endpoint(name):  # an @ in it belongs to the server's name for its model
        _check_endpoint(name)
        return _with_revision(
            replace(_info(name, "endpoint", "unversioned"), versioned=False), revision
        )
    names_code = is_function(name)
    if names_code or not is_folder(name):
        name, revision = _split_revision(name, revision)
    if names_code:
        return _function(name, user_code.module_digest(name), revision)
    config, exact_revision = locate(name, revision)
    return _info(name, _kind(name, config), exact_revision)


def _split_revision(name: str, stated: str) -> tuple[str, str]:
    bare, _, written = name.partition("@")
    if written and stated and written != stated:
        raise UserError(f"The model is {name}, but its revision is {stated!r}. Give only one.")
    return bare, written or stated


def _info(name: str, kind: str, revision: str) -> ModelInfo:
    offers = KINDS[kind]
    return ModelInfo(name, kind, revision, offers.methods + ANY_MODEL_METHODS, offers.prompt)


def _function(name: str, code: str, revision: str) -> ModelInfo:
    unversioned = replace(_info(name, "function", code), code=code, versioned=False)
    return _with_revision(unversioned, revision)


def _with_revision(info: ModelInfo, revision: str) -> ModelInfo:
    if not revision:
        return info
    if info.is_local and revision != info.revision:
        return replace(_describe_name(info.name, revision), fast_dtype=info.fast_dtype)
    return replace(info, revision=revision, versioned=True)


def _kind(name: str, config: Path) -> str:
    try:
        architecture = str(json.loads(config.read_bytes())["architectures"][0])
    except (ValueError, KeyError, TypeError, IndexError):
        architecture = "model of unknown architecture"
    for key, kind in KINDS.items():
        if kind.architectures and re.fullmatch(kind.architectures, architecture):
            return key
    raise UserError(f"{name} is a {architecture}. Name a BLIP or ViLT VQA model, or a chat VLM.")


def _check_endpoint(name: str) -> None:
    example = "Write it as http://localhost:11434/v1#llava."
    try:
        address = urlsplit(name)
        host, _ = address.hostname, address.port
    except ValueError:
        raise UserError(f"The endpoint's address cannot be read. {example}") from None
    if "@" in address.netloc or address.query:
        raise UserError(
            "An endpoint's address is stored, so keep the key out of it: set CFVQA_API_KEY."
        )
    if not host:
        raise UserError(f"The endpoint's address has no host. {example}")
    if not address.fragment:
        raise UserError(f"Name the endpoint's model after a #, as in {name}#llava.")
