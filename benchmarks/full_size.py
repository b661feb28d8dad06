"""Start-up, and data the size of VQA v2 val: `python benchmarks/full_size.py QUESTIONS.csv.gz`.

The file has VQA v1's validation questions, in the columns image_id, question and
most_frequent_answer. They are repeated to make annotation files of the official size and shape.
"""

import argparse
import csv
import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import psutil
from PIL import Image
from running import CFVQA, server
from viewers import open_socket, run_page

from cfvqa_core.base.files import new_folder
from cfvqa_core.base.workspace import Workspace
from cfvqa_core.counterfactuals.question_index import QuestionIndex
from cfvqa_core.counterfactuals.retrieval import Retriever
from cfvqa_core.datasets.dataset import open_dataset
from cfvqa_core.datasets.storing import Entry, write_dataset
from cfvqa_core.models.workers import Workers, start_workers

QUESTIONS = 214_354
READ = """
import pathlib, sys, time
from cfvqa_core.datasets.readers.vqa_v2 import question_files, read_annotations
start = time.perf_counter()
files = list(pathlib.Path(sys.argv[1]).iterdir())
count = len(list(read_annotations(question_files(files), files)))
peak = int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
print(f"{count:,} questions read in {time.perf_counter() - start:.1f} s and {peak / 1000:.0f} MB")
"""


def start_up(workspace: Workspace) -> None:
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([*CFVQA, "--help"], capture_output=True, check=True)
        times.append(time.perf_counter() - start)
    start = time.perf_counter()
    with server(workspace, "demo") as (url, _), open_socket(url) as socket:
        run_page(socket, "")
        print(
            f"--help: {statistics.median(times):.2f} s; demo to its first page: "
            f"{time.perf_counter() - start:.1f} s"
        )


def annotations(rows: list[dict[str, str]], count: int, folder: Path) -> None:
    questions, answers = [], []
    for number, row in enumerate(islice(cycle(rows), count)):
        ids = {"image_id": int(row["image_id"]), "question_id": 10**8 + number}
        answer = row["most_frequent_answer"]
        questions.append(ids | {"question": row["question"]})
        ten = [{"answer": answer, "answer_confidence": "yes", "answer_id": n} for n in range(1, 11)]
        answers.append(
            ids
            | {
                "question_type": "what is the",
                "answer_type": "other",
                "multiple_choice_answer": answer,
                "answers": ten,
            }
        )
    folder.mkdir()
    (folder / "v2_OpenEnded_mscoco_val2014_questions.json").write_text(
        json.dumps({"questions": questions})
    )
    size = (folder / "v2_mscoco_val2014_annotations.json").write_text(
        json.dumps({"annotations": answers})
    )
    print(
        f"{size / 1e6:.0f} MB:",
        subprocess.check_output([sys.executable, "-c", READ, folder], text=True).strip(),
    )


def index(rows: list[dict[str, str]], workspace: Workspace, workers: Workers) -> None:
    """Each photo is stood in for by a tiny plain image of its own."""
    (photos := workspace.root / "photos").mkdir(parents=True)
    for number in {int(row["image_id"]) for row in rows}:
        Image.new("RGB", (32, 32), tuple(number.to_bytes(3))).save(photos / f"{number}.png")
    entries = (
        Entry("", photos / f"{r['image_id']}.png", r["question"], (r["most_frequent_answer"],))
        for r in rows
    )
    with new_folder(workspace.datasets / "big") as folder:
        write_dataset(folder, entries, "human")
    dataset, start = open_dataset(workspace, "big"), time.perf_counter()
    retriever = Retriever(workspace, workers, dataset)
    indexing, times = time.perf_counter() - start, []
    for row in rows[:100]:
        start = time.perf_counter()
        retriever.search(f"Tell me, {row['question']}")
        times.append(time.perf_counter() - start)
    size = sum(path.stat().st_size for path in workspace.index.iterdir())
    start = time.perf_counter()
    QuestionIndex(
        workspace, workers, [*dataset.by_question, *(f"who is number {n}" for n in range(100))]
    )
    print(
        f"{len(rows):,} questions, {len(dataset.by_question):,} distinct: indexed in {indexing:.0f} s, "
        f"{size / 1e6:.0f} MB on disk, {psutil.Process().memory_info().rss / 1e6:.0f} MB in memory; "
        f"a new query {statistics.median(times) * 1000:.0f} ms; 100 more questions "
        f"{time.perf_counter() - start:.1f} s"
    )


def pages(workspace: Workspace) -> None:
    with server(workspace) as (url, _), open_socket(url) as socket:
        for page in ("generator", "attention", "retrieval"):
            times = []
            for _ in range(2):
                start = time.perf_counter()
                run_page(socket, page)
                times.append(time.perf_counter() - start)
            print(f"{page} page: first {times[0]:.1f} s, then {times[1]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("questions", type=Path)
    with gzip.open(parser.parse_args().questions, "rt", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    with tempfile.TemporaryDirectory() as folder, start_workers() as workers:
        start_up(Workspace(Path(folder, "demo")))
        list(
            workers.map(
                lambda n: QuestionIndex(Workspace(Path(folder, f"warm{n}")), workers, ["why"]),
                range(4),
            )
        )
        for share in (10, 1):
            workspace = Workspace(Path(folder, f"one-in-{share}"))
            index(rows[: len(rows) // share], workspace, workers)
            annotations(rows, QUESTIONS // share, workspace.root / "official")
        pages(workspace)


if __name__ == "__main__":
    main()
