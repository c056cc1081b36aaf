import io
import sys

import pytest

from textkin.data.batches import ReadOptions
from textkin.data.readers.tables import open_table


@pytest.fixture
def saved(tmp_path):
    """Save text or bytes as a file."""

    def save(content, name="data.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def rows_of():
    """A source's column names and then its rows, as text."""

    def read(source, **options):
        table = open_table(source, ReadOptions(**options))
        assert list(table.sample) == table.columns  # Sampling must not use up a pipe.
        batches = [map(batch.strings, table.columns) for batch in table.batches()]
        return [table.columns] + [
            list(row) for cells in batches for row in zip(*cells, strict=True)
        ]

    return read


@pytest.fixture
def piped(monkeypatch):
    def pipe(content):
        data = content if isinstance(content, bytes) else content.encode()
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        return "-"

    return pipe
