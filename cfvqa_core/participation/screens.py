"""What a participant's browser is sent. Nothing here names a group or tells an outcome."""

from typing import Any

from cfvqa_core.participation.log.plans import Turn
from cfvqa_core.study.episodes import Episode, Panel
from cfvqa_core.study.frozen import Study
from cfvqa_core.study.groups import GROUPS

Screen = dict[str, Any]

_NOTICES = {
    "unknown": (
        "We can't find this study",
        "Check that you have the whole link, or ask whoever sent it.",
    ),
    "draft": ("This study hasn't opened yet", "Keep the link and try again later."),
    "closed": ("This study has closed", "Thank you for your interest. It takes no more answers."),
    "full": (
        "This study is full",
        "Thank you for your interest. A place may come free, so do try later.",
    ),
    "no-id": (
        "This link is incomplete",
        "It should carry your participant id. Open the study from the site where you signed up. "
        "If you did, tell the organiser that the link's id was not filled in.",
    ),
    "not-accepted": (
        "Accept the task first",
        "This is a preview. Accept the task, then open the link again.",
    ),
    "declined": ("That's fine", "Nothing about you has been stored. You can close this page."),
    "withdrawn": ("You have withdrawn", "Your answers have been erased. You can close this page."),
}
_EDITED = "Two copies of the picture follow, each with a part removed, and the AI's answer to each."
_EXAMPLES: dict[str, str] = {
    "none": "",
    "random_images": "Two other pictures follow, with their own questions and the AI's answers.",
    "alternatives": "Two other pictures follow, with the AI's answer to the same question.",
    "boxes": _EDITED,
    "other_edits": _EDITED,
}
_ASK = {
    "correctness": {
        "prompt": "Will the AI answer the test correctly?",
        "yes": "Yes, correct",
        "no": "No, wrong",
        "how": "Last comes a new picture and its true answer. Predict whether the AI answers correctly.",
    },
    "answer-change": {
        "prompt": "Will the AI's answer change?",
        "yes": "Yes, it changes",
        "no": "No, it stays",
        "how": "Last comes the picture with a part removed. Predict whether the AI's answer changes.",
    },
}


def notice(reason: str) -> Screen:
    title, text = _NOTICES[reason]
    return {"stage": "notice", "reason": reason, "title": title, "text": text}


def consent(study: Study) -> Screen:
    episodes = study.settings.episodes
    minutes = round(1 + episodes / 5)
    return {
        "stage": "consent",
        "text": study.settings.consent,
        "episodes": episodes,
        "minutes": minutes,
    }


def step(study: Study, plan: list[Turn], turn: int, images: str) -> Screen:
    """One episode. `images` is the address under which the study's images are served."""
    now = plan[turn]
    episode, ask = study.by_id[now.episode], _ASK[study.settings.task]

    def picture(panel: Panel) -> Screen:
        box = panel.box if study.settings.outline else None
        return {"image": f"{images}/{panel.image}", "question": panel.question, "box": box}

    def answered(panel: Panel) -> Screen:
        return picture(panel) | {"answer": panel.answer, "confidence": panel.confidence}

    alike = [each for each in plan if (each.kind == "practice") == (now.kind == "practice")]
    screen = {
        "stage": "step",
        "turn": turn,
        "practice": now.kind == "practice",
        "number": turn + 1 if now.kind == "practice" else turn + 1 - (len(plan) - len(alike)),
        "total": len(alike),
        "ask": ask,
        "check": now.expected or None,
        "original": answered(episode.original),
        "examples": [answered(panel) for panel in episode.examples[now.group]],
        "test": picture(episode.test) | {"truth": episode.truth},
        "preload": [
            f"{images}/{p.image}" for each in plan[turn + 1 : turn + 2] for p in _shown(study, each)
        ],
    }
    if turn == 0 or plan[turn - 1].group != now.group:
        blocks = list(dict.fromkeys(each.group for each in plan))
        sample = study.by_id[plan[0].episode]
        screen["introduction"] = {
            "part": blocks.index(now.group) + 1,
            "parts": len(blocks),
            "about_examples": _EXAMPLES[GROUPS[now.group].examples],
            "original": answered(sample.original),
            "examples": [answered(panel) for panel in sample.examples[now.group]],
            "test": picture(sample.test) | {"truth": sample.truth},
        }
    return screen


def feedback(episode: Episode, guess: bool) -> Screen:
    """For a practice episode that has been answered."""
    test = episode.test
    return {"right": guess == episode.outcome, "answer": test.answer, "confidence": test.confidence}


def _shown(study: Study, step: Turn) -> list[Panel]:
    episode = study.by_id[step.episode]
    return [episode.original, *episode.examples[step.group], episode.test]
