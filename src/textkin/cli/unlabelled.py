"""Reads the texts that `suggest` and `label` offer for labelling."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from textkin.cli import console
from textkin.cli.options import data_argument
from textkin.data.batches import CsvStyle, ReadOptions
from textkin.data.columns.choice import (
    ColumnChoice,
    find_id_column,
    find_text_columns,
    resolve_column,
    texts_of,
)
from textkin.data.display import listed
from textkin.errors import InputError, ModelFileError

if TYPE_CHECKING:
    from textkin.labeling.texts import Texts
    from textkin.model.model import Model

Data = Annotated[list[str], data_argument("Files or folders of texts; - is standard input.")]
Encoder = Annotated[
    str | None,
    Option(
        "--encoder",
        metavar="NAME",
        help="A sentence encoder to use, or the place of the model's own if it has moved.",
    ),
]


class Unlabelled(NamedTuple):
    texts: "Texts"
    text_columns: list[str]
    id_column: str  # What to call the ids in the output.
    csv_style: CsvStyle


def load_model(path: Path | None, encoder: str | None) -> tuple["Model | None", str | None]:
    """Also returns `encoder`, unless that only says where the model's own one is."""
    from textkin.model.model import load

    model = load(path) if path else None
    if path and model and encoder and model.trained.settings.encoder:
        return load(path, encoder), None
    return model, encoder


def read_unlabelled(
    data: Sequence[str],
    choice: ColumnChoice,
    options: ReadOptions,
    model: "Model | None",
    keep_taught: bool = False,
) -> Unlabelled:
    """Texts that `model` was taught are left out, unless `keep_taught`."""
    from textkin.data.readers.tables import open_table
    from textkin.labeling.texts import Texts

    columns = list(model.trained.source.text_columns) if model else []
    texts: list[str] = []
    ids: list[str] = []
    for source in data:
        table = open_table(source, options, expected=[*choice.named(), *columns])
        columns = find_text_columns(table, choice, columns)
        id = resolve_column(table, choice.id, "--id") if choice.id else find_id_column(table)
        for batch in table.batches():
            texts += texts_of(batch, columns)
            ids += map(str.strip, batch.strings(id)) if id else [""] * len(batch)
        if not choice.text and len(table.columns) > 1:
            table.note(f"Text column: {listed(columns)}.")
        console.notice(*table.notes)
    if not any(map(str.strip, texts)):
        raise InputError(f"{listed(list(data))} has no text to label. Check the file, and --text.")
    if model and not keep_taught:
        texts = _with_taught_blanked(model, texts)
    found = Texts(texts, ids)
    if not found:
        raise InputError("The model was already taught every one of these texts. Give new ones.")
    id_column = "source_id" if model and _ids_clash(model, found) else "id"
    return Unlabelled(found, columns, id_column, table.csv_style)


def _with_taught_blanked(model: "Model", texts: list[str]) -> list[str]:
    from textkin.text.vocabulary import fingerprints_of

    taught = set(model.trained.examples.fingerprints.tolist())
    rows = zip(texts, fingerprints_of(texts), strict=True)
    return ["" if fingerprint in taught else text for text, fingerprint in rows]


def _ids_clash(model: "Model", texts: "Texts") -> bool:
    """`update` refuses an id that names another text in the model."""
    from textkin.labeling.texts import key_of

    with suppress(ModelFileError):
        known = model.examples.texts_by_id()
        rows = ((id, key) for key, ids in texts.ids.items() for id in ids)
        return any(id in known and key_of(known[id]) != key for id, key in rows)
    return False
