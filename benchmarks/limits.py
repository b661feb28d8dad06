"""Inputs at the stated limits, under a 4 GB cap on address space: `python benchmarks/limits.py [CASE]...`.

Each case is written to a temporary folder and given to `cfvqa data add`. Linux only.
"""

import base64
import io
import json
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

import pyarrow.parquet
from PIL import Image

CAP = 4 * 10**9
TABLE_BYTES = 499_000_000
HEADER = "image,question,answer,notes\n"


def fill(path: Path, start: str, row: Callable[[int], str], end: str = "") -> None:
    for number in range(20):
        Image.new("RGB", (40, 40), (number, 0, 0)).save(path.with_name(f"{number}.png"))
    with path.open("w", encoding="utf-8") as file:
        written = file.write(start)
        for number in count():
            written += file.write(row(number))
            if written > TABLE_BYTES:
                break
        file.write(end)


def rows_of(length: int) -> Callable[[Path], None]:
    """Each with a long question and a note of its own. At 500 bytes there are just under a million."""
    question, note = "What is in the " + "very " * 52 + "big box", "x" * (length - 310)

    def row(n: int) -> str:
        return f"{n % 20}.png,{question} {n:07}?,thing {n % 999},{note}{n:07}\n"

    return lambda folder: fill(folder / "t.csv", HEADER, row)


def short_rows(folder: Path) -> None:
    fill(folder / "t.csv", HEADER, lambda n: "1.png,What color is the cup?,red,\n" * 1000)


def embedded(folder: Path) -> None:
    """One JSON list on one line. Bytes after a JPEG's end make each photo a different file."""
    photo = io.BytesIO()
    Image.effect_noise((640, 480), 80).save(photo, "JPEG", quality=90)

    def row(n: int) -> str:
        image = base64.b64encode(photo.getvalue() + n.to_bytes(4)).decode()
        return json.dumps({"image": image, "question": "How many?", "answer": n}) + ","

    fill(folder / "t.json", "[", row, "]")


def parquet(folder: Path) -> None:
    """One row group of just under a gigabyte. Each photo is tiny, with a megabyte after its end."""
    photo = io.BytesIO()
    Image.new("RGB", (40, 40)).save(photo, "JPEG")
    images = [{"bytes": photo.getvalue() + os.urandom(10**6), "path": None} for _ in range(950)]
    columns = {"image": images, "question": ["How many?"] * 950, "answer": range(950)}
    pyarrow.parquet.write_table(pyarrow.table(columns), folder / "t.parquet")


def image(mode: str, size: tuple[int, int], name: str) -> Callable[[Path], None]:
    """Turned by its EXIF, and given as both the image and its attention map."""

    def write(folder: Path) -> None:
        exif = Image.Exif()
        exif[0x0112] = 6
        Image.new(mode, size, 100).save(folder / name, exif=exif, compress_level=1)
        (folder / "t.csv").write_text(f"image,question,answer,attention\n{name},Why?,no,{name}\n")

    return write


CASES = {
    "million-rows": rows_of(500),
    "wide-rows": rows_of(5000),
    "short-rows": short_rows,
    "embedded": embedded,
    "parquet": parquet,
    "rgba": image("RGBA", (12_000, 10_000), "a.png"),
    "float": image("F", (12_000, 10_000), "a.tif"),
    "strip": image("RGB", (32, 70_000), "a.png"),
}


def measure(folder: Path) -> str:
    command = [sys.executable, "-m", "cfvqa_core", "data", "add", "big", folder / "in"]
    with (folder / "said.txt").open("w+") as said:
        process = subprocess.Popen(
            [*command, "--workspace", folder],
            stdout=said,
            stderr=said,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        )
        _, _, used = os.wait4(process.pid, 0)
        said.seek(0)
        outcome = [line.strip() for line in said if line.startswith("Added") or "Error" in line]
    return (
        f"{used.ru_utime + used.ru_stime:.0f} s of CPU, {used.ru_maxrss / 1000:,.0f} MB: {outcome}"
    )


if __name__ == "__main__":
    for case in sys.argv[1:] or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "in").mkdir()
            # In a process of its own, since a child's peak memory starts from its parent's.
            writer = multiprocessing.Process(target=CASES[case], args=(Path(scratch, "in"),))
            writer.start()
            writer.join()
            print(f"{case}: {measure(Path(scratch))}", flush=True)
