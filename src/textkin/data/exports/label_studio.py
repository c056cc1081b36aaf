"""Label Studio's exports: a record is a task in JSON, and an annotation in JSON-MIN and CSV."""

import json
import re
from itertools import chain
from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.cells import text_of
from textkin.data.exports.base import (
    Annotation,
    Export,
    Gap,
    agreed,
    doubting_empty,
    each_record,
    label_names,
)
from textkin.data.names import key_of

_TOOL = "Label Studio"
_KINDS = ("choices", "taxonomy", "rating")
_RESULT_AS_TEXT = re.compile(rf'\[?\s*\{{\s*"({"|".join(_KINDS)})"')
_MARKS = ("annotationid", "wascancelled")  # Column names, as `key_of` spells them.
_BOOKKEEPING = {*_MARKS, "annotator", "createdat", "updatedat", "leadtime", "agreement"}
_SHEETS = ("csv", "tsv", "xlsx", "ods")

Choices = dict[str, list[str]]
"""One annotation's labels, by the name of the question in the labelling form."""


def read_tasks(table: Table, rows: Batch) -> Export | None:
    field = next((name for name in ("annotations", "completions") if name in rows.columns), None)
    if field is None or not any(column.startswith("data.") for column in rows.columns):
        return None
    tasks: list[list[Choices]] = each_record(table, _TOOL, _submitted, rows.cells(field))

    def labels(name: str) -> list[Annotation]:
        return doubting_empty([agreed(one.get(name, []) for one in task) for task in tasks])

    names = dict.fromkeys(name for task in tasks for one in task for name in one)
    own = [column for column in rows.columns if not column.startswith("data.")]
    return Export(_TOOL, list(names), labels, own)


def _submitted(annotations: Any) -> list[Choices]:
    """Skipped annotations do not count, and one marked as the ground truth overrules the rest."""
    done = [one for one in annotations or () if not one.get("was_cancelled", one.get("skipped"))]
    return [_choices(one["result"]) for one in [a for a in done if a.get("ground_truth")] or done]


def _choices(results: Any) -> Choices:
    choices: Choices = {}
    for result in results:
        if result["type"] in _KINDS and "start" not in result["value"]:  # Not about one span.
            choices.setdefault(str(result["from_name"]), []).extend(_names(result["value"]))
    return choices


def _names(value: Any) -> list[str]:
    """A taxonomy's labels are paths from its root."""
    if "rating" in value:
        return label_names([value["rating"]])
    chosen = value["choices" if "choices" in value else "taxonomy"]
    if isinstance(chosen, list):
        chosen = [" > ".join(one) if isinstance(one, list) else one for one in chosen]
    return label_names(chosen)


def read_annotations(table: Table, rows: Batch) -> Export | None:
    own = {key: column for column in rows.columns if (key := key_of(column)) in _BOOKKEEPING}
    # In JSON-MIN, several choices are a nested field, and a single one is not.
    nested = [column for column in rows.columns if column.endswith(".choices")]
    if not ({"annotationid", "annotator"} <= own.keys() or _holds_results(table)):
        return None

    def labels(name: str) -> list[Annotation]:
        marks = [rows.strings(own[key]) if key in own else [None] * len(rows) for key in _MARKS]
        cells = map(rows.cells, [name, f"{name}.choices"])
        return doubting_empty(each_record(table, _TOOL, _annotation, *marks, *cells))

    names = [
        column.removesuffix(".choices") for column in rows.columns if column not in own.values()
    ]
    return Export(_TOOL, list(dict.fromkeys(names)), labels, [*own.values(), *nested])


def _holds_results(table: Table) -> bool:
    """People delete the tool's own columns in a spreadsheet."""
    cells = chain.from_iterable(table.sample.values()) if table.format in _SHEETS else ()
    return any(map(_RESULT_AS_TEXT.match, cells))


def _annotation(number: str | None, cancelled: str | None, cell: Any, several: Any) -> Annotation:
    if number == "" or str(cancelled).lower() == "true":
        return Gap.UNLABELLED
    if number is None and cell in (None, ""):
        return Gap.EMPTY
    if several is not None:
        cell = {"choices": several}
    elif isinstance(cell, str) and _RESULT_AS_TEXT.match(cell):
        cell = json.loads(cell)
    return [
        name
        for result in (cell if isinstance(cell, list) else [cell])
        for name in (_names(result) if isinstance(result, dict) else [text_of(result)])
        if name
    ]
