"""What every task offers, and the tally and the checks that tasks share."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from cfvqa_core.authoring.panels import PanelMaker
from cfvqa_core.base.errors import UserError
from cfvqa_core.base.progress import Progress
from cfvqa_core.datasets.dataset import Dataset
from cfvqa_core.datasets.items import Item
from cfvqa_core.models.vqa.spec import ModelSpec
from cfvqa_core.study.build_settings import BuildSettings
from cfvqa_core.study.episodes import Episode, Episodes
from cfvqa_core.study.frozen import Screened, Skip

BUILDING = "Building episodes"
ROUND = 8  # tests screened at once; fixed, so that the number of workers changes no draw
Preview = Callable[[Episode], None]
"""Called with episodes as they are made. A later one may replace an earlier one of its id."""
EARLY_PREVIEWS = 2  # made while screening goes on, so that there is soon something to look at


@dataclass
class Tally:
    """Tests are counted by stratum: their tested box, or "all" in a task that has none."""

    strata: tuple[str, ...]
    progress: Progress
    outcomes: Counter[tuple[str, bool]] = field(default_factory=Counter)
    skipped: Counter[Skip] = field(default_factory=Counter)
    images: set[str] = field(default_factory=set)
    """The data set's images that screening has reached."""
    looks: int = 0

    def advance(self, looks: int, left: float) -> None:
        """Work is counted in the model's looks at an image."""
        self.looks += looks
        self.progress(BUILDING, self.looks, self.looks + round(left))

    def expected_tries(self, stratum: str, outcome: bool, wanted: int) -> float:
        """How many more tests it should take to find that many of an outcome, at the rate so far."""
        met = self.outcomes[stratum, True] + self.outcomes[stratum, False]
        rate = (self.outcomes[stratum, outcome] + 1) / (met + 4)
        return max(wanted, 0) / rate

    @property
    def screened(self) -> dict[str, Screened]:
        return {
            stratum: Screened(self.outcomes[stratum, True], self.outcomes[stratum, False])
            for stratum in self.strata
        }


@dataclass(frozen=True)
class Draw:
    episodes: Episodes
    tally: Tally
    attention: str | None = None
    """What ranked the tests' regions, if tests are edits."""


class Task(ABC):
    """What people predict: how tests are screened, what their outcome is, and how that is worded.

    These words are for organisers. Those for participants are in the locales, under the task's name.
    """

    label: str
    """Completes "People predict whether"."""
    outcomes: tuple[str, str]
    """Names for the true and the false outcome."""
    mistakes: tuple[str, str]
    """Headings for where people wrongly predicted the true outcome, and the false one."""
    predicts: str
    """Completes "participants predicted" in a methods paragraph."""
    tests_an_edit: bool
    """Whether a test is the original with a region removed, and so has a `tested_box`."""
    spare_images: int
    """How many images a study needs besides those of its tests."""

    @abstractmethod
    def capacity(self, dataset: Dataset) -> int:
        """The largest pool, if the model's outcomes fall evenly."""

    @abstractmethod
    def screening_looks(self, screening: int) -> int:
        """About how many images the model looks at to find one test."""

    @abstractmethod
    def episode_ids(self, item: Item) -> set[str]:
        """The ids of the episodes that could test this item."""

    @abstractmethod
    def check(self, settings: BuildSettings, dataset: Dataset, model: ModelSpec) -> None:
        """Refuse what can be seen to fail before any model is loaded."""

    @abstractmethod
    def draw(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        preview: Preview | None,
    ) -> Draw:
        """Screen tests until the pool and its practice are balanced, and give them their examples."""

    @abstractmethod
    def draw_one(
        self,
        settings: BuildSettings,
        panels: PanelMaker,
        progress: Progress,
        like: Episode,
        tests: Sequence[Item],
        reserved: Collection[str],
    ) -> Episode | None:
        """An episode on one of `tests`, with the outcome and box of `like`, and no `reserved` image."""


def mapped_images(dataset: Dataset) -> int:
    return len({item.image for item in dataset.mapped_items()})


def check_attention(
    user: str, attention: str, dataset: Dataset, model: ModelSpec, *, maps: int, instead: str
) -> None:
    """`user` needs the data set's maps on `maps` images, or the model's method of that name."""
    if attention == "human":
        if (have := mapped_images(dataset)) < maps:
            raise UserError(
                f"{user} needs human attention maps on at least {maps} of {dataset.name}'s images, "
                f"and {have} have one. Paint maps on the Attention page, or use the model's attention."
            )
    elif attention not in model.methods:
        raise UserError(
            f"{user} needs {attention} attention, which {model.name} does not give. "
            f"Use {instead} instead, which works with any model."
        )
