"""The models behind the generator and retrieval pages, shared by all who use them."""

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.retrieval.alternatives import Retriever
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.names import SUGGESTED_MODELS, is_function
from cfvqa_core.models.workers import Workers, local_workers
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import progress_bar

FIRST_USE = "A model is downloaded on first use (BLIP is 1.5 GB), and takes a few seconds to load."
MODEL_HELP = (
    "Pick one, or type a Hugging Face name, a folder, or an endpoint as https://host/v1#model."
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


def pick_model(default: str = SUGGESTED_MODELS[0]) -> str:
    options = list(dict.fromkeys([default, *SUGGESTED_MODELS]))
    name = str(st.selectbox("Model", options, accept_new_options=True, help=MODEL_HELP)).strip()
    if is_function(name):
        raise UserError("A model that is Python code can only be used from the command line.")
    return name


def cached_model(model: str) -> CachedModel:
    return CachedModel(site.workspace(), _workers(), describe_model(model))


@st.cache_resource(ttl=600, show_spinner="Choosing the inpainter")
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
