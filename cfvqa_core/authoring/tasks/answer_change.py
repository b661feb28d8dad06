"""Episodes for the answer-change task: will filling in this box change the answer?"""

from collections import Counter, defaultdict
from dataclasses import replace
from itertools import islice

from cfvqa_core.authoring.panels import ROUND, Studio
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Item
from cfvqa_core.datasets.text.answers import has_changed
from cfvqa_core.datasets.text.questions import normalise_question, question_type
from cfvqa_core.study.balance import Balancer, whole_pairs
from cfvqa_core.study.episodes import BOXES, PRACTICE, Episode, Episodes
from cfvqa_core.study.frozen import Skip
from cfvqa_core.study.groups import GROUPS

EXAMPLES_EFFORT = 2


class PoolNotFilled(UserError):
    """Screening ran out of images or budget."""


def make_episodes(studio: Studio, source: str) -> Episodes:
    items = studio.dataset.mapped_items() if source == "human" else list(studio.dataset.items)
    settings, screening = studio.settings, _Screening(studio, items, source)
    # The max box, where both outcomes are common, also finds the pair that practice needs.
    pairs = {box: (settings.pool // 2 + place) // 3 for place, box in enumerate(BOXES)}
    pairs["max"] += settings.pool % 2 + PRACTICE // 2
    screening.run(pairs, budget=settings.screening * settings.pool)
    # What a box could not fill within the budget goes to the max box, in pairs.
    pairs["max"] += sum(pairs[box] - screening.pairs(box) for box in ("min", "mid"))
    screening.run({"max": pairs["max"]}, budget=settings.screening * settings.pool)

    found = screening.candidates()
    pool = whole_pairs(screening.kept.values(), settings.pool // 2)
    balancer = Balancer(episode for episode in found if episode not in pool)
    pool += balancer.draw(settings.pool - len(pool))
    practice = Balancer(balancer.left).draw(PRACTICE)
    changed = sum(episode.outcome for episode in pool)
    if len(practice) < PRACTICE or abs(2 * changed - len(pool)) > 1:
        changes = sum(episode.outcome for episode in found)
        fits = min(2 * min(changes, len(found) - changes), len(found) - PRACTICE)
        raise PoolNotFilled(
            f"A pool of {settings.pool} needs {settings.pool // 2} images whose answer changes, as many "
            f"whose answer stays, and {PRACTICE} for practice, but screening found {changes} and "
            f"{len(found) - changes}. "
            + (f"Lower pool to {fits}, add" if fits >= 2 else "Add")
            + " more images, or raise screening."
        )

    def with_examples(episode: Episode) -> Episode:
        item = screening.items[episode.id]
        boxes = vars(studio.original(item, item.question, [source])[1][source])
        # In an order that does not tell which box is which.
        others = sorted(set(BOXES) - {episode.tested_box}, key=lambda box: digest(episode.id, box))
        examples = {
            code: tuple(studio.edited(item, episode.original, boxes[box]) for box in others)
            if GROUPS[code].examples == "other_edits"
            else ()
            for code in settings.groups
        }
        return replace(episode, examples=examples)

    made: list[Episode] = []
    for each in studio.lab.workers.map(with_examples, practice + pool):
        made.append(each)
        studio.advance(EXAMPLES_EFFORT, EXAMPLES_EFFORT * (PRACTICE + len(pool) - len(made)))
    return Episodes(tuple(made[:PRACTICE]), tuple(made[PRACTICE:]))


def episode_id(item: Item, box: str) -> str:
    return digest(item.id, box, length=12)


class _Screening:
    """Tries (item, box) pairs in seeded order. The box is drawn before any outcome is known, so
    that what the examples show is not selected along with the test."""

    def __init__(self, studio: Studio, items: list[Item], source: str) -> None:
        self._studio, self._source = studio, source
        seed = studio.settings.seed
        order = sorted(
            ((item, box) for item in items for box in BOXES),
            key=lambda t: digest(seed, t[0].id, t[1]),
        )
        self._untried = dict.fromkeys(order)
        self.kept: dict[str, Episode] = {}  # by image, of which each serves one episode
        self._spare: list[Episode] = []
        self._have: Counter[tuple[str | None, bool]] = Counter()
        self._asked: set[str] = set()
        self._repeating = False
        self.items: dict[str, Item] = {}

    def pairs(self, box: str) -> int:
        return min(self._have[box, True], self._have[box, False])

    def candidates(self) -> list[Episode]:
        found = dict(self.kept)
        spare = defaultdict(list)
        for episode in self._spare:
            spare[episode.original.source].append(episode)
        lean = sum(2 * episode.outcome - 1 for episode in found.values())
        for image, tests in spare.items():
            if image not in found:  # it serves the outcome that is scarcer so far
                found[image] = next(
                    (each for each in tests if each.outcome == (lean <= 0)), tests[0]
                )
                lean += 2 * found[image].outcome - 1
        return list(found.values())

    def run(self, pairs: dict[str, int], budget: int) -> None:
        """Screen until each box has that many of both outcomes, or the budget or data runs out."""
        spare, self._spare = self._spare, []
        for earlier in spare:
            self._offer(earlier, pairs)
        while budget > 0 and (short := {box for box in pairs if self.pairs(box) < pairs[box]}):
            batch = self._next(short, min(ROUND, budget))
            if not batch:
                return
            for (item, box), episode in zip(
                batch, self._studio.lab.workers.map(self._test, batch), strict=True
            ):
                del self._untried[item, box]
                budget -= 1
                if isinstance(episode, str):
                    self._studio.skipped[episode] += 1
                else:
                    self.items[episode.id] = item
                    self._studio.screened[box, episode.outcome] += 1
                    self._offer(episode, pairs)
                left = sum(
                    self._studio.expected_tries(b, True, pairs[b] - self._have[b, True])
                    for b in short
                )
                self._studio.advance(
                    2, 2 * min(left, budget) + EXAMPLES_EFFORT * self._studio.settings.pool
                )

    def _next(self, boxes: set[str], size: int) -> list[tuple[Item, str]]:
        """Tests of different questions that no kept test asks, until there are none."""
        batch: dict[str, tuple[Item, str]] = {}
        fitting = (t for t in self._untried if t[1] in boxes and t[0].image not in self.kept)
        if self._repeating:
            return list(islice(fitting, size))
        for item, box in fitting:
            if (question := normalise_question(item.question)) not in self._asked:
                batch.setdefault(question, (item, box))
                if len(batch) == size:
                    break
        self._repeating = not batch
        return list(batch.values()) or self._next(boxes, size)

    def _test(self, trial: tuple[Item, str]) -> Episode | Skip:
        """An episode without its examples, or why there is none."""
        item, box = trial
        # With another box as its test, a dropped episode would show the same fills.
        if any(episode_id(item, each) in self._studio.settings.dropped for each in BOXES):
            return "dropped"
        original, boxes = self._studio.original(item, item.question, [self._source])
        test = self._studio.edited(item, original, getattr(boxes[self._source], box))
        outcome = has_changed(original.answer, test.answer)
        if outcome is None:
            return "unclear"
        kind = question_type(item.question, item.answer)
        return Episode(episode_id(item, box), kind, original, {}, test, outcome, tested_box=box)

    def _offer(self, episode: Episode, pairs: dict[str, int]) -> None:
        stratum = episode.tested_box, episode.outcome
        question = normalise_question(episode.original.question)
        if (
            episode.original.source not in self.kept
            and self._have[stratum] < pairs.get(str(episode.tested_box), 0)
            and (self._repeating or question not in self._asked)
        ):
            self.kept[episode.original.source] = episode
            self._have[stratum] += 1
            self._asked.add(question)
        else:
            self._spare.append(episode)
