"""Applies a user's additions, corrections and removals to a model's examples."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from textkin.errors import InputError
from textkin.model.examples import CALIBRATION, CONFIRMED, PINNED, Examples, Label
from textkin.text.tokens import tokenize
from textkin.text.vocabulary import chunks_of

_SPREADSHEET_CELL = 32_000  # A longer text may come back from a spreadsheet cut short.


def correct(old: Examples, given: Examples, named: bool, remove: Iterable[str]) -> Examples:
    """Each `given` row is pinned, and so is every row with the same text. The last word wins.

    If `named`, its ids are the user's own, and one that is known relabels that row.
    """
    ever_used, old = old.ids, _without(old, set(remove))
    given = in_form_of(old.multilabel, given)
    if named:
        texts = old.texts_by_id()
        rows = zip(given.ids, given.texts, strict=True)
        given = replace(given, texts=[_text_of(name, text, texts) for name, text in rows])
    given = given.with_text()
    old_prints, new_prints = _fingerprints(old.texts), _fingerprints(given.texts)
    pins: dict[int, Label] = dict(zip(new_prints, given.labels, strict=True))
    labels, roles = list(old.labels), list(old.roles)
    for row, key in enumerate(old_prints):
        if key in pins:
            same = {*labels[row]} == {*pins[key]} if old.multilabel else labels[row] == pins[key]
            labels[row], roles[row] = (
                pins[key],
                CONFIRMED.get(roles[row], roles[row]) if same else PINNED,
            )
    old = replace(old, labels=labels, roles=roles)
    keys: Sequence[str | int] = given.ids if named else new_prints
    held: set[str | int] = {*old.ids, *old_prints}
    added = [
        row for key, row in {key: row for row, key in enumerate(keys)}.items() if key not in held
    ]
    new = given.take(added)
    ids = new.ids if named else _free_ids(ever_used, len(new))
    labels = [pins[new_prints[row]] for row in added]
    return old + replace(new, ids=ids, labels=labels, roles=[PINNED] * len(new))


def unusable(given: Examples, old: Examples, named: bool) -> int:
    """The rows with no label, or with neither a text nor a known id."""
    known = set(old.ids) if named else set()
    rows = zip(given.ids, given.texts, given.labels, strict=True)
    return sum(label is None or not (text.strip() or name in known) for name, text, label in rows)


def with_calibration(old: Examples, fresh: Examples, named: bool) -> Examples:
    """`fresh` in place of any earlier calibration rows, so that an update can judge them again."""
    old = old.where(~old.has_role(CALIBRATION))
    old = replace(old, roles=[PINNED if r == CONFIRMED[CALIBRATION] else r for r in old.roles])
    usable = named and len({*old.ids, *fresh.ids}) == len(old) + len(fresh)
    ids = fresh.ids if usable else _free_ids(old.ids, len(fresh), "calibration-")
    return old + replace(fresh, ids=ids, roles=[CALIBRATION] * len(fresh))


def in_form_of(multilabel: bool, given: Examples) -> Examples:
    """`given`, all labelled, with one label or a list for each row as the model has."""
    if given.multilabel == multilabel or not len(given):
        return given
    if multilabel:
        return replace(given, labels=[[label] for label in given.labels])
    if any(len(labels) > 1 for labels in given.labels):
        raise InputError(
            "Some rows have several labels, and this model gives one. Train a new model on them."
        )
    return replace(given, labels=[labels[0] for labels in given.labels])


def _free_ids(taken: Sequence[str], wanted: int, prefix: str = "") -> list[str]:
    endings = (name.removeprefix(prefix) for name in taken if name.startswith(prefix))
    last = max((int(end) for end in endings if end.isdecimal() and len(end) < 99), default=0)
    return [f"{prefix}{number}" for number in range(last + 1, last + 1 + wanted)]


def _without(examples: Examples, ids: set[str]) -> Examples:
    if unknown := ids.difference(examples.ids):
        raise InputError(
            f"The model has no example with the id {min(unknown)!r}. "
            "`explain` and the examples file show the ids."
        )
    return examples.where([name not in ids for name in examples.ids])


def _text_of(name: str, text: str, texts: dict[str, str]) -> str:
    """The text that a row with this id stands for. An id never overwrites another text."""
    known = texts.get(name)
    if known is None and text.strip():
        texts[name] = text
    if known is None or known == text:
        return text
    was_cut = len(text) >= _SPREADSHEET_CELL and known.startswith(text[:_SPREADSHEET_CELL])
    if text.strip() and not was_cut and len(set(_fingerprints([text, known]))) > 1:
        raise InputError(
            f"The id {name!r} belongs to another text. Give the row a new id, "
            f"or remove {name!r} in the same update to replace it."
        )
    return known


def _fingerprints(texts: Sequence[str]) -> list[int]:
    return [key for chunk in chunks_of(texts) for key in tokenize(chunk).fingerprints().tolist()]
