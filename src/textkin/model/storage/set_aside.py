"""Keeps the corrections and calibration rows that replacing a model would destroy."""

import json
from collections import defaultdict
from itertools import count
from pathlib import Path

from textkin.data.display import shell_quoted
from textkin.data.writers.atomic import replacing
from textkin.errors import ModelFileError
from textkin.model.examples import (
    CALIBRATION,
    CHOSEN,
    PINS,
    SAMPLE,
    TRAINING,
    Examples,
    label_key,
    text_key,
)
from textkin.model.ledger import Ledger
from textkin.model.storage.examples_file import ExamplesFile
from textkin.model.storage.paths import beside


def set_aside(old: ExamplesFile, new: Ledger, model: Path) -> list[str]:
    """Write the added rows of `old` that `new` lacks beside `model`. Returns what to tell users."""
    try:
        added = old.added_rows()
    except ModelFileError:
        kept = _keep(old.content, model, "unreadable-{}.parquet", old.path)
        return [f"The old {old.path} is damaged or was edited, so it is kept whole as {kept}."]
    if not len(added):
        return []
    added = added.where([not gone for gone in new.has_withdrawn(added, old.checksum())])
    lost = _missing_from(new.rows, added)
    messages = []
    for roles, noun, name, command in (
        (PINS, "correction", "corrections-{}.jsonl", "update"),
        ((SAMPLE, CHOSEN), "labelled row", "sample-{}.jsonl", "update --sample"),
        ((CALIBRATION,), "calibration row", "calibration-{}.jsonl", "calibrate"),
    ):
        rows = lost.where(lost.has_role(*roles))
        if len(rows):
            kept = _keep(_as_json_lines(rows), model, name, old.path)
            messages.append(
                f"The old {model} held {len(rows):,} {noun}{'s' * (len(rows) > 1)} that the new "
                f"one lacks. To apply again: textkin {command} {shell_quoted(model)} "
                f"{shell_quoted(kept)}"
            )
    return messages


def _missing_from(new: Examples, added: Examples) -> Examples:
    """A row lives on as an added row, or in training data that gives its text no other label."""
    keys = list(zip(map(text_key, added.texts), map(label_key, added.labels), strict=True))
    wanted = {text for text, _ in keys}
    labels, still_added = defaultdict(set), set()
    for text, label, role in zip(map(text_key, new.texts), new.labels, new.roles, strict=True):
        if text in wanted:
            labels[text].add(label_key(label))
            if role != TRAINING:
                still_added.add((text, label_key(label)))
    return added.where([key not in still_added and labels[key[0]] != {key[1]} for key in keys])


def _as_json_lines(rows: Examples) -> bytes:
    records = [
        {"text": t, "label": label} for t, label in zip(rows.texts, rows.labels, strict=True)
    ]
    if CHOSEN in rows.roles:
        for record, role in zip(records, rows.roles, strict=True):
            record["picked"] = "chosen" if role == CHOSEN else "random"
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records).encode()


def _keep(content: bytes, model: Path, ending: str, examples: Path) -> Path:
    """Under the first free number, unless a save that was cut short has kept it already."""
    names = (beside(model, ending.format(number)) for number in count(1))
    kept = next(name for name in names if not name.exists() or _holds(name, content))
    if not kept.exists():
        with replacing(kept, like=examples) as draft:
            draft.write_bytes(content)
    return kept


def _holds(path: Path, content: bytes) -> bool:
    try:
        return path.stat().st_size == len(content) and path.read_bytes() == content
    except OSError:
        return False
