"""HTML, from templates that escape whatever they are given."""

import base64
from collections.abc import Callable
from functools import cache

import jinja2
from markupsafe import Markup


def data_url(data: bytes, kind: str = "image/jpeg") -> str:
    return f"data:{kind};base64,{base64.b64encode(data).decode()}"


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("cfvqa_core", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )


def render(template: str, /, **values: object) -> Markup:
    """Fill in a template, named by its path in the package. The result may go into another."""
    return Markup(_environment().get_template(template).render(values))


def macro(template: str, name: str) -> Callable[..., Markup]:
    """One of a template's macros, to call."""
    found: Callable[..., Markup] = getattr(_environment().get_template(template).module, name)
    return found
