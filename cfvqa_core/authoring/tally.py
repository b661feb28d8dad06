"""Count what a build has screened, and from that how much of it is left."""

from collections import Counter
from dataclasses import dataclass, field

from cfvqa_core.base.progress import Progress
from cfvqa_core.study.frozen import Screened, Skip

BUILDING = "Building episodes"
ROUND = 8  # tests screened at once; fixed, so that the number of workers changes no draw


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
