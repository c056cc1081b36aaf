"""Writers of one model take turns, and what a killed one left is cleared."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import textkin
from textkin.data.writers.atomic import clear_drafts, replacing
from textkin.model.storage.lock import locked

PAIR = ["m.examples.parquet", "m.kin"]
KILLED = """
import os, sys, textkin
os.replace = lambda *_, **__: os._exit(9)
textkin.load("m.kin").update(["a customer's text"], ["legal"]).save("m.kin")
"""


@pytest.fixture
def start_update(tiny, front_ends):
    """Starts an update of m.kin that holds the lock until its standard input is closed."""
    tiny.save("m.kin")
    started = []

    def start():
        command = [sys.executable, "-m", "textkin", "update", "m.kin", "-"]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        started.append(subprocess.Popen(command, text=True, **pipes))
        while not Path(".m.lock").exists():
            assert started[-1].poll() is None, started[-1].stderr.read()
            time.sleep(0.01)
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


def test_two_updates_at_once_both_count(start_update):
    first, second = start_update(), start_update()
    second.stdin.write("text,label\nwhere is my parcel,delivery\n")
    second.stdin.close()
    with pytest.raises(subprocess.TimeoutExpired):
        second.wait(3)
    first.communicate("text,label\nsue you,legal\n", timeout=300)
    assert (first.returncode, second.wait(300)) == (0, 0)
    assert textkin.load("m.kin").examples.texts[4:] == ["sue you", "where is my parcel"]
    assert sorted(os.listdir()) == PAIR


def test_the_later_of_two_programs_sets_aside_what_the_earlier_saved(tiny, front_ends, set_aside):
    tiny.save("m.kin")
    first, second = textkin.load("m.kin"), textkin.load("m.kin")
    first.update(["sue you"], ["legal"]).save("m.kin")
    with pytest.warns(UserWarning, match="textkin update m.kin m.corrections-1.jsonl"):
        second.update(["where is my parcel"], ["delivery"]).save("m.kin")
    assert set_aside() == [("sue you", "legal")]


def test_a_reader_neither_waits_nor_writes(start_update):
    start_update()
    before = os.stat(".").st_mtime_ns
    assert textkin.load("m.kin").explain("refund").neighbors[0].text.startswith("refund")
    assert os.stat(".").st_mtime_ns == before


def test_a_killed_writer_does_not_keep_the_lock(start_update, user):
    holder = start_update()
    holder.kill()
    holder.wait()
    user.update("m.kin", remove=[1])
    assert sorted(os.listdir()) == PAIR


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send SIGTERM")
def test_a_stop_during_training_leaves_no_lock_file(tiny, front_ends):
    tiny.save("m.kin")
    script = (
        "import os, signal, time, textkin.cli\n"
        "textkin.Model.update = lambda *_, **__: "
        "(os.kill(os.getpid(), signal.SIGTERM), time.sleep(60))\n"
        "textkin.cli.main()"
    )
    stopped = subprocess.run([sys.executable, "-c", script, "update", "m.kin"], check=False)
    assert (stopped.returncode, sorted(os.listdir())) == (128 + signal.SIGTERM, PAIR)


def test_the_next_run_clears_the_drafts_of_a_killed_save(user, rows):
    user.train("m.kin", rows)
    assert subprocess.run([sys.executable, "-c", KILLED], check=False).returncode == 9
    assert len(list(Path().glob(".*.tmp"))) == 2
    user.update("m.kin")
    assert sorted(os.listdir()) == PAIR


def test_the_draft_of_another_model_with_a_long_name_is_left(tmp_path):
    own, other = (tmp_path / f"{'long name ' * 6}{number}.kin" for number in (1, 2))
    with replacing(other) as draft:
        clear_drafts([own])
        assert draft.exists()


def test_a_missing_folder_is_named_and_not_made(tmp_path):
    refusal = pytest.raises(textkin.TextkinError, match="folder does not exist")
    with refusal, locked(tmp_path / "absent" / "m.kin"):
        pass
    assert os.listdir(tmp_path) == []
