"""Beside the form: the proposed design, what it can show, and the button that builds it."""

import streamlit as st

from cfvqa_core.analysis.pilot import measure_pilot
from cfvqa_core.analysis.planner import MOST_POOL, propose
from cfvqa_core.analysis.power import Spread
from cfvqa_core.api.builds import forecast
from cfvqa_core.api.reports import photos_with_mistakes
from cfvqa_core.authoring.feasibility import (
    build_minutes,
    check_feasible,
    lesson_may_be_empty,
    likely_pool,
)
from cfvqa_core.datasets.dataset import Dataset, open_dataset
from cfvqa_core.jobs.builds import apply_settings, refuse_code
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.vqa.kinds import BLIP_NOTE, DEFAULT_MODEL
from cfvqa_core.participation.catalogue import check_languages
from cfvqa_core.participation.log.identity import open_study
from cfvqa_core.study.frozen import study_names
from cfvqa_core.study.groups import in_sentence
from cfvqa_core.study.settings import Settings, parse_settings
from cfvqa_core.views.plans import describe_pilot, describe_plan, describe_proposal, describe_visit
from cfvqa_core.views.wording import count_of
from cfvqa_core.web.models import ask_to_accept
from cfvqa_core.web.organiser.form.fields import Fields, Values
from cfvqa_core.web.organiser.job_list import STUDIES, go_to
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import plain


def pick_pilot(fields: Fields) -> Spread:
    """How much people and episodes differ: as assumed, or as measured in an earlier study."""
    names, before = study_names(site.workspace()), st.session_state.get(fields.key("pilot"))
    name = st.selectbox(
        "Plan with the spreads measured in",
        [*names, before] if before and before not in names else names,
        None,
        placeholder="No pilot: use typical ones",
        **fields.kept("pilot"),
    )
    if not name:
        return Spread()
    if name not in names:
        st.warning(f"{plain(name)} was removed, so the plan uses typical spreads.")
        return Spread()
    live = site.live_results(open_study(site.workspace(), name), simulated=False)
    pilot = live.shared(measure_pilot)
    st.caption(
        plain(describe_pilot(pilot) if pilot else f"Too few real people have finished {name}.")
    )
    return pilot.spread if pilot else Spread()


def show_design(given: Values, size: Values, minutes: int, spread: Spread) -> Settings:
    """The planner's proposal, with whatever of its `size` the organiser has set."""
    if size.keys() >= {"episodes", "pool", "design"}:
        return _show_own(parse_settings(given | size), spread)
    wish = parse_settings(given | {key: size[key] for key in size.keys() & {"before"}})
    dataset = open_dataset(site.workspace(), wish.dataset)
    mistaken = photos_with_mistakes(site.workspace(), wish.dataset, wish.model)
    proposal = propose(wish, minutes, likely_pool(wish, dataset, mistaken), spread)
    if size:
        return _show_own(parse_settings(_with_size(proposal.settings, size)), spread)
    for line in describe_proposal(proposal):
        st.write(plain(line))
    return proposal.settings


def _with_size(proposed: Settings, size: Values) -> Values:
    """What the organiser has not set gives way to what they have."""
    pool = size.get("pool", MOST_POOL)
    before = size.get("before", min(proposed.before, pool // 2))
    episodes = size.get("episodes", max(2, min(proposed.episodes, pool - before)))
    fitted = {"before": before, "episodes": episodes, "pool": max(proposed.pool, before + episodes)}
    return proposed.model_dump() | fitted | size


def _show_own(settings: Settings, spread: Spread) -> Settings:
    st.write(
        f"Each person answers {describe_visit(settings)}. The pool has {settings.pool} episodes. "
        "You can change these sizes under More settings."
    )
    for line in describe_plan(settings, spread):
        st.write(plain(line))
    return settings


def show_contrast(settings: Settings, maps_by: str) -> None:
    if settings.main_contrast:
        labels = {code: group.label_for(maps_by) for code, group in settings.group_table.items()}
        tested, against = (plain(in_sentence(code, labels)) for code in settings.main_contrast)
        st.markdown(f"The verdict will compare **{tested}** with **{against}**.")


def offer_build(fields: Fields, settings: Settings) -> None:
    check_languages(settings.languages, site.workspace().locales)
    coming = forecast(site.workspace(), settings)
    if not coming.keeps_episodes:
        dataset = open_dataset(site.workspace(), settings.dataset)
        refuse_code(settings)
        if not ask_to_accept(settings.named_models):
            return
        check_feasible(
            settings, dataset, describe_model(settings.model, settings.revision, settings.precision)
        )
        _show_cost(settings, dataset)
        if lesson_may_be_empty(settings.group_table.values(), dataset):
            st.warning(
                "A lesson is learnt on the images that the pool leaves over. With only "
                f"{len(dataset.items):,} questions it may get no cards. More images would help."
            )
    if coming.action != "new":
        st.info(plain(coming.sentence))
    label = "Save the changes" if coming.keeps_episodes else "Build the study"
    if st.button(label, key="once-build", type="primary", width="stretch"):
        saved = apply_settings(site.workspace(), settings)
        st.session_state[fields.key("built-as")] = coming.name
        go_to(STUDIES, **({"study": saved} if saved else {}))
    st.download_button(
        "Save as study.toml", settings.to_toml(), "study.toml", type="tertiary", width="stretch"
    )


def _show_cost(settings: Settings, dataset: Dataset) -> None:
    minutes = max(2, round(build_minutes(settings, dataset)))
    st.write(
        f"Building takes roughly **{count_of(minutes, 'minute')}** with a model of "
        "BLIP's size, and less for "
        "what it has been asked before."
    )
    if settings.model == DEFAULT_MODEL and dataset.items[0].image.startswith("COCO_"):
        st.caption(BLIP_NOTE)
