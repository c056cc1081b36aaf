"""The labelled rows that a model is made from."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np

from textkin.classifiers.label_modes import NO_TAG, Label
from textkin.data.columns.choice import AS_READ
from textkin.data.columns.times import parse_times
from textkin.data.limits import MAX_CLASSES
from textkin.data.values import as_column, as_labels, as_texts
from textkin.errors import InputError
from textkin.kernels.arrays import Mask, Offsets
from textkin.kernels.sparse import Sparse

TRAINING, CALIBRATION, PINNED = "training", "calibration", "pinned"
SAMPLE = "sample"  # Added by an update as a random sample: like a training row, but kept safe.
CHOSEN = "chosen"  # Picked for labelling because it was hard, and so not a fair sample.
# Users pin the rows that a model gets wrong. If those just left the calibration, the promise
# would rest on the easy rest. So a pin that only confirms a label is still judged.
CONFIRMED = {
    TRAINING: "confirmed training",
    SAMPLE: "confirmed training",
    CALIBRATION: "confirmed calibration",
    CHOSEN: PINNED,
}
PINS = tuple(CONFIRMED.values())
FAIR = (TRAINING, SAMPLE, CONFIRMED[TRAINING])  # The roles whose held-out rows calibrate.
EMPTY_LABELS = ("no-tag", "skip")
_ROW_ID = re.compile("row-([0-9]{1,18})")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Examples:
    """Columns of equal length."""

    ids: list[str]
    texts: list[str]
    labels: list[Label]
    roles: list[str]
    groups: list[str | None]
    times: list[float | None]

    def __len__(self) -> int:
        return len(self.ids)

    def __add__(self, other: "Examples") -> "Examples":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Examples(*(own + more for own, more in pairs))

    @classmethod
    def given(
        cls, texts: Any, labels: Any, ids: Any = None, groups: Any = None, times: Any = None
    ) -> "Examples":
        """Every row as the user gave it. Without `ids`, each gets its number, from 1.

        A row that lacks an id among rows that have one gets no bare number, which could be
        taken for one of theirs.

        >>> Examples.given(["a", "b", "c"], [0, 1, 0], ids=[3, 4, None]).ids
        ['3', '4', 'row-3']
        """
        rows = cls.additions(texts, labels, ids, groups, times)
        if ids is None:
            return rows.with_ids(list(map(str, range(1, len(rows) + 1))))
        if all(rows.ids):
            return rows
        numbered = enumerate(rows.ids, highest_number(rows.ids, _ROW_ID) + 1)
        return rows.with_ids([name or f"row-{number}" for number, name in numbered])

    @classmethod
    def additions(
        cls, texts: Any, labels: Any, ids: Any = None, groups: Any = None, times: Any = None
    ) -> "Examples":
        """Rows for an existing model, whose ledger will name those that have an empty id."""
        texts = list(as_texts(texts))
        labels = _as_long(texts, as_labels(labels), "labels")
        if list in map(type, labels):
            labels = [_as_list(label) for label in labels]
        names = [""] * len(texts)
        if ids is not None:
            ids = _as_long(texts, as_column(ids, "ids"), "ids")
            names = ["" if name is None else str(name) for name in ids]
        blank: list[Any] = [None] * len(texts)
        if groups is not None:
            groups = _as_long(texts, as_column(groups, "groups"), "groups")
            groups = [None if group in (None, "") else str(group) for group in groups]
        if times is not None:
            times = parse_times(_as_long(texts, as_column(times, "times"), "times"), "times")
        return cls(names, texts, labels, [TRAINING] * len(texts), groups or blank, times or blank)

    @property
    def multilabel(self) -> bool:
        return any(type(label) is list for label in self.labels[:1])

    def texts_by_id(self) -> dict[str, str]:
        return dict(zip(self.ids, self.texts, strict=True))

    def with_ids(self, ids: list[str]) -> "Examples":
        return replace(self, ids=ids)

    def take(self, rows: Sequence[int]) -> "Examples":
        return Examples(*(list(map(column.__getitem__, rows)) for column in vars(self).values()))

    def where(self, kept: Sequence[bool] | Mask) -> "Examples":
        return self if np.all(kept) else self.take(np.flatnonzero(kept).tolist())

    def has_role(self, *roles: str) -> Mask:
        return np.fromiter(map(set(roles).__contains__, self.roles), np.bool_, len(self))

    def reading_empty(self, empty_label: str | None) -> "Examples":
        """By default, `[]` means "no tag", and a missing label that the row is unlabelled."""
        if empty_label in (None, AS_READ):
            return self
        if empty_label not in EMPTY_LABELS:
            raise InputError(f"empty_label cannot be {empty_label!r}. Use 'no-tag' or 'skip'.")
        if empty_label == "skip":
            return replace(self, labels=[None if label == [] else label for label in self.labels])
        if None not in self.labels:
            return self
        return replace(self, labels=[_as_list(label) or [] for label in self.labels])

    def with_roles(self, role: str, picked: Any = None) -> "Examples":
        """`picked` may say of a row that it was drawn at "random", or was "chosen"."""
        if picked is None:
            return replace(self, roles=[role] * len(self))
        drawn = TRAINING if role == TRAINING else SAMPLE
        roles = {"random": drawn, "chosen": CHOSEN}
        roles = {how: CONFIRMED[role] for how, role in roles.items()} if role == PINNED else roles
        roles |= {"": role}
        column = _as_long(self.texts, as_column(picked, "picked"), "picked")
        hows = [str(how or "").strip().lower() for how in column]
        if unknown := set(hows) - roles.keys():
            raise InputError(f"picked cannot be {min(unknown)!r}. Use 'random' or 'chosen'.")
        return replace(self, roles=[roles[how] for how in hows])

    def labelled(self) -> "Examples":
        return self.where([label is not None for label in self.labels])

    def with_text(self) -> "Examples":
        if all(self.texts) and not any(map(str.isspace, self.texts)):
            return self
        return self.where([bool(text.strip()) for text in self.texts])

    def unknown_labels(self, classes: Sequence[Label]) -> dict[Label, int]:
        """The labels that are not among `classes`, and how many rows have each."""
        known, sizes = set(classes), self._sizes(self.labels)
        return {label: size for label, size in sizes.items() if label not in known}

    def check_ids(self) -> None:
        if len(set(self.ids)) < len(self):
            repeated = Counter(self.ids).most_common(1)[0][0]
            raise InputError(f"The id {repeated!r} names more than one row. Give each its own.")

    def classes(self, order: Offsets, named: Sequence[Label] = ()) -> list[Label]:
        """The commonest first, and equals as they are met in `order`: names play no part."""
        sizes = self._sizes([self.labels[row] for row in order.tolist()])
        sizes.update(dict.fromkeys(named, 0))
        if len(sizes) > MAX_CLASSES:
            raise InputError(
                f"There are {len(sizes):,} different labels, and the limit is {MAX_CLASSES:,}. "
                "Check that the texts and the labels are not swapped."
            )
        if len({type(label) if isinstance(label, str | bool) else Real for label in sizes}) > 1:
            raise InputError("The labels are of several types. Convert them all with str().")
        for label in sizes:
            if isinstance(label, str) and _SURROGATE.search(label):
                raise InputError(f"The label {label!a} holds half a character. Mend or remove it.")
        return [label for label, _ in sizes.most_common()]

    def _sizes(self, labels: Sequence[Label]) -> Counter[Label]:
        return Counter((one for row in labels for one in row) if self.multilabel else labels)


def as_targets(labels: Sequence[Label], classes: Sequence[Label]) -> Sparse:
    """Rows by classes. A row may be one label, a list of them, or None.

    An empty list is the class NO_TAG, if that is among the classes.
    """
    numbers = {label: number for number, label in enumerate(classes)}
    try:
        return Sparse.one_hot(np.array([numbers[label] for label in labels], "u4"), len(classes))
    except (KeyError, TypeError):
        no_tag = [numbers[NO_TAG]] if NO_TAG in numbers else []
        rows = [
            no_tag if label == [] else [numbers[one] for one in _as_list(label) or ()]
            for label in labels
        ]
        return Sparse.of_lists(rows, len(classes))


def highest_number(ids: Sequence[str], pattern: re.Pattern[str]) -> int:
    """The highest that `pattern` captures from a whole id, or 0."""
    return max((int(match[1]) for match in map(pattern.fullmatch, ids) if match), default=0)


def text_key(text: str) -> bytes:
    """Equal for a text and its saved form, in which half a character has become "?"."""
    return text.encode(errors="replace")


def label_key(label: Label) -> tuple[str, ...]:
    """Equal for labels that a file would give alike, such as 1, 1.0, "1" and ["1"]."""
    labels = label if type(label) is list else [label]
    whole = (int(one) if isinstance(one, float) and one.is_integer() else one for one in labels)
    return tuple(sorted(map(str, whole)))


def _as_list(label: Label) -> list[Label] | None:
    if label is None:
        return None
    return list(dict.fromkeys(label)) if type(label) is list else [label]


def _as_long(texts: list[str], column: list[Any], name: str) -> list[Any]:
    if len(column) != len(texts):
        raise InputError(
            f"There are {len(texts):,} texts and {len(column):,} {name}. Give one for each text."
        )
    return column
