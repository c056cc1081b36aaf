import errno
import os

import pytest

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


def test_a_pipe_is_written_in_place(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert draft.is_fifo()


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(TextkinError, match="folder does not exist"):
        write(tmp_path / "gone" / "out.csv")


def test_an_input_is_refused_as_output_under_any_name(saved, tmp_path):
    (tmp_path / "link").symlink_to(path := saved("old"))
    refuse_overwrite(saved("other", "other.csv"), [path])
    with pytest.raises(TextkinError, match="also an input"):
        refuse_overwrite(tmp_path / "link", [path])
