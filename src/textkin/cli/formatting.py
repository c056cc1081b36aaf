"""Prints findings in the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from textkin.cli import console
from textkin.data.display import name_of, percent

if TYPE_CHECKING:
    from textkin.model.evaluation import ClassFigures
    from textkin.model.scorecard import ClassScores
    from textkin.study.report.figures import Figure
    from textkin.study.text_table import TextTable


def show_figures(heading: str, figures: Sequence["Figure"]) -> None:
    console.say("", f"{heading}:")
    console.table(["", "", ""], figures, "lrl", indent=2)


def show_table(table: "TextTable") -> None:
    console.say(f"{table.title}: {table.note}")
    console.table(list(table.columns), table.rows, "l" * table.name_columns, indent=2)


def show_classes(
    title: str, classes: Sequence["ClassScores | ClassFigures"], *more: tuple[str, Sequence[str]]
) -> None:
    """Each of `more` is a further column, with its heading."""
    rows = [
        [
            name_of(one.label),
            f"{one.rows:,}",
            *map(percent, (one.precision, one.recall, one.f1)),
            *(cells[row] for _, cells in more),
        ]
        for row, one in enumerate(classes)
    ]
    console.table([title, "Rows", "Precision", "Recall", "F1", *dict(more)], rows)
    if any(percent(None) in row[2:] for row in rows):
        console.say("A dash is undefined: there is no guess, row or answer to count.")
