"""Choose the model that a page asks. The choice is in the page's address."""

import streamlit as st

from cfvqa_core.api.models import Recipient
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.names import SUGGESTED_MODELS
from cfvqa_core.web.explorer import probing
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.models import MODEL_HELP, checked_model, model_options
from cfvqa_core.web.widgets import plain

PRECISIONS = {"exact": "Exact", "fast": "Fast, where the hardware gains from it"}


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
    return probing.cached_model(model, address.choice("precision", list(PRECISIONS)))


def _accepted() -> list[str]:
    accepted: list[str] = st.session_state.setdefault("accepted-models", [])
    return accepted


def _accept(name: str) -> None:
    _accepted().append(name)
    st.session_state["last-model"] = name
