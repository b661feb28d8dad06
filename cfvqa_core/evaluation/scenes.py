"""Name a photo's scenes: of each set of rival descriptions, the one that SigLIP finds to fit best."""

import numpy as np

# A scene's name is worded in the locales. Descriptions with no name keep other photos out of it.
_RIVALS: tuple[dict[str, tuple[str, ...]], ...] = (
    {
        "snow": ("snow", "a ski slope"),
        "water": ("a beach", "the sea", "a lake or a river", "a surfer on a wave"),
        "street": ("a city street", "a road"),
        "railway": ("a railway",),
        "sky": ("the sky", "an airport"),
        "countryside": ("a grassy field", "a forest", "a zoo", "a park"),
        "sports-ground": ("a tennis court", "a baseball field", "a skate park", "a soccer field"),
        "kitchen": ("a kitchen",),
        "bathroom": ("a bathroom",),
        "living-room": ("a living room", "a bedroom"),
        "office": ("an office desk",),
        "shop": ("a shop or a market",),
        "industry": ("a factory or a warehouse", "a building site"),
        "rain": ("rain",),
        "": (
            "a meal on a table",
            "a person",
            "a group of people",
            "a pet",
            "an umbrella",
            "an object",
        ),
    },
    {
        "animals": ("an animal", "a pet", "a bird", "farm animals", "wild animals"),
        "food": ("food", "a meal on a table", "fruit or vegetables"),
        "vehicles": (
            "a car or a truck",
            "a bus",
            "a train",
            "an airplane",
            "a motorcycle",
        ),
        "sport": ("someone playing a sport", "someone skiing", "someone surfing"),
        "people": ("a person", "a group of people", "a child"),
        "text": ("a sign with text", "a document or a chart"),
        "": (
            *("a kitchen", "a bathroom", "a living room", "a bedroom", "an office desk"),
            *("a city street", "a building", "a boat", "an object"),
        ),
    },
    {
        "indoors": (
            *("a kitchen", "a bathroom", "a living room", "a bedroom", "an office desk"),
            *("a meal on a table", "something indoors"),
        ),
        "outdoors": (
            *("snow", "a beach", "a city street", "a railway", "the sky", "a grassy field"),
            *("a park", "a zoo", "a tennis court", "a baseball field", "something outdoors"),
        ),
    },
)
SCENES = tuple(name for rivals in _RIVALS for name in rivals if name)
_SUBJECTS = tuple(
    dict.fromkeys(each for rivals in _RIVALS for subjects in rivals.values() for each in subjects)
)
DESCRIPTIONS = tuple(f"a photo of {subject}." for subject in _SUBJECTS)
LEAST_FIT = 0.03  # a photo that no description fits as well as this has none of those scenes


def scenes_of(fits: np.ndarray) -> tuple[str, ...]:
    """`fits` says how well each of the DESCRIPTIONS fits the photo."""
    fit = dict(zip(_SUBJECTS, fits.tolist(), strict=True))
    winners = (
        max((fit[each], name) for name, subjects in rivals.items() for each in subjects)
        for rivals in _RIVALS
    )
    return tuple(name for best, name in winners if name and best >= LEAST_FIT)
