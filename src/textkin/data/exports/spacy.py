"""spaCy's `cats`: an object with 1 or 0 for each label."""

import re
from collections.abc import Iterable
from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.display import excerpt
from textkin.data.exports.base import Annotation, Export, Gap, each_record

_TOOL = "spaCy"
_CATS = re.compile(r"(?:[^.]+\.)?cats\.(.+)", re.DOTALL)  # Also in a [text, annotations] pair.


def read_cats(table: Table, rows: Batch) -> Export | None:
    names = {column: found[1] for column in rows.columns if (found := _CATS.match(column))}

    def flattened(*values: Any) -> Annotation:
        return _annotation(zip(names.values(), values, strict=True))

    def whole(cats: Any) -> Annotation:
        return _annotation(dict(cats or {}).items())

    def labels(_: str) -> list[Annotation]:
        if not names:
            return each_record(table, _TOOL, whole, rows.cells("cats"))
        each_record(
            table, _TOOL, whole, rows.cells("cats")
        )  # Any that is not an object is a fault.
        return each_record(table, _TOOL, flattened, *map(rows.cells, names))

    if names or ("cats" in rows.columns and dict in map(type, rows.cells("cats"))):
        return Export(_TOOL, ["cats"], labels, [*names, "cats"], has_annotators=False)
    return None


def _annotation(cats: Iterable[tuple[str, Any]]) -> Annotation:
    given = {name: value for name, value in cats if value is not None}
    for name, value in given.items():
        if value not in (0, 1):
            raise ValueError(f"'{excerpt(name)}' is {excerpt(str(value))}, not 0 or 1")
    return [name for name, value in given.items() if value] if given else Gap.UNLABELLED
