"""The examples that lie beside a model, as plain Parquet with JSON in its metadata."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.settings import Settings
from textkin.errors import InputError, ModelFileError
from textkin.model.examples import TRAINING, Examples
from textkin.model.hints import Hints
from textkin.model.ledger import Ledger
from textkin.model.source import Source

_COLUMNS = ("id", "text", "label", "role", "group", "time")
_METADATA_KEY = b"textkin"
_POOL, _NAME = "pool", "class name"  # The roles of the unlabelled rows after the examples.


class Recipe(NamedTuple):
    """Kept with the examples, so that they can rebuild a model whose saving was cut short."""

    settings: Settings
    source: Source


class ExamplesFile:
    """The bytes that an examples file had when it was read. Nothing is parsed until it is used."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.content = path.read_bytes()
        except OSError as error:
            raise ModelFileError(
                f"Cannot read the examples {path}: {error.strerror}. "
                "Put the file that was saved with the model beside it."
            ) from error

    def checksum(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def replaces(self) -> str | None:
        """The checksum that the model file named while this file was being written."""
        with self._opened() as (_, saved):
            return saved["replaces"] and str(saved["replaces"])

    def last_number(self) -> int:
        with self._opened() as (_, saved):
            return int(saved.get("last_number", 0))

    def recipe(self) -> Recipe:
        with self._opened() as (_, saved):
            return Recipe(Settings.from_json(saved["settings"]), Source.from_json(saved["source"]))

    def ledger(self) -> Ledger:
        with self._opened() as (file, saved):
            table, count = file.read(use_threads=False), saved.get("examples")
            rows, hints = _as_examples(table[:count]), _as_hints(table, saved.get("names", ()))
            numbered = bool(saved["numbered"]) if "numbered" in saved else _are_row_numbers(rows)
            tombstones = frozenset(map(str, saved.get("tombstones", ())))
            last = self.last_number()
            return Ledger(rows, numbered, last, self.checksum(), tombstones, hints=hints)

    def added_rows(self) -> Examples:
        """Those that came after training. If there are none, the texts are left unread."""
        with self._opened() as (file, _):
            roles = file.read(["role"], use_threads=False)["role"].to_pylist()
            added = [row for row, role in enumerate(roles) if role not in (TRAINING, _POOL, _NAME)]
            if not added:
                return Examples.given([], [])
            return _as_examples(file.read(use_threads=False).take(added))

    def refusal(self) -> ModelFileError:
        return ModelFileError(
            f"{self.path} is damaged, edited or another model's. "
            "Restore the file that was saved with the model, or train a new model on this one."
        )

    @contextmanager
    def _opened(self) -> Iterator[tuple[Any, dict[str, Any]]]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            file = pq.ParquetFile(pa.BufferReader(self.content), page_checksum_verification=True)
            yield file, dict(json.loads(file.metadata.metadata[_METADATA_KEY]))
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError) as error:
            raise self.refusal() from error


def _as_examples(table: Any) -> Examples:
    return Examples(*(table[name].to_pylist() for name in _COLUMNS))


def _as_hints(table: Any, names: Any) -> Hints:
    hints = Hints(tuple((label, str(text)) for label, text in names))
    if "embedding" not in table.column_names:
        return hints
    texts, roles, cells = (table[name].to_pylist() for name in ("text", "role", "embedding"))
    pool = [text for text, role in zip(texts, roles, strict=True) if role == _POOL]
    pairs = zip(texts, cells, strict=True)
    vectors = {text: np.frombuffer(cell, "<f2") for text, cell in pairs if cell}
    return hints._replace(pool=pool, embeddings=vectors)


def _with_pool(rows: Examples, hints: Hints) -> Examples:
    roles = [_NAME] * len(hints.names) + [_POOL] * len(hints.pool)
    blank: list[Any] = [None] * len(roles)
    return rows + Examples(blank, hints.texts, blank, roles, blank, blank)


def _are_row_numbers(rows: Examples) -> bool:
    """Version 0.2.0 did not record whose the ids are."""
    ids = [name for name in rows.ids if not name.startswith("calibration-")]
    return all(name == str(number) for number, name in enumerate(ids, 1))


def write_examples(ledger: Ledger, recipe: Recipe, replaces: str | None, path: Path) -> str:
    """Returns the file's checksum."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, hints = pa.large_string(), ledger.hints
    rows = _with_pool(ledger.rows, hints) if hints.pool else ledger.rows
    types: tuple[Any, ...] = (text, text, None, text, text, pa.float64())
    try:
        columns = [_column(*pair) for pair in zip(vars(rows).values(), types, strict=True)]
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"The labels cannot be saved ({error}). Convert them with str()."
        ) from None
    saved = {
        "settings": recipe.settings.as_json(),
        "source": recipe.source.as_json(),
        "replaces": replaces,
        "numbered": ledger.numbered,
        "last_number": ledger.last_number,
        "tombstones": sorted(ledger.tombstones),
        "examples": len(ledger.rows),
        "names": hints.names,
    }
    table = pa.Table.from_arrays(columns, _COLUMNS, metadata={_METADATA_KEY: json.dumps(saved)})
    if hints.pool:
        vectors = map(hints.embeddings.get, rows.texts)
        cells = [None if vector is None else vector.astype("<f2").tobytes() for vector in vectors]
        table = table.append_column("embedding", pa.array(cells, pa.large_binary()))
    pq.write_table(
        table, path, compression="zstd", write_page_checksum=True, write_statistics=False
    )
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _column(values: list[Any], kind: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(values, kind)
    except UnicodeEncodeError:  # Half an emoji, from a text that was cut. Tokens read it as "?".
        return pa.array([value and value.encode(errors="replace") for value in values], kind)
