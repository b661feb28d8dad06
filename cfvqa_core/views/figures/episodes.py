"""The episodes where people were most often wrong, and most often right."""

from cfvqa_core.analysis.accuracy import episodes_by_ease
from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.analysis.people import Rules
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.study.frozen import Study
from cfvqa_core.views.figures.figure import ACCURACY, Figure
from cfvqa_core.views.pictures import Picture, panel_outline
from cfvqa_core.views.wording import percent

SHOWN = 4


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    study, ranked = live.study, episodes_by_ease(live, rules)
    found = []
    for title, predicted in zip(
        task_named(study.settings.task).mistakes, (True, False), strict=True
    ):
        missed = [row for row in reversed(ranked) if row["outcome"] != predicted]
        pictures = _tests(study, missed, right=False)
        found.append(Figure(title, "", pictures=pictures, when_empty="Nobody has, so far."))
    trivial = [
        {"Rule": rule.capitalize(), ACCURACY: percent(score)}
        for rule, score in trivial_scores(study.episodes.pool).items()
    ]
    return [
        *found,
        Figure("Easiest to predict", "", pictures=_tests(study, ranked, right=True)),
        Figure(
            "What trivial rules score on this pool",
            "People show insight only as far as they beat these.",
            trivial,
            follows_filters=False,
        ),
    ]


def _tests(study: Study, rows: Records, right: bool) -> list[Picture]:
    """The first few that anybody got right, or wrong."""
    task = task_named(study.settings.task)
    pictures: list[Picture] = []
    for row in rows:
        people = row["hits"] if right else row["responses"] - row["hits"]
        if people and len(pictures) < SHOWN:
            episode = study.by_id[row["episode"]]
            title = (
                f"{people:,} of {row['responses']:,} predicted {'rightly' if right else 'wrongly'}"
            )
            notes = (episode.test.question, task.describe_test(episode))
            image, outline = study.image(episode.test.image), panel_outline(episode.test)
            pictures.append(Picture(image, title, notes, outline))
    return pictures
