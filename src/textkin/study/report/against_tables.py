"""Two models side by side, as tables of text for the terminal and the page."""

from textkin.classifiers.label_modes import Label
from textkin.data.display import counted, name_of, percent, quote
from textkin.study.report.against import Against
from textkin.study.report.figures import accuracy_name
from textkin.study.text_table import TextTable


def against_tables(against: Against, most: int) -> list[TextTable]:
    """None has more than `most` classes or rows."""
    tables = _totals(against), *_classes(against, most), _rows(against, most)
    return [table for table in tables if table.rows]


def _totals(against: Against) -> TextTable:
    names = {"accuracy": accuracy_name(against.new.examples.multilabel), "macro_f1": "Macro-F1"}
    names |= {"coverage": "Coverage", "precision": "Precision"}
    rows = [
        [heading, *_change(getattr(against.old, name), getattr(against.new, name))]
        for name, heading in names.items()
    ]
    mended, broken = against.discordant
    note = f"the new model mends {counted(mended, 'text')}, and breaks {broken:,}"
    if promised := against.new.promised:
        note += f"; answers are at {promised * 100:g}% precision"
    return TextTable.of_rows("Both models", note, ["Figure", "Old", "New", "Points"], rows)


def _classes(against: Against, most: int) -> list[TextTable]:
    groups = {
        "Classes that gained": [one for one in against.classes if one.new_f1 > one.old_f1],
        "Classes that lost": [one for one in against.classes[::-1] if one.new_f1 < one.old_f1],
    }
    return [
        TextTable.of_rows(
            title,
            _shown(len(classes), most),
            ["Class", "Rows", "Old F1", "New F1", "Points"],
            [
                [name_of(one.label), f"{one.rows:,}", *_change(one.old_f1, one.new_f1)]
                for one in classes[:most]
            ],
        )
        for title, classes in groups.items()
    ]


def _rows(against: Against, most: int) -> TextTable:
    rows = [
        [
            one.change,
            name_of(one.id),
            name_of(one.label),
            _answer(one.old_guess, one.old_prediction),
            _answer(one.new_guess, one.new_prediction),
            quote(one.text),
        ]
        for one in against.changed[:most]
    ]
    headings, note = (
        ["Change", "Id", "Label", "Old", "New", "Text"],
        _shown(len(against.changed), most),
    )
    return TextTable.of_rows("Rows whose answers changed", note, headings, rows, len(headings))


def _answer(guess: Label, prediction: Label | None) -> str:
    """
    >>> _answer("billing", None), _answer(["grain", "wheat"], ["grain"])
    ('billing (abstained)', 'grain (abstained on wheat)')
    """
    if prediction is None:
        return f"{name_of(guess)} (abstained)"
    held_back = [one for one in guess if one not in prediction] if type(guess) is list else []
    return name_of(prediction) + f" (abstained on {name_of(held_back)})" * bool(held_back)


def _change(old: float | None, new: float | None) -> list[str]:
    points = percent(None) if old is None or new is None else f"{100 * (new - old):+.1f}"
    return [percent(old), percent(new), points]


def _shown(count: int, most: int) -> str:
    return f"the first {most} of {count:,}; --json lists all" if count > most else f"{count} in all"
