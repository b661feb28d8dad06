"""Mount browser components, whose scripts and styles are files in the package."""

from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

WEB = Path(__file__).parent


@cache
def source(path: str) -> str:
    """A file's text, by its path below web/."""
    return (WEB / path).read_text(encoding="utf-8")


@cache
def component(name: str, folder: str, scripts: tuple[str, ...], style: str) -> Any:
    """The shared DOM helpers and a folder's scripts as one module: a component cannot import."""
    paths = ["browser/dom.js", *(f"{folder}/browser/{script}" for script in scripts)]
    return st.components.v2.component(
        name, js="\n".join(map(source, paths)), css=source(f"{folder}/browser/{style}")
    )
