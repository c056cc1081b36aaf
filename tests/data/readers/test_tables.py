import pandas as pd
import pytest

from textkin.data.readers.tables import open_table
from textkin.errors import InputError

ROWS = [["text", "label"], ["refund is late", "billing"], ["password expired", "login"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def test_parquet_is_known_by_its_content(tmp_path, rows_of, piped):
    FRAME.to_parquet(tmp_path / "data")
    assert rows_of(tmp_path / "data") == ROWS
    assert rows_of(piped((tmp_path / "data").read_bytes())) == ROWS


@pytest.mark.parametrize("name", ["data.parquet", "data.xlsx"])
def test_a_cut_file_is_called_damaged(tmp_path, name):
    path = tmp_path / name
    (FRAME.to_excel if name.endswith("xlsx") else FRAME.to_parquet)(path)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        open_table(path)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.csv does not exist"):
        open_table(tmp_path / "gone.csv")
