"""The examples that lie beside a model, as plain Parquet."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from textkin.classifiers.settings import Settings
from textkin.errors import InputError, ModelFileError
from textkin.model.examples import Examples
from textkin.model.source import Source
from textkin.model.storage.codec import decode, encode

_COLUMNS = ("id", "text", "label", "role", "group", "time")


class Recipe(NamedTuple):
    """Kept with the examples, so that they can rebuild a model whose saving was cut short."""

    settings: Settings
    source: Source
    replaces: str | None  # The checksum of the examples that the model file named until then.


class ExamplesFile(NamedTuple):
    path: Path
    checksum: str

    def read(self) -> tuple[Examples, Recipe | None]:
        """The examples. If they are newer than the model, also the recipe that they came with."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        try:
            content = self.path.read_bytes()
        except OSError as error:
            raise ModelFileError(
                f"Cannot read the examples {self.path}: {error.strerror}. "
                "Put the file that was saved with the model beside it."
            ) from error
        is_own = hashlib.sha256(content).hexdigest() == self.checksum
        try:
            file = pq.ParquetFile(pa.BufferReader(content), page_checksum_verification=True)
            recipe = decode(Recipe, json.loads(file.metadata.metadata[b"textkin"]), "recipe", {})
            if is_own or recipe.replaces == self.checksum:
                table = file.read(use_threads=False)
                examples = Examples(*(table[name].to_pylist() for name in _COLUMNS))
                return examples, None if is_own else recipe
        except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
            pass
        raise ModelFileError(
            f"{self.path} is damaged, edited or another model's. "
            "Restore the file that was saved with the model, or train a new model on this one."
        )


def examples_path(model: Path) -> Path:
    """
    >>> examples_path(Path("tickets.kin")).name, examples_path(Path("tickets.v2")).name
    ('tickets.examples.parquet', 'tickets.v2.examples.parquet')
    """
    return model.with_name(model.name.removesuffix(".kin") + ".examples.parquet")


def read_roles(path: Path) -> set[str]:
    """Those that the file's rows have, if it can be read. The texts are left unread."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        return set(pq.ParquetFile(path).read(["role"])["role"].unique().to_pylist())
    except (pa.ArrowException, OSError, KeyError):
        return set()


def write_examples(examples: Examples, recipe: Recipe, path: Path) -> str:
    """Returns the file's checksum."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text = pa.large_string()
    types: tuple[Any, ...] = (text, text, None, text, text, pa.float64())
    try:
        columns = [_column(*pair) for pair in zip(vars(examples).values(), types, strict=True)]
    except (pa.ArrowException, OverflowError) as error:
        raise InputError(
            f"The labels cannot be saved ({error}). Convert them with str()."
        ) from None
    metadata = {"textkin": json.dumps(encode(recipe, "recipe", {}))}
    table = pa.Table.from_arrays(columns, _COLUMNS, metadata=metadata)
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
