"""Turns a file's label cells into classes."""

import ast
import json
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Any

from textkin.data.cells import text_of
from textkin.data.columns.choice import WHOLE_LABELS
from textkin.data.display import excerpt, listed, shell_quoted
from textkin.data.exports.base import Annotation, Gap
from textkin.data.limits import MAX_CLASSES
from textkin.data.profile import Profile
from textkin.errors import InputError

Cell = str | list[str] | None

# What programs write for a missing number or a failed look-up. "NA" and "None" are real labels.
_GAPS = dict.fromkeys(["", "nan", "NaN"], Gap.EMPTY)
_GAPS |= dict.fromkeys(["#N/A", "#REF!", "#VALUE!", "#NAME?"], Gap.UNLABELLED)
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_WHOLE_FLOAT = re.compile(r"(-?\d+)\.0+")


def label_cells(cells: Sequence[Any], separator: str | None) -> list[Annotation]:
    """Each row's label as text, or its list of labels, or why it has neither."""
    rows: list[Any] = [
        cell if isinstance(cell, str | list | Gap) else _label_text(cell) for cell in cells
    ]
    lists = _written_lists(rows)
    return [_labels_in(lists.get(row, row) if type(row) is str else row, separator) for row in rows]


def in_one_form(rows: list[Annotation]) -> list[Cell]:
    """If any row has a list, every labelled row gets one."""
    several = list in set(map(type, rows))
    return [
        None if isinstance(row, Gap) else [row] if several and isinstance(row, str) else row
        for row in rows
    ]


def without_fraction(number: str) -> str:
    """Programs write 12 as 12.0 in a column that has a gap."""
    return found[1] if (found := _WHOLE_FLOAT.fullmatch(number)) else number


def _label_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else text_of(cell)


def _labels_in(row: Any, separator: str | None) -> Annotation:
    if isinstance(row, Gap):
        return row
    if isinstance(row, list):
        return [label for label in map(_label_text, row) if label.strip() not in _GAPS]
    if not separator:
        return _GAPS.get(row.strip()) or str(row)
    parts = [part for part in map(str.strip, row.split(separator)) if part not in _GAPS]
    return parts or (Gap.UNLABELLED if _GAPS.get(row.strip()) is Gap.UNLABELLED else Gap.UNCLEAR)


def _written_lists(rows: list[Any]) -> dict[str, list[Any]]:
    """The cells that spell out a list, as JSON or as Python does, if that is the column's form."""
    cells = {row for row in rows if type(row) is str}
    bracketed = [cell for cell in cells if cell[:1] == "[" and cell[-1:] == "]"]
    lists = {cell: found for cell in bracketed if (found := _parsed_list(cell)) is not None}
    quoted = any(isinstance(label, str) for found in lists.values() for label in found)
    several = any(len(found) > 1 for found in lists.values())
    return lists if quoted or (several and len(lists) == len(cells - {""})) else {"[]": []}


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
    folded = unicodedata.normalize("NFKC", label).translate(_INVISIBLE).casefold()
    return without_fraction(" ".join(folded.split()))


def merge_spellings(rows: list[Cell], known: Sequence[Any]) -> tuple[list[Any], list[str]]:
    """Give labels that differ only in case, spacing or a final .0 one spelling, and report it.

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
        winners.setdefault(_key(label), label.translate(_INVISIBLE).strip())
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


def refuse_joined_labels(rows: Sequence[Any], known: Sequence[Any], joiner: str | None) -> None:
    """Catch a cell that is several labels, before each combination becomes a class.

    `joiner` is the mark that the file's tool is known to join them with.
    """
    cells = list(dict.fromkeys(row.strip() for row in rows if type(row) is str))
    trained = {_key(str(label)) for label in known}
    classes = trained | set(map(_key, cells))
    for mark in "#;|,":
        joined = {cell: set(map(_key, cell.split(mark))) for cell in cells if mark in cell}
        uses = Counter(part for parts in joined.values() for part in parts)
        for cell, parts in joined.items():
            # A tag such as "urgent" may never stand alone, but then it goes with several others.
            labels = parts & classes and all(part in classes or uses[part] > 1 for part in parts)
            if (labels or mark == joiner) and "" not in parts and _key(cell) not in trained:
                raise InputError(
                    f"The label '{excerpt(cell)}' looks like several. Split such labels with "
                    f"--label-separator {shell_quoted(mark)}, or keep them whole with "
                    f"--label-separator {WHOLE_LABELS}."
                )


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
