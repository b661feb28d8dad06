"""The episodes that people found easiest and hardest."""

from cfvqa_core.analysis.accuracy import episodes_by_ease
from cfvqa_core.analysis.database import Records
from cfvqa_core.analysis.exclusions import Rules
from cfvqa_core.analysis.live import LiveResults
from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.authoring.trivial_rules import trivial_scores
from cfvqa_core.reporting.figures.figure import ACCURACY, Figure, Picture
from cfvqa_core.reporting.wording import percent
from cfvqa_core.study.frozen import Study


def figures(live: LiveResults, rules: Rules) -> list[Figure]:
    study, ranked = live.study, episodes_by_ease(live, rules)
    shown = min(4, len(ranked) // 2)
    trivial = [
        {"Rule": rule.capitalize(), ACCURACY: percent(score)}
        for rule, score in trivial_scores(study.episodes.pool).items()
    ]
    return [
        Figure("Easiest to predict", "", pictures=_tests(study, ranked[:shown])),
        Figure("Hardest to predict", "", pictures=_tests(study, ranked[::-1][:shown])),
        Figure(
            "What trivial rules score on this pool",
            "People show insight only as far as they beat these.",
            trivial,
        ),
    ]


def _tests(study: Study, rows: Records) -> list[Picture]:
    task, pictures = task_named(study.settings.task), []
    for row in rows:
        episode = study.by_id[row["episode"]]
        title = f"{row['accuracy']:.0%} of {row['responses']:,} predicted it"
        notes = (episode.test.question, task.describe_test(episode))
        pictures.append(
            Picture(study.image_path(episode.test.image), title, notes, episode.test.box)
        )
    return pictures
