"""What an audit found, and its table for correcting labels."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from textkin.classifiers.label_modes import Label
from textkin.model.explanation import Example

_RIVALS = 3


@dataclass(frozen=True)
class Row:
    row: int  # Its place in the input, from 0.
    id: str
    text: str
    label: Label


@dataclass(frozen=True)
class Suspect(Row):
    suggested: Label
    score: float  # How strongly a model that never saw the row rejects its label, up to 1.
    words: list[str] = field(default_factory=list)  # Those for the suggestion, strongest first.
    neighbors: list[Example] = field(default_factory=list)  # The nearest examples that back it.


@dataclass(frozen=True)
class Conflict:
    """Duplicates or near-copies whose labels differ."""

    rows: list[Row]
    exact: bool  # Whether some that differ in label read exactly alike.


@dataclass(frozen=True)
class Overlap:
    """Two classes that are each taken for the other."""

    first: Label
    second: Label
    first_as_second: int
    second_as_first: int
    share: float  # Of the two classes' rows.
    merge: tuple[Label, Label]  # The smaller class, and the larger one to merge it into.
    accuracy: float  # On all held-out rows,
    merged_accuracy: float  # and of the same guesses if the two classes were one.


@dataclass(frozen=True, repr=False)
class Audit:
    """Each list has its worst case first."""

    rows: int
    skipped: int  # For want of a text or a label.
    suspects: list[Suspect]
    conflicts: list[Conflict]
    overlaps: list[Overlap]
    unjudged: list[Label]  # Classes with too few rows to check. Their rows are never suspects.
    _twins: dict[int, int]  # For each listed row, the one that stands for all with its text.

    def __repr__(self) -> str:
        counts = (f"{len(getattr(self, n))} {n}" for n in ("suspects", "conflicts", "overlaps"))
        return f"<textkin.Audit of {self.rows} rows: {', '.join(counts)}>"

    def columns(self) -> dict[str, list[Any]]:
        """A table to correct in its `label` column and give to `update`: suspects, then conflicts.

        A text has one line, since `update` gives its label to every row with that text.
        """
        rivals = {row.row: ids for group in self.conflicts for row, ids in _rivals(group)}
        by_text: dict[int, Row] = {}
        for row in (*self.suspects, *(row for group in self.conflicts for row in group.rows)):
            by_text.setdefault(self._twins[row.row], row)
        lines = list(by_text.values())
        suspects = [row if isinstance(row, Suspect) else None for row in lines]
        return {
            "id": [row.id for row in lines],
            "text": [row.text for row in lines],
            "label": [row.label for row in lines],
            "suggested": [row and row.suggested for row in suspects],
            "score": [row and round(row.score, 5) for row in suspects],
            "words": [row and ", ".join(row.words) for row in suspects],
            "similar_to": [row and ", ".join(one.id for one in row.neighbors) for row in suspects],
            "conflicts_with": [rivals.get(row.row) for row in lines],
        }

    def as_dict(self) -> dict[str, Any]:
        lists = {name: getattr(self, name) for name in ("suspects", "conflicts", "overlaps")}
        counts = {"rows": self.rows, "skipped": self.skipped, "unjudged": self.unjudged}
        return counts | {name: list(map(asdict, items)) for name, items in lists.items()}


def _rivals(conflict: Conflict) -> Iterator[tuple[Row, str]]:
    """Each row, with the id and label of the first row of a few other labels."""
    firsts: dict[frozenset[Label], Row] = {}
    for row in conflict.rows:
        firsts.setdefault(label_set(row.label), row)
    shown = list(firsts.items())[: _RIVALS + 1]
    for row in conflict.rows:
        others = (other for labels, other in shown if labels != label_set(row.label))
        yield row, ", ".join(f"{other.id} ({other.label})" for other in others)


def label_set(label: Label) -> frozenset[Label]:
    return frozenset(label if type(label) is list else [label])
