"""Turns a file's label cells into classes."""

import ast
import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

from textkin.data.cells import text_of
from textkin.data.display import excerpt, listed
from textkin.data.limits import MAX_CLASSES
from textkin.data.profile import Profile
from textkin.errors import InputError

Cell = str | list[str] | None

# What programs write for a missing number or a failed look-up. "NA" and "None" are real labels.
_MISSING = frozenset({"", "nan", "NaN", "#N/A", "#REF!", "#VALUE!", "#NAME?"})


def label_cells(cells: list[Any], separator: str | None) -> list[Cell]:
    """Each row's label as text; or, if any row has a list, each row's list of labels."""
    rows: list[Any] = [
        cell if isinstance(cell, str | list) else _label_text(cell) for cell in cells
    ]
    lists = _written_lists(rows)
    if not (separator or lists or list in set(map(type, rows))):
        return [None if row.strip() in _MISSING else row for row in rows]
    return [
        _label_list(lists.get(row, row) if type(row) is str else row, separator) for row in rows
    ]


def _label_text(cell: Any) -> str:
    # Whole numbers become floats in a column that has a gap.
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else text_of(cell)


def _label_list(row: str | list[Any], separator: str | None) -> list[str] | None:
    if isinstance(row, list):
        return [label for label in map(_label_text, row) if label.strip() not in _MISSING]
    parts = map(str.strip, row.split(separator) if separator else [row])
    return [part for part in parts if part not in _MISSING] or None


def _written_lists(rows: list[Any]) -> dict[str, list[Any]]:
    """The cells that spell out a list, as JSON or as Python does, if that is the column's form."""
    cells = {row for row in rows if type(row) is str}
    bracketed = [cell for cell in cells if cell[:1] == "[" and cell[-1:] == "]"]
    lists = {cell: found for cell in bracketed if (found := _parsed_list(cell)) is not None}
    quoted = any(isinstance(label, str) for found in lists.values() for label in found)
    several = any(len(found) > 1 for found in lists.values())
    return lists if quoted or (several and len(lists) == len(cells - {""})) else {}


def _parsed_list(cell: str) -> list[Any] | None:
    if len(cell) > 10_000:
        return None
    try:
        # NumPy prints its arrays without commas, which Python would read as one long string.
        found = (
            json.loads(cell)
            if "'" not in cell[:2]
            else ast.literal_eval(cell.replace("' '", "', '"))
        )
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
    return found if isinstance(found, list) else None


def _key(label: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", label).casefold().split())


def merge_spellings(rows: list[Cell], known: Sequence[Any]) -> tuple[list[Any], list[str]]:
    """Give labels that differ only in case or spacing one spelling, and report each merge.

    A `known` class wins; otherwise the commonest spelling does.

    >>> merge_spellings(["Billing", "billing ", "Billing", "1"], known=[1])[0]
    ['Billing', 'Billing', 'Billing', 1]
    """
    counts = Counter(label for row in rows if row for label in ([row] if type(row) is str else row))
    exact = {text: label for label in known for text in _spellings_of(label)}
    exact |= {label: label for label in known if isinstance(label, str)}
    winners = {_key(text): label for text, label in reversed(exact.items())}
    # Ties go by the spelling itself, so that the order of rows does not matter.
    for label in sorted(counts, key=lambda label: (-counts[label], label != label.strip(), label)):
        winners.setdefault(_key(label), label.strip())
    classes = {label: exact.get(label, winners[_key(label)]) for label in counts}
    merged: dict[str, list[str]] = {}
    for label, winner in classes.items():
        if label not in exact and label != winner:
            merged.setdefault(str(winner), []).append(f"'{label}'")
    notes = [
        f"Merged the label {listed(others)} into '{excerpt(winner)}'."
        for winner, others in list(merged.items())[:10]
    ]
    if len(merged) > len(notes):
        notes.append(f"Merged the spellings of {len(merged) - len(notes):,} more labels.")
    return [
        list(dict.fromkeys(map(classes.get, row)))
        if isinstance(row, list)
        else row and classes[row]
        for row in rows
    ], notes


def _spellings_of(label: Any) -> list[str]:
    if isinstance(label, int | float) and not isinstance(label, bool) and label % 1 == 0:
        return [str(int(label)), f"{int(label)}.0"]
    return [str(label), f"{label}.0"] if str(label).isdecimal() else [str(label)]


def separator_notes(labels: list[Any]) -> list[str]:
    """Point out a label that seems to be several of the others, in one cell.

    >>> separator_notes(["bug", "billing", "bug; billing"])
    ["'bug; billing' is read as one label. If it is several, add --label-separator ';'."]
    """
    classes = dict.fromkeys(label for label in labels if type(label) is str)
    for label, mark in product(classes, ";|,"):
        if mark in label and all(part.strip() in classes for part in label.split(mark)):
            fix = f"If it is several, add --label-separator '{mark}'."
            return [f"'{excerpt(label)}' is read as one label. {fix}"]
    return []


def refuse_text_as_labels(
    labels: list[Any], texts: list[str], known: Sequence[Any], where: str, chosen: bool = False
) -> None:
    """Catch a column of texts or ids before each of its cells becomes a class."""
    given = [one for row in labels for one in (row if isinstance(row, list) else [row])]
    given = [label for label in given if label is not None]
    classes = set(given)
    new = classes - set(known)
    rows, share = len(given), len(new) / max(len(given), 1)
    words = Profile.of([str(label) for label in given]).words
    sample = Profile.of(texts[:: len(texts) // 1000 + 1])
    swapped = (
        rows >= 4 and share == 1 and words >= 2 * max(sample.words, 1) and sample.variety <= 0.7
    )
    # A user who names a small column of short labels may well have one example of each class.
    one_shot = chosen and rows < 1000 and not all(str(label)[-1:].isdigit() for label in given)
    ids = rows >= 50 and share > 0.9 and not one_shot
    if swapped or ids or (rows >= 20 and share > 0.5 and words >= 5):
        raise InputError(
            f"{where} has {len(classes):,} different values in {len(labels):,} rows, so it looks "
            "like text or ids, not labels. Name the column of classes with --label."
        )
    if len(classes) > MAX_CLASSES:
        raise InputError(
            f"{where} has {len(classes):,} different values; the limit is {MAX_CLASSES:,} classes. "
            "Check --label, or merge some classes."
        )
