"""Self-contained HTML pages. A page runs no script and loads nothing.

A template extends `base.html`, is given a `title`, and fills the block `content`. It may use the
filters `percent`, `decimal` and `whole`, and the macros of `parts.html`.
"""

import math
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from textkin import __version__
from textkin.data.display import printable
from textkin.data.writers.atomic import replacing

_UNDEFINED = "–"


def write_page(template: str, path: str | PathLike[str], **values: Any) -> None:
    """Render a template, and write it whole or not at all."""
    page = render(template, **values)
    with replacing(Path(path)) as draft:
        draft.write_text(page, encoding="utf-8")


def render(template: str, **values: Any) -> Markup:
    """Fill in a file of `templates/`."""
    return Markup(_environment().get_template(template).render(values))


def _number(value: float | None, form: str) -> str:
    return _UNDEFINED if value is None or math.isnan(value) else format(value, form)


def _printable(value: Any) -> Any:
    """Control and bidi characters are spelt out, so that no text can reorder its neighbours."""
    return value if isinstance(value, Markup) else printable(str(value), keep_layout=True)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("textkin.study"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printable,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["version"] = __version__
    environment.filters.update(
        percent=lambda value, places=1: _number(value, f".{places}%"),
        decimal=lambda value, places=3: _number(value, f".{places}f"),
        whole=lambda value: _number(value, ",.0f"),
    )
    return environment
