"""What every page that names a model shares: the choices, the form for a model file, and consent."""

import json
import tomllib
from collections.abc import Sequence
from typing import Any

import streamlit as st
import tomlkit

from cfvqa_core.api import models
from cfvqa_core.base.errors import UserError
from cfvqa_core.datasets.dataset import dataset_names, open_dataset
from cfvqa_core.datasets.images import as_shown
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import SHORT_ANSWER_PROMPT, SUGGESTED_MODELS, is_endpoint
from cfvqa_core.models.vqa.spec import (
    MOST_AT_ONCE,
    ModelFile,
    NamedModel,
    declared,
    names_code,
    parse_model_file,
    read_model,
)
from cfvqa_core.models.workers import Workers, local_workers
from cfvqa_core.views.cards import Card, Said
from cfvqa_core.views.wording import quoted
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain, progress_bar

MODEL_HELP = (
    "Pick one, or type a Hugging Face name, a folder, a model file, or an endpoint as "
    "https://host/v1#model."
)
REVISION_HELP = (
    "Any name for the weights behind the endpoint, such as run-17. With one, an answer is paid for "
    "once and serves every report and study. Change it whenever the weights change."
)
PATIENCE_SECONDS = 20  # with a busy server, while someone watches
FAILURES = {
    "empty": "The reply is empty.",
    "refused": "The model refused to answer.",
    "filtered": "The server's content filter stopped the reply.",
    "too-long": "The reply was cut off. Raise max_tokens in the request settings.",
}


@st.cache_resource(show_spinner=False)
def page_workers() -> Workers:
    return local_workers(1)  # one worker with every core answers a single question soonest


def model_options() -> list[str]:
    return [*SUGGESTED_MODELS, *models.saved_models(site.workspace())]


def checked_model(name: NamedModel) -> NamedModel:
    """With a model file read, from the workspace's folder, so that what is checked is what is used."""
    model = read_model(name.strip(), site.workspace().root) if isinstance(name, str) else name
    if names_code(model):
        raise UserError("A model that is Python code can only be used from the command line.")
    return model


def lacks_revision(model: NamedModel) -> bool:
    """Whether stating one would save money."""
    if isinstance(model, str):
        return is_endpoint(model)
    return is_endpoint(model.model) and not model.revision


def offer_to_start_again(named: Sequence[NamedModel], work: str) -> bool:
    """Whether stopped work is to start afresh. Only a model with no revision can have changed unseen."""
    why = "Going on uses the model's earlier answers. If it has changed since, ask it everything again."
    return any(map(lacks_revision, named)) and st.button(
        "Start afresh", key=f"once-fresh-{work}", help=why
    )


def ask_to_accept(named: Sequence[NamedModel]) -> bool:
    """Whether a study's models may be asked. If not, the page says why and offers to allow it."""
    if not (waiting := models.unaccepted(site.workspace(), named)):
        return True
    where = " ".join(each.sentence for each in waiting)
    st.warning(plain(f"This model came in a pack. {where} Accept only an address that you trust."))
    st.button("Accept this address", on_click=models.accept, args=(site.workspace(), named))
    return False


def offer_model_form(select_in: str, several: bool = False) -> None:
    """A button for the form. The saved model becomes the choice of the input keyed `select_in`."""
    if st.button("Set up a model", icon=":material/tune:", type="tertiary"):
        _model_form(select_in, several)


def take_saved_model(key: str) -> None:
    """Call before the input with that key is drawn, since its value cannot be set afterwards."""
    if saved := st.session_state.pop(f"{key}-saved", None):
        st.session_state[key] = saved


@st.dialog("Set up a model", width="large")
def _model_form(select_in: str, several: bool) -> None:
    workspace, editing = site.workspace(), None
    if saved := models.saved_models(workspace):
        editing = st.selectbox("Change a saved model", saved, None, placeholder="A new one")
    with explained():
        start = declared(editing, workspace.root) if editing else None
        given = _inputs(start or ModelFile.model_construct(model=""), f"model-form-{editing}")
        with st.container(horizontal=True):
            is_tried = st.button("Try it on one photo")
            is_saved = st.button("Save", type="primary")
        if is_tried:
            _show_trial(_stated_file(given))
        if is_saved:
            describe_model(file := _stated_file(given))
            name = models.save_model(workspace, file, editing)
            st.session_state[f"{select_in}-saved"] = [name] if several else name
            st.rerun()


def _inputs(start: ModelFile, form: str) -> dict[str, Any]:
    given: dict[str, Any] = {}

    def ask(widget: Any, label: str, name: str, **options: Any) -> None:
        options.setdefault("value", getattr(start, name))
        given[name] = widget(label, key=f"{form}-{name}", **options)

    model, label, revision = st.columns([2, 1, 1])
    ask(model.text_input, "Model", "model", placeholder="https://host/v1#name")
    ask(label.text_input, "Label", "label", help="Reports and lists name the model by this.")
    ask(revision.text_input, "Revision", "revision", help=REVISION_HELP)
    left, right = st.columns(2)
    ask(left.text_area, "System prompt", "system")
    where = "Write {question} where the question goes. Left empty, it asks for a short answer."
    ask(right.text_area, "Prompt", "prompt", placeholder=SHORT_ANSWER_PROMPT, help=where)
    left, right = st.expander("More settings").columns(2)
    ask(left.number_input, "Requests at once", "concurrency", min_value=1, max_value=MOST_AT_ONCE)
    ask(left.text_input, "Variable that holds the key", "key_variable")
    ask(left.text_input, "Proxy", "proxy", placeholder="http://host:3128")
    ask(left.number_input, "Most pixels (0 for no limit)", "max_pixels", min_value=0, step=100_000)
    ask(
        right.text_area,
        "Request settings, sent as they are",
        "request",
        value=tomlkit.dumps(start.request),
        placeholder="max_completion_tokens = 800",
    )
    ask(right.text_input, "Device of a local model", "device")
    ask(right.toggle, "A local model splits pictures into tiles", "split_images")
    return given


def _stated_file(given: dict[str, Any]) -> ModelFile:
    try:
        request = tomllib.loads(given["request"])
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"Request settings: {error}. Write each line as name = 800.") from None
    trimmed = {key: each.strip() if isinstance(each, str) else each for key, each in given.items()}
    if not trimmed["model"]:
        raise UserError("Name the model: an endpoint, a Hugging Face name or a folder.")
    file = parse_model_file(trimmed | {"request": request}, "This form")
    checked_model(file)
    return file


def _show_trial(file: ModelFile) -> None:
    workspace = site.workspace()
    names, last = dataset_names(workspace), st.session_state.get("dataset")
    dataset = open_dataset(workspace, last if last in names else names[0])
    item = dataset.items[0]
    image = as_shown(dataset.image_path(item))
    with progress_bar() as progress:
        progress("Asking the model", 0, 0)
        spec = describe_model(file)
        model = CachedModel(workspace, page_workers(), spec, fresh=True, progress=progress)
        model.meter.most_wait = PATIENCE_SECONDS
        trial = models.try_model(model, image, item.question)
    said = trial.said
    outcome = (
        FAILURES[said.failure] if said.failure else f"The judge reads this as {quoted(trial.read)}."
    )
    replies = [Said(said.answer, said.confidence)]
    card = Card(
        image, f"{item.image}, from {dataset.name}", item.question, replies, item.answer, [outcome]
    )
    reply, request = st.columns([1, 2], gap="medium")
    reply.html(card.html)
    request.caption("The request")
    request.code(json.dumps(trial.request, indent=2, ensure_ascii=False), "json", wrap_lines=True)
