"""Cold builds, against another version's: `python benchmarks/building.py DATA FOLDER --baseline CHECKOUT`.

DATA is a VQA v2 folder, FOLDER a new folder for the workspaces, and CHECKOUT a copy of this
repository at the commit to compare with. Nothing else should be running.
"""

import argparse
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import tomlkit
import torch
from running import CFVQA

from cfvqa_core.api.builds import run_build
from cfvqa_core.api.data import add_dataset
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.models.devices import best_device, fast_dtype
from cfvqa_core.models.workers import start_workers
from cfvqa_core.study.settings import parse_settings

HERE = Path(__file__).resolve().parents[1]
GROUPS = ["CG-NoExp", "CG-RandIQ", "CF-AIAtt", "CF-Grad", "CF-AltImg"]
SETTINGS = {"name": "benchmark", "dataset": "photos", "groups": GROUPS, "inpainter": "builtin"}
WITH_OBJECTS = SETTINGS | {"groups": ["CG-NoExp", "CG-RandObject", "CF-Object", "CF-AltImg"]}


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """In bytes, of the processes that this one starts. Pages that they share count once."""
    peak, stop = [0], threading.Event()

    def watch() -> None:
        while not stop.wait(2):
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    stop.set()


def command_seconds(checkout: Path, folder: Path, *arguments: object) -> float:
    """Run in the workspace, so that only `checkout` can supply the package."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "CFVQA_WORKSPACE": str(folder)}
    start = time.perf_counter()
    command = [*CFVQA, *map(str, arguments)]
    subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def cold_build(checkout: Path, data: Path, folder: Path, settings: dict[str, object]) -> float:
    folder.mkdir(parents=True)
    (folder / "study.toml").write_text(tomlkit.dumps(settings))
    command_seconds(checkout, folder, "data", "add", "photos", data)
    with peak_memory() as peak:
        seconds = command_seconds(checkout, folder, "build", "study.toml")
    print(f"{folder.name}: {seconds / 60:.1f} min, {peak[0] / 1e9:.1f} GB", flush=True)
    return seconds


class FirstEpisode(Exception):
    """Ends a build as soon as it has an episode to show."""


def seconds_to_first_episode(data: Path, folder: Path) -> float:
    def stop(*_: object) -> None:
        raise FirstEpisode

    workspace = Workspace(folder)
    add_dataset(workspace, "photos", data)
    start = time.perf_counter()
    with start_workers() as workers, suppress(FirstEpisode):
        run_build(workspace, parse_settings(SETTINGS), workers, on_episode=stop)
    return time.perf_counter() - start


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    measures = ["exact", "fast", "objects"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=absolute)
    parser.add_argument("folder", type=absolute)
    parser.add_argument("--baseline", type=absolute)
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    data, folder = options.data, options.folder
    print(
        f"{torch.cpu.get_capabilities()['cpu_name']}; fast is {fast_dtype(best_device()) or 'exact here'}"
    )

    builds = {}
    if "exact" in options.only:
        builds["exact"] = cold_build(HERE, data, folder / "exact", SETTINGS)
        again = command_seconds(HERE, folder / "exact", "build", "study.toml")
        print(f"the same build again / cold: {again / builds['exact']:.3f} ({again:.1f} s)")
        first = seconds_to_first_episode(data, folder / "first-episode")
        print(f"time to the first episode / cold: {first / builds['exact']:.2f} ({first:.0f} s)")
    if "fast" in options.only and fast_dtype(best_device()):
        builds["fast"] = cold_build(HERE, data, folder / "fast", SETTINGS | {"precision": "fast"})
    if builds and options.baseline:
        baseline = cold_build(options.baseline, data, folder / "baseline", SETTINGS)
        for precision, seconds in builds.items():
            print(f"{precision} / baseline: {seconds / baseline:.2f}")
    if "objects" in options.only:
        cold_build(HERE, data, folder / "objects", WITH_OBJECTS)


if __name__ == "__main__":
    main()
