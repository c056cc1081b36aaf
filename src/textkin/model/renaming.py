"""Renames and merges the classes of a model's examples."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from textkin.classifiers.label_modes import Label
from textkin.data.values import as_labels
from textkin.errors import InputError
from textkin.model.examples import Examples
from textkin.model.ledger import Ledger
from textkin.model.notes import some

Renames = Mapping[Label, Label]


def as_renames(given: Any) -> Renames:
    if given is None:
        return {}
    if not isinstance(given, Mapping):
        raise InputError("rename takes a mapping of labels, such as {'old': 'new'}.")
    renames = dict(zip(given, as_labels(list(given.values())), strict=True))
    for old, new in renames.items():
        if new is None or type(new) is list:
            raise InputError(f"Cannot rename {old!r} to {given[old]!r}. Give it one new label.")
    return renames


def rename(ledger: Ledger, given: Examples, renames: Renames) -> tuple[Ledger, Examples]:
    """All names change at once, so two classes can swap. Classes that get one name are merged.

    The `given` rows use the new names; but a name that no longer exists is renamed there too.
    """
    if not renames:
        return ledger, given
    present = ledger.rows.unknown_labels(classes=()) | dict.fromkeys(ledger.hints.classes, 0)
    if unknown := [old for old in renames if old not in present]:
        raise InputError(f"The model has no class {unknown[0]!r}. Its classes are {some(present)}.")
    rows = _renamed(ledger.rows, renames)
    changed = [old != new for old, new in zip(ledger.rows.labels, rows.labels, strict=True)]
    retired = {old: new for old, new in renames.items() if old not in renames.values()}
    ledger = ledger.withdrawing(ledger.rows.where(changed))._replace(rows=rows)
    return ledger._replace(hints=ledger.hints.renamed(renames)), _renamed(given, retired)


def _renamed(rows: Examples, renames: Renames) -> Examples:
    def new_label(label: Label) -> Label:
        if type(label) is list:
            return list(dict.fromkeys(map(new_label, label)))
        return renames.get(label, label)

    return replace(rows, labels=list(map(new_label, rows.labels)))
