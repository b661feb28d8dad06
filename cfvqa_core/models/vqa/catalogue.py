"""Tell what a model's name stands for, without loading it, and load it on demand."""

import importlib
import importlib.util
import json
import os
import re
import sys
from pathlib import Path
from urllib.parse import urlsplit

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.models.hub import locate
from cfvqa_core.models.vqa.contract import ANY_MODEL_METHODS, ModelInfo, VQAModel
from cfvqa_core.models.vqa.kinds import KINDS
from cfvqa_core.models.vqa.names import DEFAULT_MODEL, is_function


def describe_model(name: str = DEFAULT_MODEL) -> ModelInfo:
    """`name` is a hub name, a folder, `https://host/v1#model`, or `module:function`."""
    if name.startswith(("http://", "https://")):
        kind, revision = "endpoint", _endpoint_revision(name)
    elif is_function(name):
        kind, revision = "function", _source_revision(name.split(":")[0])
    else:
        config, revision = locate(name)
        kind = _kind(name, config)
    offers = KINDS[kind]
    return ModelInfo(name, kind, revision, offers.methods + ANY_MODEL_METHODS, offers.prompt)


def load_vqa(model: str | ModelInfo = DEFAULT_MODEL) -> VQAModel:
    """Load a model in this process: BLIP unless told otherwise."""
    info = describe_model(model) if isinstance(model, str) else model
    loaded: VQAModel = importlib.import_module(f"{__package__}.kinds.{info.kind}").Model(info)
    return loaded


def _kind(name: str, config: Path) -> str:
    try:
        architecture = json.loads(config.read_bytes())["architectures"][0]
    except (ValueError, KeyError, TypeError, IndexError):
        architecture = "model of unknown architecture"
    for key, kind in KINDS.items():
        if kind.architectures and re.fullmatch(kind.architectures, architecture):
            return key
    raise UserError(f"{name} is a {architecture}. Name a BLIP or ViLT VQA model, or a chat VLM.")


def _endpoint_revision(name: str) -> str:
    address = urlsplit(name)
    if "@" in address.netloc or address.query:
        raise UserError(
            "An endpoint's address is stored, so keep the key out of it: set CFVQA_API_KEY."
        )
    if not address.fragment:
        raise UserError(f"Name the endpoint's model after a #, as in {name}#llava.")
    return "unversioned"


def _source_revision(module: str) -> str:
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    try:
        spec = importlib.util.find_spec(module)
    except ImportError:
        spec = None
    if not spec or not spec.has_location:
        raise UserError(
            f"There is no Python module {module!r}. Run cfvqa in the folder that holds it."
        )
    return digest(Path(str(spec.origin)).read_bytes(), length=16)
