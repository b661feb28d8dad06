"""Turn a file's bytes into text."""

from pathlib import Path

import chardet

from cfvqa_core.base.errors import UserError

MAX_BYTES = 500_000_000
# What editors and spreadsheets write. Among all encodings, a lone accent is often taken for another.
_ENCODINGS = """ascii utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 utf-32-le utf-32-be
cp1252 mac-roman cp1250 cp1251 cp932 gb18030 cp949 big5""".split()


def read_text(path: Path) -> str:
    return path.read_text(encoding_of(path))


def encoding_of(path: Path) -> str:
    check_size(path, MAX_BYTES)
    data = path.read_bytes()
    found = chardet.detect(
        data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, no_match_encoding=None
    )
    if not found["encoding"]:
        raise UserError(f"{path.name} is not text in a known encoding. Save it as UTF-8.")
    return found["encoding"]


def count_lines(path: Path) -> int:
    with path.open("rb") as file:
        return 1 + sum(block.count(b"\n") for block in iter(lambda: file.read(2**20), b""))


def check_size(path: Path, limit: int) -> None:
    if not path.is_file():
        raise UserError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > limit:
        raise UserError(f"{path.name} is over {limit // 10**6:,} MB. Split it into smaller tables.")
