"""Tell what a model's name stands for, without loading it, and load it on demand."""

import importlib
import json
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from cfvqa_core.base.errors import UserError
from cfvqa_core.models.hub import is_folder, locate
from cfvqa_core.models.vqa.kinds import DEFAULT_MODEL, KINDS, function
from cfvqa_core.models.vqa.model import VQAModel
from cfvqa_core.models.vqa.spec import (
    UNVERSIONED,
    ModelFile,
    ModelSettings,
    ModelSpec,
    Precision,
    declared,
)

AnyModel = str | Path | Callable[..., object] | VQAModel | ModelFile | ModelSpec


def describe_model(
    model: AnyModel = DEFAULT_MODEL, revision: str = "", precision: str = "exact"
) -> ModelSpec:
    """`model` is a hub name, a folder, `https://host/v1#model`, `module:function`, a model file, a table
    of predictions, any callable that takes (image, question), or a loaded or described model."""
    if precision not in get_args(Precision):
        raise UserError(f'There is no precision {precision!r}. Choose "exact" or "fast".')
    if isinstance(model, str | Path):
        model = declared(str(model))
    if isinstance(model, ModelFile):
        spec = _describe_name(model.model, one_revision(model.model, model.revision, revision))
        spec = _with_settings(spec, model.settings)
    elif isinstance(model, VQAModel | ModelSpec):
        spec = _with_revision(model.spec if isinstance(model, VQAModel) else model, revision)
    elif callable(model):
        name = function.name_of(model)
        spec = ModelSpec(name, "function", revision or UNVERSIONED, function=model)
    else:
        raise UserError(
            f"An object of type {type(model).__name__} is not a model. "
            "Give a model's name, or a function that takes (image, question)."
        )
    if precision == "fast" and spec.is_local:
        return replace(spec, precision="fast", device="", dtype="")
    return spec


def check_distinct(specs: Sequence[ModelSpec]) -> None:
    """A revision is believed, so two callables that have one name need two revisions."""
    first: dict[str, ModelSpec] = {}
    for spec in specs:
        if spec.versioned and first.setdefault(spec.key, spec).function != spec.function:
            raise UserError(
                f"Two callables are both {spec.name} at revision {spec.revision!r}. "
                'Give each its own, as load_vqa(callable, revision="run-17") does.'
            )


def load_vqa(
    model: AnyModel = DEFAULT_MODEL, revision: str = "", precision: str = "exact"
) -> VQAModel:
    """Load a model in this process: BLIP unless told otherwise."""
    spec = describe_model(model, revision, precision)
    if spec.is_local and not spec.device:
        spec = on_this_hardware(spec)
    if isinstance(model, VQAModel) and model.spec == spec:
        return model
    loaded: VQAModel = _kinds_file(spec.kind).Model(spec)
    return loaded


def on_this_hardware(spec: ModelSpec) -> ModelSpec:
    """With the device and the type of number that a local model gets. This imports torch."""
    from cfvqa_core.models.devices import fast_dtype, find_device

    device = find_device(spec.settings.device)
    if spec.precision == "fast" and (dtype := fast_dtype(device)):
        return replace(spec, device=str(device), dtype=dtype)
    # On a GPU a chat model's weights stay as they were published, since few fit in 32 bits.
    as_published = KINDS[spec.kind].chats and device.type != "cpu"
    dtype = "auto" if as_published else "float32"
    return replace(spec, precision="exact", device=str(device), dtype=dtype)


def one_revision(name: str, first: str, second: str) -> str:
    if first and second and first != second:
        raise UserError(f"{name} is given the revisions {first!r} and {second!r}. Give only one.")
    return first or second


def _kinds_file(kind: str) -> Any:
    return importlib.import_module(f"{__package__}.kinds.{kind}")


def _describe_name(name: str, revision: str) -> ModelSpec:
    kind = next((key for key, each in KINDS.items() if each.is_named and each.is_named(name)), None)
    # An @ in an address or a folder belongs to that name.
    if kind == "function" or not (kind or is_folder(name)):
        name, _, written = name.partition("@")
        revision = one_revision(name, written, revision)
    if kind:
        model = _kinds_file(kind).Model
        model.check_name(name)
        return ModelSpec(name, kind, model.revision_of(name) or revision or UNVERSIONED)
    config, exact_revision = locate(name, revision)
    return ModelSpec(name, _local_kind(name, config), exact_revision)


def _with_settings(spec: ModelSpec, settings: ModelSettings) -> ModelSpec:
    if not KINDS[spec.kind].chats and (settings.system or settings.request):
        raise UserError(
            f"{spec.name} is no chat model, so it takes neither `system` nor [request]. "
            "Put what it should be told in `prompt`."
        )
    return replace(spec, settings=settings)


def _with_revision(spec: ModelSpec, revision: str) -> ModelSpec:
    if not revision or revision == spec.revision:
        return spec
    return replace(spec, revision=locate(spec.name, revision)[1] if spec.is_local else revision)


def _local_kind(name: str, config: Path) -> str:
    try:
        architecture = str(json.loads(config.read_bytes())["architectures"][0])
    except (ValueError, KeyError, TypeError, IndexError):
        architecture = "model of unknown architecture"
    for key, kind in KINDS.items():
        if kind.architectures and re.fullmatch(kind.architectures, architecture):
            return key
    raise UserError(f"{name} is a {architecture}. Name a BLIP or ViLT VQA model, or a chat VLM.")
