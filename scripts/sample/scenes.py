"""Lay a table from a seed, and render it with Mitsuba."""

from dataclasses import dataclass
from typing import Any

import cv2
import mitsuba as mi
import numpy as np
from things import COLOURS, KINDS, Part

mi.set_variant("scalar_rgb")
mi.set_log_level(mi.LogLevel.Error)  # every pole of a lathed mesh draws a warning
WIDTH, HEIGHT, SAMPLES, FIELD_OF_VIEW = 480, 360, 16, 32
WALLS = [
    (0.75, 0.72, 0.64),
    (0.45, 0.58, 0.62),
    (0.55, 0.62, 0.5),
    (0.78, 0.6, 0.5),
    (0.7, 0.72, 0.76),
]
WOODS = [(0.52, 0.31, 0.15), (0.27, 0.13, 0.06), (0.66, 0.5, 0.31), (0.42, 0.38, 0.33)]


@dataclass(frozen=True)
class Thing:
    kind: str
    colour: str | None
    parts: list[Part]


@dataclass(frozen=True)
class Scene:
    seed: int
    eye: np.ndarray
    things: list[Thing]


TARGET = np.array([0, 0.42, 0])


def lay_table(seed: int) -> Scene:
    """Three or four kinds of thing, each wholly in view and none hiding another."""
    rng = np.random.default_rng(seed)
    rise = rng.uniform(0.42, 0.62)
    eye = TARGET + 9.6 * np.array([rng.uniform(-0.12, 0.12), np.sin(rise), np.cos(rise)])
    singles = [name for name, kind in KINDS.items() if kind.coloured]
    many = [name for name in KINDS if name not in singles]
    names = [str(name) for name in rng.choice(singles, 2, replace=False)]
    for name in rng.choice(many, rng.integers(1, 3), replace=False):
        names += [str(name)] * rng.integers(1, KINDS[name].most + 1)
    things: list[Thing] = []
    frames: list[np.ndarray] = []
    discs: list[tuple[np.ndarray, float]] = []
    for name in names:
        colour = str(rng.choice(list(COLOURS)))
        parts = KINDS[name].make(COLOURS[colour], rng)
        outline = np.concatenate([part.points[::3, ::3].reshape(-1, 3) for part in parts])
        radius = float(np.hypot(outline[:, 0], outline[:, 2]).max()) * 0.85
        for _ in range(150):
            turn, scale = rng.uniform(-0.6, 0.6), rng.uniform(0.92, 1.1)
            cos, sin = np.cos(turn) * scale, np.sin(turn) * scale
            rotation = np.array([[cos, 0, -sin], [0, scale, 0], [sin, 0, cos]])
            place = np.array([rng.uniform(-2.3, 2.3), 0, rng.uniform(-1.5, 2.0)])
            frame = _frame(outline @ rotation + place, eye)
            clear = all(np.linalg.norm(place - p) > (radius + r) * 0.9 for p, r in discs)
            if (
                clear
                and np.abs(frame).max() < 0.96
                and all(_hides(frame, f) < 0.12 for f in frames)
            ):
                moved = [Part(p.points @ rotation + place, p.colour, p.roughness) for p in parts]
                things.append(Thing(name, colour if KINDS[name].coloured else None, moved))
                frames.append(frame)
                discs.append((place, radius))
                break
    return Scene(seed, eye, things)


def _frame(points: np.ndarray, eye: np.ndarray) -> np.ndarray:
    """The corners [2, 2] of the points' box on screen, which runs from -1 to 1."""
    forward = (TARGET - eye) / np.linalg.norm(TARGET - eye)
    right = np.cross(forward, (0, 1, 0))
    right /= np.linalg.norm(right)
    axes = np.stack([right, np.cross(right, forward) * WIDTH / HEIGHT], 1)
    depth = ((points - eye) @ forward)[:, None] * np.tan(np.radians(FIELD_OF_VIEW / 2))
    screen = (points - eye) @ axes / depth
    return np.stack([screen.min(0), screen.max(0)])


def _hides(first: np.ndarray, second: np.ndarray) -> float:
    shared = np.maximum(np.minimum(first[1], second[1]) - np.maximum(first[0], second[0]), 0).prod()
    return float(shared / min(np.ptp(first, axis=0).prod(), np.ptp(second, axis=0).prod()))


def render(scene: Scene) -> np.ndarray:
    """uint8 RGB [HEIGHT, WIDTH, 3]."""
    rng = np.random.default_rng([scene.seed, 1])
    place, look = mi.ScalarTransform4f(), mi.ScalarTransform4f().look_at
    lamp = [float(rng.choice([-1, 1]) * rng.uniform(4, 8)), 9, float(rng.uniform(3, 7))]
    shapes: dict[str, Any] = {
        "sky": {"type": "constant", "radiance": _rgb((0.5, 0.52, 0.56))},
        "lamp": {
            "type": "rectangle",
            "to_world": look(lamp, [0, 0, 0], [0, 1, 0]).scale(2),
            "emitter": {
                "type": "area",
                "radiance": _rgb(np.array([1, 0.94, 0.84]) * np.dot(lamp, lamp) * 0.13),
            },
        },
        "table": {
            "type": "rectangle",
            "to_world": place.translate([0, 0, 0.9]).rotate([1, 0, 0], -90).scale([5, 3.2, 1]),
            "bsdf": {"type": "diffuse", "reflectance": _texture(_table_top(rng))},
        },
        "wall": {
            "type": "rectangle",
            "to_world": place.translate([0, 1.5, -2.3]).scale([6, 2, 1]),
            "bsdf": {"type": "diffuse", "reflectance": _texture(_wall(rng))},
        },
    }
    for number, part in enumerate(part for thing in scene.things for part in thing.parts):
        paint = {"type": "mesh_attribute", "name": "vertex_color"}
        surface = {"type": "principled", "roughness": part.roughness**0.5, "base_color": paint}
        if part.points.size < 1500:  # too small for a highlight to show
            surface = {"type": "diffuse", "reflectance": paint}
        shapes[f"part{number}"] = _mesh(part, surface)
    light = _expose(scene, shapes, {"type": "path", "max_depth": 3}, SAMPLES, "tent")
    # A lone bright pixel is a rare light path, not a highlight.
    light = np.minimum(light, cv2.medianBlur(light, 3) * 1.25 + 0.02)
    toned = light * 1.25 / (1 + 0.35 * light.max(2, keepdims=True))
    pixels = np.asarray(np.clip(toned, 0, 1) ** (1 / 2.2) * 255 + 0.5, dtype=np.uint8)
    return cv2.fastNlMeansDenoising(pixels, h=4, templateWindowSize=5, searchWindowSize=11)


def visible_things(scene: Scene) -> np.ndarray:
    """For each pixel of a small picture, the index of the thing that the camera sees, or -1."""
    shapes = {
        f"part{index}-{number}": _mesh(part, {"type": "diffuse", "reflectance": (index + 1) / 50})
        for index, thing in enumerate(scene.things)
        for number, part in enumerate(thing.parts)
    }
    layers = _expose(scene, shapes, {"type": "aov", "aovs": "a:albedo"}, 1, "box", shrink=5)
    return np.rint(layers[..., -1] * 50).astype(int) - 1


def _expose(
    scene: Scene,
    shapes: dict[str, Any],
    integrator: dict[str, Any],
    samples: int,
    kernel: str,
    shrink: int = 1,
) -> np.ndarray:
    sensor = {
        "type": "perspective",
        "fov": FIELD_OF_VIEW,
        "to_world": mi.ScalarTransform4f().look_at(scene.eye.tolist(), TARGET.tolist(), [0, 1, 0]),
        "film": {
            "type": "hdrfilm",
            "width": WIDTH // shrink,
            "height": HEIGHT // shrink,
            "rfilter": {"type": kernel},
        },
        "sampler": {"type": "multijitter", "sample_count": samples},
    }
    world = {"type": "scene", "integrator": integrator, "sensor": sensor} | shapes
    return np.array(mi.render(mi.load_dict(world, optimize=False), seed=scene.seed))


def _mesh(part: Part, surface: dict[str, Any]) -> Any:
    rows, columns = part.points.shape[:2]
    grid = np.arange(rows * columns).reshape(rows, columns)
    if np.allclose(part.points[:, 0], part.points[:, -1], atol=1e-4):
        grid[:, -1] = grid[:, 0]  # share the seam's points, so that it is shaded smoothly
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    faces = np.stack([a, b, c, a, c, d], -1).reshape(-1, 3)
    properties = mi.Properties()
    properties["bsdf"] = mi.load_dict({"type": "twosided", "surface": surface})
    mesh = mi.Mesh("part", rows * columns, len(faces), properties, has_vertex_normals=True)
    colours = np.broadcast_to(part.colour, part.points.shape)
    mesh.add_attribute("vertex_color", 3, colours.ravel().tolist())
    buffers = mi.traverse(mesh)
    buffers["vertex_positions"] = part.points.ravel().astype(np.float32)
    buffers["faces"] = faces.ravel().astype(np.uint32)
    buffers.update()
    return mesh


def _noise(rng: np.random.Generator, rows: int, columns: int) -> np.ndarray:
    cells = rng.normal(size=(rows, columns)).astype(np.float32)
    return cv2.resize(cells, (1024, 640), interpolation=cv2.INTER_CUBIC)


def _table_top(rng: np.random.Generator) -> np.ndarray:
    """Planks, marble or a checked cloth."""
    y, x = np.mgrid[:640, :1024]
    style = rng.random()
    if style < 0.6:
        plank = y // 92
        grain = (
            np.sin(y * 0.5 + _noise(rng, 14, 5) * 5 + plank * 9) * 0.06
            + _noise(rng, 300, 12) * 0.06
        )
        shade = (1 + grain + rng.normal(0, 0.07, 8)[plank]) * np.where(y % 92 < 2, 0.5, 1)
        return shade[..., None] * WOODS[rng.integers(len(WOODS))]
    if style < 0.8:
        flow = (
            (x + y) * 0.012
            + _noise(rng, 5, 8)
            + _noise(rng, 20, 30) * 0.25
            + _noise(rng, 70, 110) * 0.06
        )
        return (1 - 0.35 * np.exp(-np.abs(np.sin(flow)) * 7))[..., None] * (0.72, 0.71, 0.69)
    dye = np.array([(0.55, 0.68, 0.82), (0.85, 0.62, 0.58), (0.66, 0.76, 0.6)][rng.integers(3)])
    return 0.76 * dye ** ((x // 40 % 2 + y // 40 % 2) * 0.8)[..., None]


def _wall(rng: np.random.Generator) -> np.ndarray:
    """Paint, or tiles."""
    y, x = np.mgrid[:640, :1024]
    joints = ((y % 72 < 4) | ((x + y // 72 * 40) % 80 < 2)) * (rng.random() < 0.5)
    return np.where(joints[..., None], 0.85, WALLS[rng.integers(len(WALLS))])


def _texture(colours: np.ndarray) -> dict[str, Any]:
    return {
        "type": "bitmap",
        "bitmap": mi.Bitmap(np.clip(colours, 0, 1).astype(np.float32)),
        "raw": True,
    }


def _rgb(colour: Any) -> dict[str, Any]:
    return {"type": "rgb", "value": [float(channel) for channel in colour]}
