"""Make the episode that Home and the manual show: `python scripts/sample/make_example.py WORKSPACE`.

It needs Chromium on the PATH, to draw docs/episode.jpg.
"""

import shutil
import sys
from dataclasses import asdict, replace
from pathlib import Path

from playwright.sync_api import sync_playwright

from cfvqa_core.authoring.examples import Original, with_examples
from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.base.markup import render
from cfvqa_core.base.workspace import SAMPLE, Workspace
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.judging.judge import RULES
from cfvqa_core.models.inpainting.catalogue import CachedInpainter
from cfvqa_core.models.vqa.cached import CachedModel
from cfvqa_core.models.vqa.catalogue import describe_model
from cfvqa_core.models.workers import IN_THIS_PROCESS
from cfvqa_core.study.episodes import Episode, Episodes
from cfvqa_core.study.frozen import Manifest, Study, write_study
from cfvqa_core.study.groups import GROUPS
from cfvqa_core.study.settings import parse_settings
from cfvqa_core.views.cards import episode_html

IMAGE, QUESTION, GROUP = "table-080.jpg", "Is there a yellow cup?", "CF-Object"


def make(workspace: Workspace) -> Study:
    dataset = open_dataset(workspace, "sample")
    model = CachedModel(workspace, IN_THIS_PROCESS, describe_model())
    inpainter = CachedInpainter.named(workspace, IN_THIS_PROCESS, "builtin")
    panels = PanelMaker(dataset, model, RULES, inpainter)
    asked = (item for item in dataset.items if item.question == QUESTION)
    first, other, *_ = sorted(asked, key=lambda item: item.image != IMAGE)
    original, test = panels.real(first, QUESTION, ["gradient"]), panels.real(other, QUESTION)
    right = RULES.of(panels.said(test), other).holds
    episode = Episode(other.id, "yes/no", original, {}, test, right, other.answer)
    group = replace(GROUPS[GROUP], attention="gradient")
    episode = with_examples(episode, panels, Original(first, original), [group])
    settings = parse_settings(
        {"name": "example", "dataset": "sample", "groups": [GROUP, "CG-NoExp"]}
    )
    segmenter = asdict(panels.editor.segmenter.info)
    manifest = Manifest(
        settings, model.record(), asdict(inpainter.info), None, "", {}, {}, segmenter
    )
    images = {name: panels.images[name] for name in episode.images}
    return write_study(SAMPLE / "example", manifest, Episodes((), (episode,)), images)


def draw(study: Study, out: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1056, "height": 200}, device_scale_factor=1.5)
        page.set_content(episode_html(study.image, study.episodes.pool[0], GROUP))
        page.add_style_tag(content=render("views/templates/cards.css"))
        page.add_style_tag(content="body { margin: 14px; font-family: sans-serif; }")
        page.screenshot(path=out, full_page=True, quality=85)


if __name__ == "__main__":
    draw(
        make(Workspace.find(Path(sys.argv[1]))), Path(__file__).parents[2] / "docs" / "episode.jpg"
    )
