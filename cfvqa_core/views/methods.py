"""A methods paragraph, from a study's manifest."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from cfvqa_core.authoring.tasks import task_named
from cfvqa_core.models.vqa.cached import RESUMED_NOTE
from cfvqa_core.study.episodes import PRACTICE, Episode
from cfvqa_core.study.frozen import Manifest, Study
from cfvqa_core.study.groups import in_sentence
from cfvqa_core.study.settings import Settings
from cfvqa_core.views.wording import count_of


def methods(study: Study) -> str:
    settings = study.settings
    task = task_named(settings.task)
    groups = ", ".join(f"{in_sentence(code, study.labels)} ({code})" for code in study.labels)
    sentences = [
        f"Following Alipour et al. (2021), participants predicted {task.predicts}.",
        *_materials(study.manifest),
        *_written_truth(study.episodes.pool),
        f"The groups were {groups}.",
        *_lesson(study.manifest),
        *_procedure(settings),
        *_asked(settings),
        *_analysis(settings, task.tests_an_edit),
    ]
    return " ".join(sentences)


def how_asked(model: Mapping[str, Any]) -> Iterator[str]:
    """Sentences on the settings in a model's record that can change its answers."""
    stated = model.get("settings", {})
    if system := stated.get("system"):
        yield f"Its system prompt was \u201c{system}\u201d."
    if model.get("prompt"):
        yield f"Its prompt was \u201c{model['prompt']}\u201d."
    if request := stated.get("request"):
        yield f"Each request had the settings {json.dumps(request, ensure_ascii=False)}."
    if pixels := stated.get("max_pixels"):
        yield f"It was sent pictures of at most {pixels:,} pixels."
    if (split := model.get("split_images")) is not None:
        yield f"Splitting pictures into tiles was {'on' if split else 'off'}."
    if model.get("precision", "exact") != "exact":
        yield f"It ran at {model['precision']} precision, which can change a few answers."
    if model.get("device") not in (None, "cpu"):
        yield f"It ran on {model['device']}."
    if model.get("temperature_refused"):
        yield "The server refused a temperature of 0, so its answers may vary by chance."
    if model.get("resumed"):
        yield RESUMED_NOTE


def _materials(manifest: Manifest) -> Iterator[str]:
    model = manifest.model
    yield (
        f"The model was {model['name']} (revision {model['revision'][:16]}), on the data set "
        f"{manifest.settings.dataset}."
    )
    yield from how_asked(model)
    if segmenter := manifest.segmenter:
        yield (
            f"Objects were outlined by {segmenter['outliner']} (revision "
            f"{segmenter['outliner_revision'][:16]}), and named by {segmenter['detector']} (revision "
            f"{segmenter['detector_revision'][:16]})."
        )
    if inpainter := manifest.inpainter:
        yield f"The inpainter was {inpainter['label']} (revision {inpainter['revision'][:19]})."
    if manifest.attention:
        attention = manifest.attention.replace("human", manifest.maps_by)
        yield f"The tested regions were {manifest.settings.regions}, ranked by {attention} attention."


def _written_truth(pool: Sequence[Episode]) -> Iterator[str]:
    if detected := sum(each.detected_truth for each in pool):
        yield f"An object detector wrote the true answers of {detected} of the tests."


def _lesson(manifest: Manifest) -> Iterator[str]:
    if lesson := manifest.lesson:
        yield (
            f"The lesson had {count_of(len(lesson.cards), 'card')}, found and confirmed on separate "
            "images that were never screened for the pool."
        )
    if lesson and lesson.drills:
        yield (
            f"In training, {count_of(len(lesson.drills), 'drill')} with feedback followed it, on images "
            "that were no test, and a missed card came back up to twice. No reminder was shown "
            "afterwards."
        )
    if manifest.references.get("test_alone") is not None:
        yield (
            "The reference line is a linear observer's cross-validated score on the pool, from what "
            "the test shows."
        )


def _asked(settings: Settings) -> Iterator[str]:
    if settings.languages != ["en"]:
        yield f"The study's languages were {', '.join(settings.languages)}."
    if settings.label_examples:
        yield "Each example was captioned with what was done to it."
    if settings.understanding_check:
        yield "A check of understanding followed the instructions."
    if settings.confidence:
        yield "With each prediction, people said how sure they were, on three levels."
    if settings.questions:
        yield f"They were also asked {count_of(len(settings.questions), 'question')}."


def _procedure(settings: Settings) -> Iterator[str]:
    if settings.design == "between":
        yield "Each person was assigned at consent to one of the least filled groups."
    else:
        yield (
            "Each person met every group, in blocks in Williams order, so learning may carry "
            "over between groups."
        )
    people = count_of(settings.participants, "planned participant")
    checks = count_of(settings.attention_checks, "attention check")
    yield (
        f"Of {people}, each was to answer {PRACTICE} practice "
        f"episodes, then {settings.episodes} from an outcome-balanced pool of {settings.pool} "
        f"(seed {settings.seed}), with {checks} and no feedback."
    )
    if settings.before:
        yield (
            f"Between the practice and any explanation came a before-test of {settings.before} more "
            "episodes from that pool. The two tests' episodes were swapped between people."
        )


def _analysis(settings: Settings, by_box: bool) -> Iterator[str]:
    reasons = {
        "unfinished": "did not finish",
        "failed-check": "failed an attention check",
        "failed-understanding": "answered the check of understanding wrongly",
        "too-fast": f"had a median time under {settings.fastest_seconds:g} s",
    }
    if declared := [reasons[rule] for rule in settings.exclude]:
        yield f"People were excluded if they {', or '.join(declared)}."
    averaged = ", averaged over the tested regions that have both" if by_box else ""
    yield f"Normalized accuracy is the mean of the accuracies on the two outcomes{averaged}."
    yield (
        "Intervals are 95% t intervals, clustered by participant and by episode with a "
        "small-sample correction."
    )
    if settings.before:
        covariate = ", and contrasts take the before-test as a covariate" * (
            len(settings.groups) > 1
        )
        yield f"A gain is the after-test less the before-test{covariate}."
    if main := settings.main_contrast:
        yield (
            f"The declared contrast was {main[0]} against {main[1]}; Holm's correction covers all "
            "contrasts."
        )
