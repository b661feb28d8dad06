"""Choose the model that a page asks, by its address, and hold the models that viewers share."""

import time

import streamlit as st

from cfvqa_core.api.models import Recipient
from cfvqa_core.counterfactuals.editor import Editor
from cfvqa_core.counterfactuals.retrieval import Retriever
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.inpainting.inpainter import InpainterInfo
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import SUGGESTED_MODELS
from cfvqa_core.models.vqa.spec import ModelSpec, NamedModel
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.models import (
    MODEL_HELP,
    PATIENCE_SECONDS,
    checked_model,
    model_options,
    page_workers,
)
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import plain, progress_bar

FIRST_USE = "A model is downloaded on first use (BLIP is 1.5 GB), and takes a few seconds to load."
UNVERSIONED_SECONDS = 300  # for which a model with no revision is not asked the same again
PRECISIONS = {"exact": "Exact", "fast": "Fast, where the hardware gains from it"}
_retrievers: dict[str, Retriever] = {}


def cached_model(name: NamedModel, precision: str = "exact") -> CachedModel:
    """The same object on each of a viewer's runs, so that what was made with it can be reused."""
    spec = describe_model(name, precision="fast" if precision == "fast" else "exact")
    models = st.session_state.setdefault("cached-models", {})
    model, made = models.get(spec, (None, 0))
    if not model or (not spec.versioned and time.time() - made > UNVERSIONED_SECONDS):
        model = CachedModel(site.workspace(), page_workers(), spec)
        model.meter.most_wait = PATIENCE_SECONDS
        models[spec] = model, time.time()
    return model


def segmenter() -> CachedSegmenter:
    return CachedSegmenter.of(site.workspace(), page_workers())


def model_credit(spec: ModelSpec) -> str:
    return f"Model: {spec.named} ({spec.revision[:12]}), {spec.precision} precision"


@st.cache_resource(ttl=600, show_spinner="Choosing the inpainter. It may have to be downloaded.")
def editor(inpainter: str) -> tuple[Editor, InpainterInfo]:
    chosen = CachedInpainter.named(site.workspace(), page_workers(), inpainter)
    return Editor.of(chosen), chosen.info


def retriever(dataset: Dataset) -> Retriever:
    kept = _retrievers.get(dataset.name)
    if not kept or kept.dataset is not dataset:
        with progress_bar() as progress:
            kept = _retrievers[dataset.name] = Retriever(
                site.workspace(), page_workers(), dataset, progress
            )
    return kept


def model_select(address: Address) -> None:
    name = address.get("model", st.session_state.get("last-model", SUGGESTED_MODELS[0]))
    address.note(model=name)
    bound = address.bound("model", name)

    def keep() -> None:
        picked = str(st.session_state[bound["key"]] or "").strip() or name
        address.change(model=picked)
        _accept(picked)

    options = list(dict.fromkeys([*model_options(), *_accepted(), name]))
    st.selectbox(
        "Model",
        options,
        key=bound["key"],
        on_change=keep,
        accept_new_options=True,
        help=MODEL_HELP,
    )


def precision_select(address: Address) -> None:
    bound = address.bound("precision", address.choice("precision", list(PRECISIONS)))
    st.selectbox("Precision", PRECISIONS, format_func=PRECISIONS.__getitem__, **bound)


def chosen_model(address: Address) -> CachedModel:
    """Anyone can write a link, so the page stops until the viewer accepts an unknown model in one.

    An endpoint would otherwise be sent the picture and the organiser's key.
    """
    model = checked_model(name := address.get("model"))
    if name not in model_options() and name not in _accepted():
        recipient = Recipient.of(model)
        risk = recipient.sentence if recipient else "It may have to be downloaded."
        st.info(plain(f"This link names the model {model}. {risk} Use it only if you know it."))
        st.button("Use this model", type="primary", on_click=_accept, args=(name,))
        st.stop()
    return cached_model(model, address.choice("precision", list(PRECISIONS)))


def _accepted() -> list[str]:
    accepted: list[str] = st.session_state.setdefault("accepted-models", [])
    return accepted


def _accept(name: str) -> None:
    _accepted().append(name)
    st.session_state["last-model"] = name
