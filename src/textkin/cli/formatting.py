"""Formats labels, texts and evaluation tables for the terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from textkin.cli import console
from textkin.cli.console import percent
from textkin.data.display import excerpt

if TYPE_CHECKING:
    from textkin.model.evaluation import ClassFigures, Evaluation

_LONGEST_NAME, _LONGEST_QUOTE = 60, 200


def name_of(label: Any) -> str:
    """
    >>> name_of(7), name_of(["billing", "login"])
    ('7', 'billing, login')
    """
    if isinstance(label, list):
        return ", ".join(map(name_of, label))
    return excerpt(str(label), _LONGEST_NAME)


def quote(text: str) -> str:
    """The start of a text, on one line."""
    return excerpt(" ".join(text.split()), _LONGEST_QUOTE)


def show_scores(evaluation: "Evaluation") -> None:
    def interval(bounds: tuple[float, float]) -> str:
        return f"95% interval {percent(bounds[0])} to {percent(bounds[1])}"

    several = evaluation.examples.multilabel
    accuracy = "All labels right" if several else "Accuracy"
    rows = [
        [accuracy, percent(evaluation.accuracy), interval(evaluation.accuracy_interval)],
        ["Macro-F1", percent(evaluation.macro_f1), interval(evaluation.macro_f1_interval)],
    ]
    if several:
        rows.append(["Micro-F1", percent(evaluation.micro_f1), ""])
    console.table(["", "", ""], rows, "lrl", indent=2)


def show_classes(title: str, classes: Sequence["ClassFigures"], *, answers: bool) -> None:
    """`answers` adds how often each class was the answer, and how many of those were right."""
    headers = [title, "Rows", "Precision", "Recall", "F1", *(["Answers", "Right"] * answers)]
    rows = [
        [
            name_of(one.label),
            f"{one.rows:,}",
            *map(percent, (one.precision, one.recall, one.f1)),
            f"{one.answered:,}",
            percent(one.answered_precision),
        ][: len(headers)]
        for one in classes
    ]
    console.table(headers, rows)
    if any(percent(None) in row[2:] for row in rows):
        console.say("A dash is undefined: there is no guess, row or answer to count.")
