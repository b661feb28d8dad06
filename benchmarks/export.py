"""The memory that exporting many responses takes: `python benchmarks/export.py`."""

import argparse
import os
import random
import subprocess
import tempfile
from pathlib import Path

from dashboard import add_people
from running import CFVQA, demo_copy

from cfvqa_core.base.workspace import Workspace
from cfvqa_core.participation.log.response_log import open_log

# A child starts with its parent's peak memory, so the export is started by a small process.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_maxrss * 1024 / 1e6, used.ru_utime + used.ru_stime)
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--responses", type=int, default=1_000_000)
    responses, rng = parser.parse_args().responses, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        log = open_log(workspace := Workspace.find(folder))
        study = demo_copy(workspace, "big")
        for _ in range(responses // 20 // 2500):
            add_people(study, log, 2500, rng)
        for ending in ("csv", "parquet", "duckdb"):
            file = Path(folder, f"out.{ending}")
            export = [*CFVQA, "export", "big", str(file), "--simulated", "--workspace", folder]
            measured = subprocess.check_output([CFVQA[0], "-c", MEASURE, *export], text=True)
            megabytes, seconds = map(float, measured.split())
            print(
                f"{responses:,} responses as {ending}: peak {megabytes:.0f} MB, {seconds:.1f} s of CPU, "
                f"a file of {os.path.getsize(file) / 1e6:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
