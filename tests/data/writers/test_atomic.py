import errno
import os
import sys
import threading

import pytest

from textkin.data.writers import atomic
from textkin.data.writers.atomic import refuse_overwrite, replacing
from textkin.errors import TextkinError


def write(path, fault=None):
    with replacing(path) as draft:
        draft.write_text("new")
        if fault:
            raise fault


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, ""), TextkinError)],
)
def test_a_failure_leaves_the_earlier_file_and_nothing_else(saved, fault, seen):
    path = saved("old")
    with pytest.raises(seen):
        write(path, fault)
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


@pytest.mark.not_on_windows("Windows has no permission bits")
def test_a_link_is_followed_and_permissions_stay(saved, tmp_path):
    path, link = saved("old"), tmp_path / "link"
    path.chmod(0o600)
    link.symlink_to(path)
    write(link)
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "new",
        0o600,
    )


def test_a_new_file_has_normal_permissions(saved, tmp_path):
    write(tmp_path / "new")
    assert (tmp_path / "new").stat().st_mode == saved("").stat().st_mode


@pytest.mark.not_on_windows("Windows has no FIFOs")
def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert draft.is_fifo()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TextkinError, match="folder does not exist"):
        write(tmp_path / "gone" / "out.csv")


def test_an_input_is_refused_as_output_under_any_name(saved, tmp_path, symlink):
    symlink(path := saved("old"), tmp_path / "link")
    refuse_overwrite(saved("other", "other.csv"), [path])
    with pytest.raises(TextkinError, match="also an input"):
        refuse_overwrite(tmp_path / "link", [path])


@pytest.fixture
def hold_open(monkeypatch):
    """Opens a file as Excel does. Only Windows then refuses to replace it; elsewhere, a mock."""
    held, replace = {}, os.replace

    def refusing(draft, target):
        if target in held and not held[target].closed:
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, target)

    if sys.platform != "win32":
        monkeypatch.setattr(os, "replace", refusing)
    return lambda path: held.setdefault(path, path.open())


def test_finished_work_is_kept_when_its_place_is_open_in_excel(saved, hold_open, monkeypatch):
    monkeypatch.setattr(atomic, "_REPLACE_ATTEMPTS", 1)
    path, _ = saved("old", "out.csv.gz"), saved("other", "out-2.csv.gz")
    with hold_open(path), pytest.raises(TextkinError, match=r"such as Excel.*as out-3\.csv\.gz"):
        write(path)
    files = {file.name: file.read_text() for file in path.parent.iterdir()}
    assert files == {"out.csv.gz": "old", "out-2.csv.gz": "other", "out-3.csv.gz": "new"}


def test_a_reader_that_soon_lets_go_is_waited_for(saved, hold_open):
    path = saved("old")
    threading.Timer(0.2, hold_open(path).close).start()
    write(path)
    assert [file.read_text() for file in path.parent.iterdir()] == ["new"]
