"""Label Studio's exports: a record is a task in JSON, and an annotation in JSON-MIN and CSV."""

import json
import re
from functools import partial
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

_TOOL = "Label Studio"
_KINDS = ("choices", "taxonomy", "rating")
_RESULT_AS_TEXT = re.compile(rf'\[?\s*\{{\s*"({"|".join(_KINDS)})"')
_ANNOTATION_COLUMNS = {"annotation_id", "annotator"}
_BOOKKEEPING = {"created_at", "updated_at", "lead_time", "was_cancelled", "agreement"}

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
    if not _ANNOTATION_COLUMNS.issubset(rows.columns):
        return None
    own = _ANNOTATION_COLUMNS | _BOOKKEEPING
    # In JSON-MIN, several choices are a nested field, and a single one is not.
    names = [column.removesuffix(".choices") for column in rows.columns if column not in own]
    own |= {column for column in rows.columns if column.endswith(".choices")}
    return Export(_TOOL, list(dict.fromkeys(names)), partial(_column, table, rows), own)


def _column(table: Table, rows: Batch, name: str) -> list[Annotation]:
    marks = map(rows.strings, ["annotation_id", "was_cancelled"])
    cells = map(rows.cells, [name, f"{name}.choices"])
    return doubting_empty(each_record(table, _TOOL, _annotation, *marks, *cells))


def _annotation(number: str, cancelled: str, cell: Any, several: Any) -> Annotation:
    if not number or cancelled.lower() == "true":
        return Gap.UNLABELLED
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
