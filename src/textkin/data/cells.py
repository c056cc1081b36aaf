"""Cells as text or JSON, their types, and the guard against spreadsheet formulas."""

import json
import math
import re
from collections.abc import Sequence
from datetime import date, time
from decimal import Decimal
from operator import itemgetter
from typing import Any

from textkin.data.limits import too_deep

NUMBER = re.compile(r"[+-]?(?:\d[\d.,]*|\.\d+)(?:[eE][+-]?\d+)?%?")
DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}(?:[T ,]+\d[\w:.+ -]*)?")

# Apostrophes are part of the pattern so that a cell which looks guarded is guarded again.
_FORMULA = re.compile(r"'*+(?:[\t\r]|\s*+[=+@-].)", re.DOTALL)
FORMULA_STARTS = frozenset("'=+-@\t\r\n ")
_FIRST = itemgetter(slice(1))


def text_of(cell: Any) -> str:
    """A cell of any type as it is written in a CSV file.

    >>> [text_of(cell) for cell in (None, 7, True, ["a", "b"])]
    ['', '7', 'true', '["a", "b"]']
    """
    if isinstance(cell, str):
        return cell
    if cell is None or cell != cell:
        return ""
    if type(cell) in (float, int):
        return repr(cell)
    if isinstance(cell, bool | list | tuple | dict):
        return json_of(cell)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def texts_in(cells: Sequence[Any]) -> list[str]:
    return [c if type(c) is str else "" if c is None else text_of(c) for c in cells]


def column_type(cells: Sequence[Any]) -> type:
    """The type that holds all the cells: `bool`, `int`, `float`, `str` or a list of one of those.

    >>> column_type([1, 2.5, None]), column_type([1, "a"]), column_type([[], [7]])
    (<class 'float'>, <class 'str'>, list[int])
    """
    types = set(map(type, cells)) - {type(None)}
    if types == {list}:
        return list_of(column_type([item for cell in cells for item in cell or ()]))
    if types == {int, float}:
        return float
    return types.pop() if len(types) == 1 and types <= {bool, int, float} else str


def list_of(item: type) -> type:
    return list[item]  # type: ignore[valid-type]


def encodable(text: str) -> str:
    """Spell out half a surrogate pair, which JSON can hold and UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()


def _jsonable(cell: Any) -> Any:
    return float(cell) if isinstance(cell, Decimal) else text_of(cell)


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=_jsonable).encode


def json_of(cell: Any) -> str:
    """Strict JSON, which has no NaN or infinity: they become null."""
    if cell is None:
        return "null"
    if type(cell) in (int, Decimal) or (type(cell) is float and math.isfinite(cell)):
        return str(cell)
    try:
        return _encode(cell)
    except RecursionError:
        raise too_deep("A record") from None
    except ValueError:
        loose = json.dumps(cell, default=_jsonable)
        return _encode(json.loads(loose, parse_constant=lambda _: None))


def _needs_guard(cell: str) -> bool:
    return bool(_FORMULA.match(cell)) and not NUMBER.fullmatch(cell.lstrip("'").strip(" "))


def guarded(cells: Sequence[str]) -> list[str]:
    """Put an apostrophe before each cell that a spreadsheet would run.

    >>> guarded(["=1+1", "-5", "'=1+1"])
    ["'=1+1", '-5', "''=1+1"]
    """
    if FORMULA_STARTS.isdisjoint(map(_FIRST, cells)):
        return list(cells)
    return [
        "'" + cell if cell[:1] in FORMULA_STARTS and _needs_guard(cell) else cell for cell in cells
    ]


def unguarded(cells: Sequence[str]) -> list[str]:
    """Undo `guarded`."""
    if "'" not in map(_FIRST, cells):
        return list(cells)
    return [cell[1:] if cell[:1] == "'" and _needs_guard(cell) else cell for cell in cells]
