"""Write files and folders whole or not at all, and clear up after a writer that was killed."""

import errno
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from cfvqa_core.base.errors import UserError

_SCRATCH = ".scratch-"
_PAUSES = (0.01, 0.05, 0.1, 0.2, 0.4, 0.8, 1.5)
Version = tuple[int, ...]


def lock(path: Path, wait: bool = True) -> AbstractContextManager[object]:
    """Held by one process, until it ends. Without `wait`, a lock that is held raises TimeoutError."""
    from filelock import FileLock  # slow to import, and most commands need no lock

    return FileLock(path, blocking=wait)


def version_of(path: Path) -> Version:
    """Differs after each change, even within one tick of the disk's clock. Empty if there is no file."""
    try:
        found = path.stat()
    except OSError:
        return ()
    return found.st_mtime_ns, found.st_ctime_ns, found.st_ino, found.st_size


def move(source: Path, target: Path) -> None:
    """Rename. Windows refuses while a reader or a virus scanner has either open, so wait for it."""
    for pause in _PAUSES:
        try:
            return os.replace(source, target)
        except PermissionError:
            time.sleep(pause)
    try:
        os.replace(source, target)
    except PermissionError as error:
        raise UserError(
            f"{target} could not be replaced, and is as it was. Close any program that has it open, "
            "check its permissions, and try again."
        ) from error


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A path to write to, which replaces `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield partial
        move(partial, path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_large_file(path: Path, private: bool = False) -> Iterator[Path]:
    """As `new_file`, but it starts empty, is flushed to disk, and `tidy` clears up after a kill.

    Only its owner can ever read a private one.
    """
    with scratch_folder(path.parent) as scratch:
        partial = scratch / path.name
        partial.touch(0o600 if private else 0o666)
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        move(partial, path)


def move_whole(source: Path, target: Path) -> None:
    """Move a file, even to another disk, so that `target` is never seen half written."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        move(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with new_large_file(target) as partial:
            shutil.copyfile(source, partial)


def write_file(path: Path, data: bytes) -> None:
    with new_file(path) as partial:
        partial.write_bytes(data)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """An empty folder, hidden in `parent`. It goes when the block ends, or else at the next `tidy`."""
    tidy(parent)
    hidden = parent / f"{_SCRATCH}{secrets.token_hex(6)}"
    try:
        with lock(hidden / "lock"):
            hidden.chmod(0o700)
            (hidden / "new").mkdir()
            try:
                yield hidden / "new"
            finally:
                _put_back(hidden)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)


@contextmanager
def new_folder(path: Path, replace: bool = True) -> Iterator[Path]:
    """An empty folder to fill, which becomes `path` if the block succeeds.

    Without `replace`, a folder that is there by then stays, and this is a UserError.
    """
    with scratch_folder(path.parent) as partial:
        yield partial
        if replace and path.exists():
            (partial.parent / "old").mkdir()
            move(path, partial.parent / "old" / path.name)
        move_to_free_name(partial, path)


def move_to_free_name(folder: Path, path: Path) -> None:
    try:
        move(folder, path)
    except (OSError, UserError) as error:
        if not path.exists():
            raise
        raise UserError(
            f"There is already something called {path.name!r} in {path.parent}. Choose another name."
        ) from error


def remove_folder(path: Path) -> None:
    """It is never seen half deleted."""
    with scratch_folder(path.parent) as scratch:
        move(path, scratch / path.name)


def tidy(parent: Path) -> None:
    """Remove the scratch folders of processes that have died."""
    for hidden in parent.glob(f"{_SCRATCH}*"):
        # OSError covers a lock that is held, and a workspace that is only to be read.
        with suppress(OSError):
            with lock(hidden / "lock", wait=False):
                _put_back(hidden)
                shutil.rmtree(hidden, ignore_errors=True)
            if os.name == "nt":  # it keeps the lock's file for as long as that is open
                hidden.rmdir()


def _put_back(hidden: Path) -> None:
    """Restore a folder that was moved aside, if its replacement never arrived."""
    if (hidden / "new").exists():
        for old in hidden.glob("old/*"):
            if not (hidden.parent / old.name).exists():
                move(old, hidden.parent / old.name)
