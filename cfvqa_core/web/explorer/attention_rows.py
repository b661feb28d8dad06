"""A row of edits for each attention map, each card drawn as soon as it is ready."""

from collections.abc import Iterator

import streamlit as st

from cfvqa_core.base.errors import UserError
from cfvqa_core.counterfactuals.attention.drawing import draw_heatmap
from cfvqa_core.counterfactuals.attention.signal import NO_SIGNAL, has_signal
from cfvqa_core.counterfactuals.record import Counterfactual
from cfvqa_core.counterfactuals.regions import REGIONS
from cfvqa_core.counterfactuals.regions.outlines import outline
from cfvqa_core.models.vqa.answer import Answer
from cfvqa_core.views.cards import Card, Said, grid
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.explorer.findings import Findings
from cfvqa_core.web.explorer.probe import Probe
from cfvqa_core.web.explorer.verdicts import Moved, what_was_done
from cfvqa_core.web.widgets import explained

TITLES = {"max": "Matters most", "mid": "In between", "min": "Least attended"}


def show_attention(address: Address, probe: Probe, findings: Findings) -> None:
    st.subheader("Let attention choose", anchor=False)
    st.caption("Choose a map to see the examples that a study would make from it, or several maps.")
    labels, kinds = probe.sources, sorted(REGIONS, key=lambda kind: kind != "objects")
    row = st.container(horizontal=True, horizontal_alignment="distribute")
    sources = row.pills(
        "Attention",
        labels,
        selection_mode="multi",
        format_func=labels.__getitem__,
        wrap=True,
        **address.bound("attention", address.choices("attention", list(labels))),
    )
    regions = address.choice("regions", kinds)
    row.segmented_control(
        "What is edited",
        kinds,
        format_func=REGIONS.__getitem__,
        required=True,
        **address.bound("regions", regions),
    )
    for source in sources:
        with explained():
            _show_row(probe, source, regions, findings)


def _show_row(probe: Probe, source: str, regions: str, findings: Findings) -> None:
    label = probe.sources[source]
    ready: list[Card] = []
    waiting = [Card(None, title) for title in (label, *TITLES.values())]
    row = st.html(grid(waiting))
    try:
        for each in _cards(probe, source, regions, findings):
            ready.append(each)
            row.html(grid(ready + waiting[len(ready) :]))
    except UserError:
        row.html(grid(ready))
        raise
    row.html(grid(ready))


def _cards(probe: Probe, source: str, regions: str, findings: Findings) -> Iterator[Card]:
    heatmap = probe.heatmap(source)
    drawn = findings.images[f"{source}-heatmap.jpg"] = draw_heatmap(probe.image, heatmap)
    if not has_signal(heatmap):
        yield Card(drawn, probe.sources[source], notes=[NO_SIGNAL])
        return
    yield Card(drawn, probe.sources[source], notes=["Brighter is more attended."])
    for rank, made in probe.ranked(source, heatmap, regions):
        findings.edits[f"{source}-{rank}"] = made
        yield _edit_card(TITLES[rank], made, probe.answer())


def _edit_card(title: str, made: Counterfactual, before: Answer) -> Card:
    return Card(
        made.file,
        title,
        replies=[Said(made.answer, made.confidence, "changed" if made.changed else "")],
        outline=outline(made.region),
        notes=[what_was_done(made), str(Moved.of(before, made) or "")],
    )
