"""The models behind the generator and retrieval pages, shared by all who use them."""

import time

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.retrieval.alternatives import Retriever
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.names import is_function
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.models.workers import Workers, local_workers
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import progress_bar

FIRST_USE = "A model is downloaded on first use (BLIP is 1.5 GB), and takes a few seconds to load."
MODEL_HELP = (
    "Pick one, or type a Hugging Face name, a folder, or an endpoint as https://host/v1#model."
)
UNVERSIONED_SECONDS = (
    300  # for which a viewer is shown the same answers of a model with no revision
)
_ATTENTION = {
    "gradient": "Gradient",
    "last-layer": "Last layer (the paper's)",
    "occlusion": "Occlusion (slow)",
    "random": "Random",
}
_retrievers: dict[str, Retriever] = {}


@st.cache_resource(show_spinner=False)
def _workers() -> Workers:
    return local_workers(1)  # one worker with every core answers a single question soonest


def attention_label(method: str) -> str:
    return _ATTENTION.get(method, method)


def checked_model(name: str) -> str:
    if is_function(name.strip()):
        raise UserError("A model that is Python code can only be used from the command line.")
    return name.strip()


def cached_model(name: str, precision: str = "exact") -> CachedModel:
    """The same object on each of a viewer's runs, so that what was made with it can be reused."""
    spec = describe_model(name, precision="fast" if precision == "fast" else "exact")
    models = st.session_state.setdefault("cached-models", {})
    model, made = models.get(spec, (None, 0))
    if not model or (not spec.versioned and time.time() - made > UNVERSIONED_SECONDS):
        model = CachedModel(site.workspace(), _workers(), spec)
        models[spec] = model, time.time()
    return model


def segmenter() -> CachedSegmenter:
    return CachedSegmenter.of(site.workspace(), _workers())


def model_credit(info: ModelSpec) -> str:
    return f"Model: {info.name} ({info.revision[:8]}), {info.precision} precision"


@st.cache_resource(ttl=600, show_spinner="Choosing the inpainter. It may have to be downloaded.")
def inpainter(name: str) -> CachedInpainter:
    return CachedInpainter.named(site.workspace(), _workers(), name)


def retriever(dataset: Dataset) -> Retriever:
    kept = _retrievers.get(dataset.name)
    if not kept or kept.dataset is not dataset:
        with progress_bar() as progress:
            kept = _retrievers[dataset.name] = Retriever(
                site.workspace(), _workers(), dataset, progress
            )
    return kept
