"""Replace a study's dropped episodes, and keep the others as they were reviewed."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import PRACTICE, Episode, Episodes, Panel
from cfvqa_core.study.frozen import Study


def items_by_episode(task: str, dataset: Dataset, ids: Collection[str]) -> dict[str, Item]:
    """The item that each of these episodes tests. One that the data set lacks is left out."""
    wanted, ids_of = set(ids), task_named(task).episode_ids
    if not wanted:
        return {}
    return {each: item for item in dataset.items for each in ids_of(item) & wanted}


def fits_data(study: Study, dataset: Dataset, dropped: Collection[str]) -> bool:
    """Whether all that is to stay is still true, by the data set and by what people have corrected."""
    items = items_by_episode(study.settings.task, dataset, study.by_id)
    kept = [each for each in study.by_id.values() if each.id not in dropped]
    if not all(each.id in items for each in kept):
        return False
    told = [
        (items[each.id], each.test, each.truth, each.outcome)
        for each in kept
        if each.truth is not None
    ]
    if lesson := study.manifest.lesson:
        taught = [
            (each.panel, each.truth, card.expect) for card in lesson.cards for each in card.examples
        ]
        taught += [
            (each.panel, each.truth, each.outcome) for each in lesson.drills + lesson.repeats
        ]
        told += [
            (item, panel, truth, outcome)
            for panel, truth, outcome in taught
            for item in dataset.by_image.get(panel.source, ())
            if item.question == panel.question
        ]
    return all(
        item.answer == truth and item.verdict_on(panel.answer) in (None, outcome)
        for item, panel, truth, outcome in told
    )


@dataclass(frozen=True)
class Replacer:
    study: Study
    settings: BuildSettings
    panels: PanelMaker
    progress: Progress

    def episodes(self) -> Episodes:
        """Each new episode takes a dropped one's place and has its outcome, so balance holds."""
        episodes, dropped = list(self.study.by_id.values()), set(self.settings.dropped)
        for place in [place for place, each in enumerate(episodes) if each.id in dropped]:
            staying = [each for each in episodes if each.id not in dropped]
            new = episodes[place] = self._in_place_of(episodes[place], staying)
            for shows_it in (
                each for each in staying if self._photos([new.test]) <= self._photos(each.panels)
            ):
                episodes[episodes.index(shows_it)] = self._with_other_images(shows_it, episodes)
        return Episodes(tuple(episodes[:PRACTICE]), tuple(episodes[PRACTICE:]))

    def _in_place_of(self, old: Episode, staying: Sequence[Episode]) -> Episode:
        # Both outcomes are common on the max region, so it stands in for one that has run out.
        for box in dict.fromkeys([old.tested_box, old.tested_box and "max"]):
            for tests in self._candidates(staying):
                if new := self._make(replace(old, tested_box=box), tests, staying):
                    return new
        raise UserError(
            f"{self.settings.dataset} has no other test with the outcome of the dropped episode "
            f"{old.id}, so nothing was changed. Keep that episode, add images, or lower pool."
        )

    def _candidates(self, staying: Sequence[Episode]) -> Iterator[list[Item]]:
        """The best first. Only the last are on images that another episode would have to give up."""
        dataset, allowed = self.panels.dataset, set(self.settings.tests_from)
        dropped = items_by_episode(self.settings.task, dataset, self.settings.dropped)
        barred = self._photos(each.test for each in staying) | {
            item.photo for item in dropped.values()
        }
        if lesson := self.study.manifest.lesson:
            barred |= self._photos(lesson.panels).union(lesson.learnt_from)
        shown = self._photos(panel for each in staying for panel in each.panels)
        asked = {normalise_question(e.test.question) for e in staying}
        tiers: tuple[list[Item], ...] = [], [], []
        for item in dataset.items:
            if item.photo not in barred and (not allowed or item.id in allowed):
                repeats = normalise_question(item.question) in asked
                tiers[2 if item.photo in shown else 1 if repeats else 0].append(item)
        return filter(None, tiers)

    def _with_other_images(self, episode: Episode, episodes: Sequence[Episode]) -> Episode:
        test = items_by_episode(self.settings.task, self.panels.dataset, [episode.id])[episode.id]
        others = [each for each in episodes if each is not episode]
        if not (made := self._make(episode, [test], others)):
            raise UserError(
                f"{self.settings.dataset} has too few images to replace what was dropped, so "
                "nothing was changed. Drop fewer episodes, add images, or lower pool."
            )
        return made

    def _make(self, like: Episode, tests: list[Item], others: Sequence[Episode]) -> Episode | None:
        reserved = {each.test.source for each in others}
        task = task_named(self.settings.task)
        return task.draw_one(self.settings, self.panels, self.progress, like, tests, reserved)

    def _photos(self, panels: Iterable[Panel]) -> set[str]:
        return {self.panels.dataset.photo_of(panel.source) for panel in panels}
