"""Reads a list of classes, with their descriptions if it has any."""

from pathlib import Path

from textkin.data import names
from textkin.data.batches import ReadOptions
from textkin.data.columns.labels import merge_spellings
from textkin.data.display import listed
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

_NAME_HEADS = names.LABEL_NAMES | {"", "names"}
_DESCRIPTION_HEADS = names.BODY_NAMES | {"descriptions", "definition", "meaning", "explanation"}


def read_classes(source: str | Path, encoding: str | None = None) -> dict[str, str]:
    """Each class's description, which may be empty, by its name and in the file's order.

    The file has a name on each line, or is a table of names and then descriptions.
    """
    table = open_table(source, ReadOptions(encoding), expected=["name", "description"])
    # A first column called `feedback` or `question` is more likely a class than a heading.
    headed = any(map(_is_name, table.columns)) or any(map(_is_description, table.columns[1:]))
    if table.has_header and not headed:
        table = open_table(source, ReadOptions(encoding, header=False))
    batches = list(table.batches())
    cells = {
        column: [cell.strip() for batch in batches for cell in batch.strings(column)]
        for column in table.columns
    }
    filled = [column for column in cells if any(cells[column]) and not names.is_row_id(column)]
    if not filled:
        raise InputError(f"{table.name} names no class. Write one name on each line.")
    name = next(filter(_is_name, filled), filled[0])
    others = [column for column in filled if column != name]
    others = [column for column in others if _is_description(column)] or others
    if len(others) > 1:
        raise InputError(
            f"{table.name} has several columns that could describe the classes: {listed(others)}. "
            "Head two columns 'name' and 'description', or write one name on each line."
        )
    descriptions = cells[others[0]] if others else [""] * len(cells[name])
    classes: dict[str, str] = {}
    for label, description in zip(
        merge_spellings([*cells[name]], ())[0], descriptions, strict=True
    ):
        if label:
            classes[label] = f"{classes.get(label, '')} {description}".strip()
    return classes


def _is_name(column: str) -> bool:
    return names.key_of(column).removesuffix("name") in _NAME_HEADS


def _is_description(column: str) -> bool:
    return names.key_of(column) in _DESCRIPTION_HEADS
