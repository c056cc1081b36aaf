"""Applies a user's additions, corrections and removals to a model's examples."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from textkin.classifiers.label_modes import Label
from textkin.errors import InputError
from textkin.model.examples import CALIBRATION, CONFIRMED, PINNED, PINS, Examples, label_key
from textkin.model.ledger import Ledger
from textkin.text.vocabulary import fingerprints_of

_SPREADSHEET_CELL = 32_000  # A longer text may come back from a spreadsheet cut short.


class Corrected(NamedTuple):
    ledger: Ledger
    relabelled: int  # The earlier examples that got another label.


def correct(ledger: Ledger, given: Examples, remove: Iterable[str]) -> Corrected:
    """A `given` row that is a pin also pins every row with the same text. The last word wins.

    A row whose id is known relabels that example, and needs no text.
    """
    kept, removed = _split(ledger.rows, set(remove))
    given = in_form_of(kept.multilabel, given) if len(kept) else given
    texts = kept.texts_by_id() if any(given.ids) else {}
    rows = zip(given.ids, given.texts, strict=True)
    given = replace(given, texts=[_text_of(name, text, texts) for name, text in rows]).with_text()
    is_pin = given.has_role(*PINS)
    kept, resampled, sample = _merge_sample(kept, given.where(~is_pin))
    given = given.where(is_pin)
    kept_prints, given_prints = fingerprints_of(kept.texts), fingerprints_of(given.texts)
    pins: dict[int, Label] = dict(zip(given_prints, given.labels, strict=True))
    pinned, overruled = _pin(kept, kept_prints, pins)
    added = _new_rows(given.ids, given_prints, held={*kept.ids, *kept_prints})
    labels = [pins[given_prints[row]] for row in added]
    ledger, new = ledger.naming(replace(given.take(added), labels=labels) + sample)
    ledger = ledger.withdrawing(removed + resampled + overruled)._replace(rows=pinned + new)
    return Corrected(ledger, len(resampled) + len(overruled))


def _merge_sample(old: Examples, sample: Examples) -> tuple[Examples, Examples, Examples]:
    """For rows that are not pins: the old rows, those that were relabelled by id, and the new."""
    if not len(sample):
        return old, sample, sample
    places, labels, relabelled = {name: row for row, name in enumerate(old.ids)}, [*old.labels], []
    held = set(zip(old.texts, map(label_key, old.labels), strict=True))
    new: dict[str | int, int] = {}
    for row, (name, text, label) in enumerate(
        zip(sample.ids, sample.texts, sample.labels, strict=True)
    ):
        if name in places and label_key(label) != label_key(labels[places[name]]):
            labels[places[name]] = label
            relabelled.append(places[name])
        elif name not in places and (text, label_key(label)) not in held:
            new[name or row] = row
    return replace(old, labels=labels), old.take(relabelled), sample.take(list(new.values()))


def _pin(rows: Examples, prints: list[int], pins: dict[int, Label]) -> tuple[Examples, Examples]:
    """Also returns the rows that got another label, as they were."""
    labels, roles, overruled = list(rows.labels), list(rows.roles), []
    for row, key in enumerate(prints):
        if key not in pins:
            continue
        if label_key(labels[row]) == label_key(pins[key]):
            roles[row] = CONFIRMED.get(roles[row], roles[row])
        else:
            roles[row] = PINNED
            overruled.append(row)
        labels[row] = pins[key]
    return replace(rows, labels=labels, roles=roles), rows.take(overruled)


def _new_rows(ids: list[str], prints: list[int], held: set[str | int]) -> list[int]:
    """A row is known by its id if it has one, and else by its text. Of repeats, the last counts."""
    last: dict[str | int, int] = {ids[row] or key: row for row, key in enumerate(prints)}
    return [row for key, row in last.items() if key not in held]


def unusable(given: Examples, old: Examples) -> int:
    """The rows with no label, or with neither a text nor a known id."""
    known = set(old.ids) if any(given.ids) else set()
    rows = zip(given.ids, given.texts, given.labels, strict=True)
    return sum(label is None or not (text.strip() or name in known) for name, text, label in rows)


def with_calibration(ledger: Ledger, fresh: Examples) -> Ledger:
    """`fresh` in place of any earlier calibration rows, so that an update can judge them again."""
    old = ledger.rows.where(~ledger.rows.has_role(CALIBRATION))
    old = replace(old, roles=[PINNED if r == CONFIRMED[CALIBRATION] else r for r in old.roles])
    own_ids = list(filter(None, fresh.ids))
    if len({*old.ids, *own_ids}) < len(old) + len(own_ids):
        fresh = fresh.with_ids([""] * len(fresh))
    ledger, fresh = ledger.naming(fresh, "calibration-")
    return ledger._replace(rows=old + replace(fresh, roles=[CALIBRATION] * len(fresh)))


def in_form_of(multilabel: bool, given: Examples) -> Examples:
    """`given`, all labelled, with one label or a list for each row as the model has."""
    if given.multilabel == multilabel or not len(given):
        return given
    if multilabel:
        return replace(given, labels=[[label] for label in given.labels])
    if [] in given.labels:
        raise InputError(
            "Some rows have no tag, and this model always gives one label. Train a new model on "
            "them, or leave them out with --empty-label skip."
        )
    if any(len(labels) > 1 for labels in given.labels):
        raise InputError(
            "Some rows have several labels, and this model gives one. Train a new model on them."
        )
    return replace(given, labels=[labels[0] for labels in given.labels])


def _split(examples: Examples, ids: set[str]) -> tuple[Examples, Examples]:
    """The rows that do not have these ids, and those that do."""
    if unknown := ids.difference(examples.ids):
        raise InputError(
            f"The model has no example with the id {min(unknown)!r}. "
            "`explain` and the examples file show the ids."
        )
    named = np.array([name in ids for name in examples.ids], np.bool_)
    return examples.where(~named), examples.where(named)


def _text_of(name: str, text: str, texts: dict[str, str]) -> str:
    """The text that a row with this id stands for. An id never overwrites another text."""
    known = texts.get(name)
    if name and known is None and text.strip():
        texts[name] = text
    if known is None or known == text:
        return text
    was_cut = len(text) >= _SPREADSHEET_CELL and known.startswith(text[:_SPREADSHEET_CELL])
    if text.strip() and not was_cut and len(set(fingerprints_of([text, known]))) > 1:
        raise InputError(
            f"The id {name!r} belongs to another text. Give the row a new id, "
            f"or remove {name!r} in the same update to replace it."
        )
    return known
