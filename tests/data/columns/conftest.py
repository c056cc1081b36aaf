import pytest

from textkin.data.writers.output import write_rows


@pytest.fixture
def table(tmp_path):
    def save(name="data.csv", **columns):
        write_rows(tmp_path / name, columns)
        return tmp_path / name

    return save
