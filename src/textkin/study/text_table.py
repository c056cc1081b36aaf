"""A table whose cells are already text, so that a terminal and a page show the same."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class TextTable(NamedTuple):
    title: str
    note: str
    columns: dict[str, list[str]]  # By heading.
    name_columns: int  # The columns on the left that say what a row is.
    best: int | None = None

    @classmethod
    def of_rows(
        cls,
        title: str,
        note: str,
        headings: Sequence[str],
        rows: Sequence[Sequence[str]],
        name_columns: int = 1,
    ) -> "TextTable":
        columns = {name: [row[place] for row in rows] for place, name in enumerate(headings)}
        return cls(title, note, columns, name_columns)

    @property
    def rows(self) -> list[tuple[str, ...]]:
        return list(zip(*self.columns.values(), strict=True))

    @property
    def width(self) -> int:
        return sum(2 + max(map(len, [name, *cells])) for name, cells in self.columns.items())

    def within(self, width: int, dispensable: Iterable[str]) -> "TextTable":
        """Without as many of the `dispensable` columns, in their order, as it takes to fit."""
        table = self
        for name in dispensable:
            if table.width > width and name in table.columns:
                columns = {other: cells for other, cells in table.columns.items() if other != name}
                is_name = list(table.columns).index(name) < table.name_columns
                table = table._replace(columns=columns, name_columns=table.name_columns - is_name)
        return table
