"""A made-up study of training: counts are its model's fault, and so are answers of "left"."""

from dataclasses import replace

from fakes import block_image, fake_study

from cfvqa_core.datasets.images import encode
from cfvqa_core.study.episodes import Episodes, Panel, image_name
from cfvqa_core.study.frozen import write_study
from cfvqa_core.study.lesson import Card, CardExample, Drill, Lesson, Rule, Tally

RULES = Rule("count-at-least", "3"), Rule("answer", "left")
# For each card, a question that it decides and one on its far side.
SIDES = (
    (("How many cups are there?", "4"), ("How many cups are there?", "1")),
    (("Where is the cup?", "left"), ("Where is the cup?", "right")),
)
LONG_REPLY = "Looking closely at the table, I can make out several things. " * 6
TEACHING = {"groups": ["EX-Training"], "before": 4, "episodes": 4, "pool": 8, "drills": 4}


def training_study(workspace, log, name="training", **given):
    """Its lesson predicts every test. One drill's reply is long and has an edit, and one is empty."""
    base = fake_study(workspace, name=name, **TEACHING | given)
    images = {each: base.image(each) for each in base.images}

    def panel(question, answer):
        number = 1000 + len(images)
        data = encode(block_image(number)[0].resize((400, 300)))
        images[image_name(data)] = data
        return Panel(image_name(data), question, answer, 0.5, f"{number}.png")

    def drill(card, right, answer="two"):
        question, truth = SIDES[card][right]
        return Drill(f"d{len(images)}", panel(question, answer), truth, right, RULES[card])

    def asking(number, episode):
        question, truth = SIDES[number // 2 % 2][episode.outcome]
        examples = {
            code: () if code[:2] == "EX" else pair for code, pair in episode.examples.items()
        }
        original, test = (
            replace(each, question=question) for each in (episode.original, episode.test)
        )
        return replace(episode, original=original, test=test, truth=truth, examples=examples)

    def card(rule, question, truth):
        return Card(rule, False, tuple(CardExample(panel(question, "two"), truth) for _ in "ab"))

    wordy = drill(0, False, LONG_REPLY)
    wordy = replace(wordy, counterfactual=panel(wordy.panel.question, "none"))
    lesson = Lesson(
        tuple(card(rule, *inside) for rule, (inside, _) in zip(RULES, SIDES, strict=True)),
        otherwise=True,
        tallies=(Tally(RULES[:1], 11, 37), Tally(RULES[1:], 5, 20), Tally((), 180, 20)),
        drills=(wordy, drill(0, True), drill(1, False, ""), drill(1, True)),
        repeats=tuple(drill(card, False) for card in (0, 1, 0, 1)),
    )
    parts = (base.episodes.practice, base.episodes.pool)
    episodes = Episodes(*(tuple(asking(*each) for each in enumerate(part)) for part in parts))
    study = write_study(base.folder, replace(base.manifest, lesson=lesson), episodes, images)
    log.set_state(study, "open")
    return study


def outcome_of(screen):
    """What following the lesson predicts, which is what happens."""
    return screen["test"]["truth"] not in ("4", "left")
