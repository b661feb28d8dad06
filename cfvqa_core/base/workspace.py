"""Where things are kept: the user's workspace, and the files that ship with the package."""

import json
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cfvqa_core.base.errors import UserError
from cfvqa_core.base.files import lock, move, remove_folder, tidy

_PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the app and the sample inside the package; a checkout has them beside it.
SHIPPED = _PACKAGE / "shipped" if (_PACKAGE / "shipped").is_dir() else _PACKAGE.parent
SAMPLE = SHIPPED / "data" / "sample"
NAME_RULE = (
    "use up to 60 letters, digits, dots, dashes or underscores, starting with a letter or digit"
)


@dataclass(frozen=True)
class Workspace:
    """A folder that holds `data/` and `index/`."""

    root: Path

    @classmethod
    def find(cls, folder: Path | str | None = None) -> "Workspace":
        """The given folder, else `CFVQA_WORKSPACE`, else the current one.

        Whatever a killed command left half done in it is completed or cleared away.
        """
        root = Path(folder or os.environ.get("CFVQA_WORKSPACE") or ".").expanduser().resolve()
        if root.is_file():
            raise UserError(f"The workspace {root} is a file. Name a folder.")
        finish_replacing(root)
        workspace = cls(root)
        for parent in (root, workspace.data, workspace.datasets, workspace.studies):
            tidy(parent)
        return workspace

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def datasets(self) -> Path:
        return self.data / "datasets"

    @property
    def studies(self) -> Path:
        return self.data / "studies"

    @property
    def reports(self) -> Path:
        return self.data / "reports"

    @property
    def models(self) -> Path:
        """The model files that pages save and offer."""
        return self.data / "models"

    @property
    def locales(self) -> Path:
        return self.data / "locales"

    @property
    def log(self) -> Path:
        """The response log, unless it is in PostgreSQL."""
        return self.data / "responses.sqlite"

    @property
    def replaced(self) -> list["Workspace"]:
        """What each restore replaced."""
        return [Workspace(root) for root in sorted((self.data / "replaced").glob("[!.]*"))]

    @property
    def cache(self) -> Path:
        return self.data / "cache"

    @property
    def index(self) -> Path:
        return self.root / "index"


def demo_names() -> list[str]:
    return sorted(folder.name for folder in (SAMPLE / "studies").iterdir())


def is_name(name: str) -> bool:
    """Whether a data set or study may be called this: it becomes a folder and part of a link."""
    return re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,59}", name) is not None


_PENDING = Path("data", ".replacing")
_LOCK = Path("data", "replacing.lock")
_PLAN = "plan.json"


def replace_parts(root: Path, staged: Path, parts: Sequence[Path], kept: Path) -> None:
    """Each part of `root` moves to the same place under `kept`, and that of `staged` moves in.

    `parts` and `kept` are relative to `root`. A part that `staged` lacks only moves out.
    Once the new parts lie in `data/.replacing` the step stands, and after a kill the next command
    completes it.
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
