"""A 40-episode build with objects: `python benchmarks/building.py DATA FOLDER --baseline CHECKOUT`.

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

HERE = Path(__file__).resolve().parents[1]
SETTINGS = {
    "name": "benchmark",
    "dataset": "photos",
    "groups": ["CG-NoExp", "CG-RandObject", "CF-Object", "CF-AltImg"],
    "inpainter": "builtin",
}


@contextmanager
def peak_memory() -> Iterator[list[int]]:
    """In bytes, of the processes that this one starts. Pages that they share count once."""
    peak, stop = [0], threading.Event()

    def watch() -> None:
        while not stop.wait(3):
            with suppress(psutil.NoSuchProcess):
                family = psutil.Process().children(recursive=True)
                peak[0] = max(peak[0], sum(each.memory_full_info().pss for each in family))

    threading.Thread(target=watch, daemon=True).start()
    yield peak
    stop.set()


def timed(checkout: Path, folder: Path, *arguments: object) -> float:
    """Run in the workspace, so that only `checkout` can supply the package."""
    environment = os.environ | {"PYTHONPATH": str(checkout), "CFVQA_WORKSPACE": str(folder)}
    command, start = [*CFVQA, *map(str, arguments)], time.perf_counter()
    with peak_memory() as peak:
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
    seconds = time.perf_counter() - start
    print(f"{folder.name}, {arguments[0]}: {seconds:.0f} s, {peak[0] / 1e9:.1f} GB", flush=True)
    return seconds


def build_seconds(checkout: Path, data: Path, folder: Path, after_report: bool = False) -> float:
    folder.mkdir(parents=True)
    (folder / "study.toml").write_text(tomlkit.dumps(SETTINGS))
    timed(checkout, folder, "data", "add", "photos", data)
    if after_report:
        timed(checkout, folder, "evaluate", "photos")
    return timed(checkout, folder, "build", "study.toml")


def main() -> None:
    def absolute(path: str) -> Path:
        return Path(path).resolve()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=absolute)
    parser.add_argument("folder", type=absolute)
    parser.add_argument("--baseline", type=absolute)
    parser.add_argument("--after-report", action="store_true")
    options = parser.parse_args()
    data, folder = options.data, options.folder
    print(torch.cpu.get_capabilities()["cpu_name"])

    cold = build_seconds(HERE, data, folder / "cold")
    if options.baseline:
        baseline = build_seconds(options.baseline, data, folder / "baseline")
        print(f"cold / baseline: {cold / baseline:.2f}", flush=True)
    if options.after_report:
        warm = build_seconds(HERE, data, folder / "reported", after_report=True)
        print(f"after a report / cold: {warm / cold:.2f}")


if __name__ == "__main__":
    main()
