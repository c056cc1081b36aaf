"""doccano's exports, which write an example that nobody labelled like one with no tag."""

from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.cells import text_of
from textkin.data.exports.base import Annotation, Export, Gap, each_record, label_names

_TOOL = "doccano"


def read_examples(table: Table, rows: Batch) -> Export | None:
    name = next((name for name in ("label", "labels", "cats") if name in rows.columns), None)
    if name is None or not _has_own_fields(rows, name):
        return None

    def labels(name: str) -> list[Annotation]:
        return each_record(table, _TOOL, _annotation, rows.cells(name))

    joined = table.format not in ("json", "jsonl")
    return Export(_TOOL, [name], labels, ["Comments", "entities"], "#" if joined else None)


def _has_own_fields(rows: Batch, label: str) -> bool:
    if "Comments" in rows.columns:
        return all(cell[:1] + cell[-1:] == "[]" for cell in rows.strings("Comments")[:100])
    older = "annotation_approver" in rows.columns or {"id", "data"}.issubset(rows.columns)
    return older and list in map(type, rows.cells(label))


def _annotation(cell: Any) -> Annotation:
    if isinstance(cell, list):
        return label_names(cell) or Gap.UNCLEAR
    return text_of(cell)
