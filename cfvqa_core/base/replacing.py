"""Replace several of a workspace's files and folders as one step, and keep the old ones.

Once the new ones lie in `data/.replacing` the step stands: if this process is killed, the next
command completes it.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from cfvqa_core.base.files import lock, move, remove_folder

_PENDING = Path("data", ".replacing")
_LOCK = Path("data", "replacing.lock")
_PLAN = "plan.json"


def replace_parts(root: Path, staged: Path, parts: Sequence[Path], kept: Path) -> None:
    """Each part of `root` moves to the same place under `kept`, and that of `staged` moves in.

    `parts` and `kept` are relative to `root`. A part that `staged` lacks only moves out.
    """
    plan = {
        "kept": kept.as_posix(),
        "leaving": [part.as_posix() for part in parts if not (staged / part).exists()],
        "arriving": [part.as_posix() for part in parts if (staged / part).exists()],
    }
    (staged / _PLAN).write_text(json.dumps(plan))
    move(staged, root / _PENDING)
    finish_replacing(root)


def finish_replacing(root: Path) -> None:
    pending = root / _PENDING
    if not pending.exists():
        return
    with lock(root / _LOCK):
        if not pending.exists():
            return
        plan = json.loads((pending / _PLAN).read_text())
        kept = root / plan["kept"]
        for part in plan["leaving"]:
            _move_out(root, part, kept)
        for part in plan["arriving"]:
            if (pending / part).exists():
                _move_out(root, part, kept)
                move(pending / part, root / part)
        remove_folder(pending)


def _move_out(root: Path, part: str, kept: Path) -> None:
    if (root / part).exists():
        kept.mkdir(0o700, parents=True, exist_ok=True)
        (kept / part).parent.mkdir(exist_ok=True)
        move(root / part, kept / part)
