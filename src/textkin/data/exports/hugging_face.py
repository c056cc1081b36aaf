"""Parquet from Hugging Face's `datasets`: labels are numbers, named in the file's metadata."""

import json
from functools import partial
from typing import Any

from textkin.data.batches import Batch, Table
from textkin.data.exports.base import Annotation, Export, Gap, each_record, label_names
from textkin.errors import InputError

METADATA_KEY = b"huggingface"
_TOOL = "Hugging Face"


def read_class_labels(table: Table, rows: Batch) -> Export | None:
    metadata = getattr(table.arrow_schema, "metadata", None) or {}
    if METADATA_KEY not in metadata:
        return None
    try:
        features = json.loads(metadata[METADATA_KEY]).get("info", {}).get("features") or {}
        classes = {c: names for c in rows.columns if (names := _class_names(features.get(c, {})))}
    except (AttributeError, LookupError, ValueError, RecursionError):
        raise InputError(
            f"The {_TOOL} metadata of {table.name} is damaged. Export the file again."
        ) from None

    def labels(column: str) -> list[Annotation]:
        return each_record(table, _TOOL, partial(_annotation, classes[column]), rows.cells(column))

    return Export(_TOOL, list(classes), labels, has_annotators=False) if classes else None


def _class_names(feature: Any) -> list[str]:
    """Those of a ClassLabel, or of a list of them."""
    feature = feature[0] if isinstance(feature, list) else feature
    if feature.get("_type") in ("Sequence", "List", "LargeList"):
        return _class_names(feature["feature"])
    return label_names(feature["names"]) if feature.get("_type") == "ClassLabel" else []


def _annotation(names: list[str], cell: Any) -> Annotation:
    numbers = cell if isinstance(cell, list) else [cell]
    if numbers in ([None], [-1]):
        return Gap.UNLABELLED
    if not all(number in range(len(names)) for number in numbers):
        raise ValueError(f"the metadata names only the labels 0 to {len(names) - 1}")
    return [names[int(number)] for number in numbers]
