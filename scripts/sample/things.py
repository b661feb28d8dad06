"""The things on the sample's tables, as meshes. One unit is 10 cm; y points up."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import PchipInterpolator

Colour = tuple[float, float, float]
Outline = list[tuple[float, float]]
STEM: Colour = (0.09, 0.05, 0.02)
LEAF: Colour = (0.06, 0.25, 0.03)


@dataclass(frozen=True)
class Part:
    """A grid of points [rows, columns, 3], with one colour or one for each point."""

    points: np.ndarray
    colour: Colour | np.ndarray
    roughness: float = 0.15


def lathe(outline: Outline) -> np.ndarray:
    """Turn an outline of (radius, height) about the vertical axis."""
    curve = PchipInterpolator(range(len(outline)), outline)(np.linspace(0, len(outline) - 1, 64))
    turn = np.linspace(0, 2 * np.pi, 49)
    radius, height = curve[:, :1], curve[:, 1:]
    return np.dstack([radius * np.cos(turn), height + 0 * turn, radius * np.sin(turn)])


def tube(
    path: np.ndarray, radii: np.ndarray | float, across: Colour, sides: int = 20
) -> np.ndarray:
    """Sweep a circle along a path [n, 3] that lies in the plane normal to `across`."""
    tangent = np.gradient(path, axis=0)
    normal = np.cross(tangent / np.linalg.norm(tangent, axis=1, keepdims=True), across)
    turn = np.linspace(0, 2 * np.pi, sides + 1)[None, :, None]
    ring = normal[:, None] * np.cos(turn) - np.array(across) * np.sin(turn)
    return path[:, None] + ring * np.reshape(radii, (-1, 1, 1))


def stick(start: Colour, end: Colour, radius: float) -> np.ndarray:
    side = np.cross(np.subtract(end, start), (0.3, 0.5, 0.8))
    radii = np.array([0.01, 1, 1, 1, 1, 0.01]) * radius
    path = np.array(start) + np.outer([0, 0.04, 0.3, 0.7, 0.96, 1], np.subtract(end, start))
    return tube(path, radii, tuple(side / np.linalg.norm(side)), 8)


def sphere(radius: float) -> np.ndarray:
    angles = np.linspace(0, np.pi, 24)
    return lathe([(radius * np.sin(a), radius * (1 - np.cos(a))) for a in angles])


def blend(first: Colour, second: Colour, share: np.ndarray) -> np.ndarray:
    share = np.clip(share, 0, 1)[..., None]
    return np.array(first) * (1 - share) + np.array(second) * share


def apple(colour: Colour, rng: np.random.Generator) -> list[Part]:
    outline = [
        (0, 0.05),
        (0.15, 0),
        (0.3, 0.12),
        (0.41, 0.38),
        (0.39, 0.6),
        (0.22, 0.74),
        (0, 0.63),
    ]
    body = lathe(outline)
    streaks = rng.random(49)[None] * 0.12 + (body[..., 0] + body[..., 1] - 0.75) * 0.7
    return [
        Part(body, blend((0.5, 0.015, 0.015), (0.65, 0.4, 0.05), streaks)),
        Part(stick((0, 0.6, 0), (0.06, 0.9, 0.02), 0.018), STEM, 0.5),
    ]


def orange(colour: Colour, rng: np.random.Generator) -> list[Part]:
    peel = sphere(0.38) * (1, 0.93, 1)
    peel[2:-2, 1:-1] += rng.normal(0, 0.0012, peel[2:-2, 1:-1].shape)
    return [
        Part(peel, (0.9, 0.24, 0.005), 0.25),
        Part(stick((0, 0.68, 0), (0, 0.725, 0), 0.035), LEAF, 0.5),
    ]


def pear(colour: Colour, rng: np.random.Generator) -> list[Part]:
    outline = [(0, 0), (0.22, 0.04), (0.36, 0.28), (0.28, 0.55), (0.17, 0.78), (0.11, 0.95), (0, 1)]
    body = lathe(outline)
    blush = body[..., 0] * 1.5 + rng.random(body.shape[:2]) * 0.3
    return [
        Part(body, blend((0.36, 0.46, 0.04), (0.58, 0.4, 0.05), blush), 0.3),
        Part(stick((0, 0.95, 0), (0.08, 1.22, 0), 0.018), STEM, 0.5),
    ]


def banana(colour: Colour, rng: np.random.Generator) -> list[Part]:
    along = np.linspace(0, 1, 60)
    angle = (along - 0.5) * 1.9
    path = np.stack([np.sin(angle), 0.17 + 0 * angle, np.cos(angle) - 0.8], 1)
    radii = PchipInterpolator(
        [0, 0.01, 0.12, 0.45, 0.78, 0.88, 0.99, 1],
        [0.002, 0.04, 0.14, 0.175, 0.14, 0.05, 0.05, 0.002],
    )(along)
    tips = (np.abs(along - 0.485) - 0.44)[:, None] * 30 + (rng.random((60, 8)) > 0.97) * 0.5
    return [Part(tube(path, radii, (0, 1, 0), 7), blend((0.85, 0.6, 0.04), STEM, tips), 0.35)]


def donut(colour: Colour, rng: np.random.Generator) -> list[Part]:
    turn = np.linspace(0, 2 * np.pi, 80)
    body = tube(
        np.stack([0.33 * np.cos(turn), 0.18 + 0 * turn, 0.33 * np.sin(turn)], 1),
        0.19,
        (0, 1, 0),
        40,
    )
    icing = [(0.85, 0.25, 0.4), (0.09, 0.03, 0.012)][rng.integers(2)]
    iced = (body[..., 1] - 0.25 + 0.025 * np.sin(turn * 7)[:, None]) * 60
    parts = [Part(body, blend((0.66, 0.36, 0.11), icing, iced), 0.25)]
    for angle, offset in zip(rng.uniform(0, 6.28, 30), rng.uniform(-0.11, 0.11, 30), strict=True):
        radius, height = 0.33 + offset, 0.185 + (0.19**2 - offset**2) ** 0.5
        x, z, (dx, dz) = radius * np.cos(angle), radius * np.sin(angle), rng.normal(0, 0.04, 2)
        sugar = [(0.9, 0.9, 0.9), (0.9, 0.7, 0.05), (0.1, 0.5, 0.8)][rng.integers(3)]
        parts.append(Part(stick((x, height, z), (x + dx, height, z + dz), 0.012), sugar))
    return parts


def carrot(colour: Colour, rng: np.random.Generator) -> list[Part]:
    along = np.linspace(0, 1, 50)
    radii = np.interp(along, [0, 0.02, 0.08, 0.6, 0.97, 1], [0.01, 0.11, 0.15, 0.11, 0.035, 0.003])
    radii *= rng.normal(1, 0.03, 50)
    path = np.stack([along * 1.4 - 0.5, 0.15 - along * 0.11, 0.05 * np.sin(along * 4)], 1)
    tops = [(-1.0, rng.uniform(0.05, 0.3), side) for side in np.linspace(-0.2, 0.2, 7)]
    return [Part(tube(path, radii, (0, 1, 0)), (0.85, 0.17, 0.01), 0.45)] + [
        Part(stick((-0.48, 0.15, 0), top, 0.022), LEAF, 0.5) for top in tops
    ]


def cup(colour: Colour, rng: np.random.Generator) -> list[Part]:
    wall = [(0, 0), (0.33, 0), (0.4, 0.1), (0.43, 0.85), (0.41, 0.88), (0.385, 0.85), (0.37, 0.5)]
    turn = np.linspace(-1.75, 1.75, 24)
    handle = np.stack([0.45 + 0.26 * np.cos(turn), 0.46 + 0.25 * np.sin(turn), 0 * turn], 1)
    return [
        Part(lathe(wall), colour, 0.08),
        Part(tube(handle, 0.05, (0, 0, 1)), colour, 0.08),
        Part(lathe([(0.385, 0.72), (0, 0.72)]), (0.07, 0.025, 0.008), 0.05),
    ]


def bowl(colour: Colour, rng: np.random.Generator) -> list[Part]:
    outside = [(0, 0), (0.32, 0), (0.34, 0.06), (0.62, 0.25), (0.78, 0.58), (0.76, 0.61)]
    return [
        Part(lathe([*outside, (0.73, 0.57), (0.57, 0.27), (0.3, 0.11), (0, 0.08)]), colour, 0.1)
    ]


def bottle(colour: Colour, rng: np.random.Generator) -> list[Part]:
    outline = [(0, 0), (0.27, 0), (0.3, 0.06), (0.3, 0.95), (0.24, 1.13), (0.11, 1.35), (0.1, 1.75)]
    cap = [(0.115, 1.66), (0.115, 1.78), (0.1, 1.8), (0, 1.8)]
    return [
        Part(lathe(outline), colour, 0.05),
        Part(lathe([(0.305, 0.42), (0.305, 0.7)]), (0.8, 0.76, 0.62), 0.5),
        Part(lathe(cap), (0.55, 0.55, 0.55)),
    ]


def vase(colour: Colour, rng: np.random.Generator) -> list[Part]:
    outline = [(0, 0), (0.2, 0), (0.37, 0.3), (0.3, 0.62), (0.14, 0.88), (0.21, 1.08), (0.1, 0.9)]
    parts = [Part(lathe(outline), colour, 0.08)]
    for x, y in ((-0.3, 1.55), (0.02, 1.75), (0.32, 1.5)):
        parts.append(Part(stick((0, 0.8, 0), (x, y, 0.05), 0.014), LEAF, 0.5))
        parts.append(Part(sphere(0.055)[::4, ::4] + (x, y - 0.05, 0.07), (0.9, 0.55, 0.02), 0.5))
        for angle in np.linspace(0, 2 * np.pi, 12, endpoint=False):
            tip = (x + 0.18 * np.cos(angle), y + 0.17 * np.sin(angle), 0.07 - 0.07 * np.sin(angle))
            parts.append(Part(stick((x, y, 0.05), tip, 0.028), (0.9, 0.9, 0.86), 0.5))
    return parts


def candle(colour: Colour, rng: np.random.Generator) -> list[Part]:
    wax = [(0.25, 0), (0.25, 0.5), (0.25, 0.93), (0.22, 0.96), (0.12, 0.91), (0, 0.9)]
    flame = [(0, 0.98), (0.055, 1.05), (0.04, 1.16), (0, 1.3)]
    return [
        Part(lathe(wax), colour, 0.4),
        Part(stick((0, 0.88, 0), (0, 1.02, 0), 0.012), (0.01, 0.01, 0.01)),
        Part(lathe(flame), (1.0, 0.72, 0.15), 0.6),
    ]


def ball(colour: Colour, rng: np.random.Generator) -> list[Part]:
    return [Part(sphere(0.42), colour, 0.12)]


@dataclass(frozen=True)
class Kind:
    """Fruit and the like come in numbers; the other things come alone, in a named colour."""

    make: Callable[[Colour, np.random.Generator], list[Part]]
    most: int = 1
    coloured: bool = False


KINDS = {
    "apple": Kind(apple, most=5),
    "orange": Kind(orange, most=5),
    "pear": Kind(pear, most=4),
    "banana": Kind(banana, most=3),
    "donut": Kind(donut, most=4),
    "carrot": Kind(carrot, most=3),
    "cup": Kind(cup, coloured=True),
    "bowl": Kind(bowl, coloured=True),
    "bottle": Kind(bottle, coloured=True),
    "vase": Kind(vase, coloured=True),
    "candle": Kind(candle, coloured=True),
    "ball": Kind(ball, coloured=True),
}
COLOURS: dict[str, Colour] = {
    "red": (0.6, 0.015, 0.015),
    "blue": (0.02, 0.12, 0.6),
    "green": (0.02, 0.33, 0.05),
    "yellow": (0.85, 0.68, 0.02),
    "purple": (0.2, 0.03, 0.42),
    "black": (0.012, 0.012, 0.014),
}
