"""The models behind the generator and retrieval pages, shared by all who use them."""

import time

import streamlit as st

from cfvqa_core.counterfactuals.retrieval.alternatives import Retriever
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.models.inpainting.cached import CachedInpainter
from cfvqa_core.models.segmenting.cached import CachedSegmenter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.spec import ModelSpec, NamedModel
from cfvqa_core.web.models import MODEL_HELP as MODEL_HELP
from cfvqa_core.web.models import PATIENCE_SECONDS, page_workers
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import progress_bar

FIRST_USE = "A model is downloaded on first use (BLIP is 1.5 GB), and takes a few seconds to load."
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


def attention_label(method: str) -> str:
    return _ATTENTION.get(method, method)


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
def inpainter(name: str) -> CachedInpainter:
    return CachedInpainter.named(site.workspace(), page_workers(), name)


def retriever(dataset: Dataset) -> Retriever:
    kept = _retrievers.get(dataset.name)
    if not kept or kept.dataset is not dataset:
        with progress_bar() as progress:
            kept = _retrievers[dataset.name] = Retriever(
                site.workspace(), page_workers(), dataset, progress
            )
    return kept
