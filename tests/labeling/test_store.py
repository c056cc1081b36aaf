import shutil
import sqlite3
from contextlib import closing

import pytest

from textkin.errors import TextkinError
from textkin.labeling.store import VERSION, Store


def test_another_reader_sees_a_decision_as_soon_as_it_is_added(tmp_path):
    with closing(Store(tmp_path / "a.db")) as store:
        store.add("nul \x00 and 猫", "7", ["cat"], "random")
        shutil.copy(tmp_path / "a.db", tmp_path / "copy.db")
        with closing(Store(tmp_path / "copy.db")) as copy:
            assert copy.decisions() == [(1, "nul \x00 and 猫", "7", ["cat"], "random")]


def test_a_store_that_is_in_use_is_refused_until_it_is_closed(tmp_path):
    with closing(Store(tmp_path / "a.db")), pytest.raises(TextkinError, match="Another textkin"):
        Store(tmp_path / "a.db")
    Store(tmp_path / "a.db").close()
    assert [path.name for path in tmp_path.iterdir()] == ["a.db"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (f"PRAGMA user_version = {VERSION + 1}", f"version {VERSION + 1}.*{VERSION}. Upgrade"),
        ("PRAGMA application_id = 0", "another program's"),
        (None, "not a database"),
    ],
)
def test_a_newer_or_foreign_file_is_refused_and_left_alone(tmp_path, change, message):
    path = tmp_path / "a.db"
    Store(path).close()
    if change:
        with closing(sqlite3.connect(path)) as database:
            database.execute(change)
    else:
        path.write_text("some notes\n" * 100)
    before = path.read_bytes()
    with pytest.raises(TextkinError, match=message):
        Store(path)
    assert path.read_bytes() == before
