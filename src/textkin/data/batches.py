"""What every reader gives: a table that yields its rows in batches of bounded size."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from textkin.data.cells import texts_in

if TYPE_CHECKING:
    from textkin.kernels.packed import Packed

SAMPLE_ROWS = 1_000


@dataclass(frozen=True)
class ReadOptions:
    """What is known about a file before it is read. None means: detect it."""

    encoding: str | None = None
    sheet: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    format: str | None = None
    expected_columns: tuple[str, ...] = ()
    """Names or positions from the user or the model. They help to tell a header from data."""
    labelled: bool = False
    """Whether the file must have a label column, and so cannot be plain lines."""

    @property
    def expected_names(self) -> list[str]:
        return [name for name in self.expected_columns if not name.isdecimal()]


class Batch:
    """Consecutive rows, held by column. A column that the batch lacks reads as missing values."""

    def __init__(self, cells: dict[str, list[Any]], *, all_text: bool = False) -> None:
        self.columns = list(cells)
        self.size = len(next(iter(cells.values()), ()))
        self._cells = cells
        self._all_text = all_text

    def __len__(self) -> int:
        return self.size

    def cells(self, column: str) -> list[Any]:
        """A column's values, in the types that the file gave them."""
        return self._cells[column] if column in self._cells else [None] * self.size

    def strings(self, column: str) -> list[str]:
        if self._all_text and column in self._cells:
            return self._cells[column]
        return texts_in(self.cells(column))

    def packed(self, column: str) -> "Packed":
        """`strings`, as a writer takes them. A reader that has the bytes gives them as they are."""
        from textkin.kernels.packed import Packed  # `--help` must not load NumPy.

        return Packed.of(self.strings(column))

    def texts(self, column: str) -> Sequence[str]:
        """`strings`, as a model takes them. A reader that has the bytes makes no string."""
        return self.strings(column)


class JoinedBatch(Batch):
    """Batches end to end, or their first `size` rows."""

    def __init__(self, batches: list[Batch], size: int | None = None) -> None:
        self.columns = list(dict.fromkeys(name for batch in batches for name in batch.columns))
        self.size = sum(map(len, batches)) if size is None else size
        self._batches = batches

    def cells(self, column: str) -> list[Any]:
        return [cell for batch in self._batches for cell in batch.cells(column)][: self.size]

    def strings(self, column: str) -> list[str]:
        return [cell for batch in self._batches for cell in batch.strings(column)][: self.size]


class CsvStyle(NamedTuple):
    """What CSV must be like to open in the spreadsheet that an input came from."""

    delimiter: str = ","
    bom: bool = False


@dataclass
class Table:
    """An input. It holds no open file; a file can be read again, a pipe only once."""

    name: str
    format: str
    columns: list[str]
    read: Callable[[], Iterator[Batch]]
    notes: list[str] = field(default_factory=list)
    """What the user should know about how it was read. Reading may add more."""
    has_header: bool = True
    rereadable: bool = True
    row_count: int | None = None
    """Known in advance for some formats only."""
    arrow_schema: Any = None
    repeats: dict[str, str] = field(default_factory=dict)
    """The columns whose name an earlier one has in the file, each with that name."""
    csv_style: CsvStyle = field(default_factory=CsvStyle)

    def __post_init__(self) -> None:
        self._started: tuple[list[Batch], Iterator[Batch]] | None = None

    def batches(self) -> Iterator[Batch]:
        """Every row, in order. No batch is empty."""
        head, rest = self._started or ([], self.read())
        self._started = None
        while head:
            yield head.pop()
        yield from filter(len, rest)

    @cached_property
    def sample(self) -> dict[str, list[str]]:
        """The text of the first rows, by column."""
        rest = self.read()
        first = next(filter(len, rest), None)
        if not self.rereadable:
            self._started = ([first] if first else [], rest)
        return {name: first.strings(name)[:SAMPLE_ROWS] if first else [] for name in self.columns}

    @property
    def distinct_columns(self) -> list[str]:
        return [column for column in self.columns if column not in self.repeats]

    def with_repeats(self, columns: Sequence[str]) -> list[str]:
        """Each of `columns`, followed by the others of its name."""
        alike = (c for name in columns for c in self.columns if name in (c, self.repeats.get(c)))
        return list(dict.fromkeys(alike))

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)


def column_names(header: Sequence[str]) -> list[str]:
    """A header's cells as distinct names.

    >>> column_names(["text", "", "text"])
    ['text', 'column_2', 'text_3']
    """
    names: dict[str, None] = {}
    for position, cell in enumerate(header, 1):
        name = cell if cell.strip() else f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return list(names)
