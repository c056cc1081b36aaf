"""What an adapter makes of a tool's export."""

from collections.abc import Callable, Collection, Iterable, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from textkin.data.batches import Batch, Table
from textkin.errors import InputError


class Gap(Enum):
    """Why a row has no label."""

    UNLABELLED = auto()  # Skipped or never seen, whatever --empty-label says.
    EMPTY = auto()  # An empty cell.
    DISPUTED = auto()
    UNCLEAR = auto()  # The file writes "no tag" and "unlabelled" alike.


Annotation = list[str] | str | Gap
"""A row's labels. An empty list means that no tag applies."""


class Export(NamedTuple):
    tool: str
    label_columns: Sequence[str]
    labels: Callable[[str], Sequence[Annotation]]
    """Reads one of `label_columns`."""
    bookkeeping: Collection[str] = ()
    """The tool's own columns, which are never taken for the text."""
    separator: str | None = None
    """What the tool puts between the labels in a cell."""
    has_annotators: bool = True
    """Whether rows with one id and text are several people's annotations of it."""


Adapter = Callable[[Table, Batch], Export | None]
"""Takes a table and all its rows. Returns None if they are not from its tool."""


def each_record(table: Table, tool: str, read: Callable[..., Any], *columns: Any) -> list[Any]:
    """`read` of each row's cells. A record of another shape than it expects is named."""
    results = []
    try:
        for cells in zip(*columns, strict=True):
            results.append(read(*cells))
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = error if type(error) is ValueError else "a field is missing or of the wrong type"
        raise InputError(
            f"{table.name}, record {len(results) + 1:,}: not a valid {tool} annotation ({cause}). "
            "Mend or remove it, or export the file again."
        ) from None
    return results


def label_names(labels: Any) -> list[str]:
    if not isinstance(labels, list) or any(isinstance(one, list | dict | None) for one in labels):
        raise ValueError("its labels are not a list of names")
    return [str(label) for label in labels]


def agreed(annotations: Iterable[Annotation]) -> Annotation:
    """The labels that everyone who labelled a text gave it.

    >>> agreed([["a", "b"], Gap.UNLABELLED, ["b", "a"]]), agreed([["a"], ["b"]]).name
    (['a', 'b'], 'DISPUTED')
    """
    given = [one for one in annotations if one is not Gap.UNLABELLED]
    if not given:
        return Gap.UNLABELLED
    distinct = {frozenset(one if isinstance(one, list) else [one]) for one in given}
    return given[0] if len(distinct) == 1 else Gap.DISPUTED


def doubting_empty(annotations: list[Annotation]) -> list[Annotation]:
    """Choosing nothing is clearly an answer only where people could choose several labels."""
    if any(isinstance(one, list) and len(one) > 1 for one in annotations):
        return annotations
    return [one or Gap.UNCLEAR for one in annotations]
