"""The command that trains the built-in GAN."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cfvqa_core.cli.terminal import JsonOption, note, progress_bar, report

commands = typer.Typer()


@commands.command()
def train_inpainter(
    folder: Annotated[list[Path], Argument(help="Photos to learn from.")],
    out: Annotated[Path, Option(help="Weights to write; name them as a study's inpainter.")] = Path(
        "inpainter.safetensors"
    ),
    steps: Annotated[int, Option(min=1, help="Batches of 12, in all.")] = 10_000,
    hold_out: Annotated[int, Option(min=0, help="Photos of the first folder to keep out.")] = 0,
    start: Annotated[str | None, Option(help="Weights to start from, or builtin.")] = None,
    perceptual: Annotated[float, Option(min=0, help="The perceptual loss's weight.")] = 0.3,
    adversarial: Annotated[float, Option(min=0, help="The adversarial loss's weight.")] = 0.05,
    learning_rate: Annotated[float, Option(min=0)] = 1e-3,
    json: JsonOption = False,
) -> None:
    """Train the built-in GAN. Run it again to resume."""
    from cfvqa_core.datasets.readers.folders import read_photos, split_photos
    from cfvqa_core.models.inpainting.training import Recipe, train

    paths = split_photos(folder[0], hold_out)[0] + [
        p for each in folder[1:] for p in split_photos(each)[0]
    ]
    with progress_bar() as progress:
        recipe = Recipe(perceptual, adversarial, learning_rate)
        train(read_photos(paths, note), out, steps, recipe, start, progress)
    report(
        json,
        {"weights": str(out), "steps": steps},
        f'Trained. In a study, write inpainter = "{out}".',
    )
