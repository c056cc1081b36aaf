"""The command as a real process, when things go wrong around it."""

import os
import signal
import sys

import pytest

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="Needs /dev/full or prlimit")
sends_signals = pytest.mark.not_on_windows("Windows cannot send Ctrl-C to one process")


def complaints(process):
    """What it said on standard error, but for the notices that any run may give."""
    lines = process.communicate(timeout=120)[1].splitlines()
    return [line for line in lines if not line.startswith(("Compiling", "Text column"))]


def test_a_closed_pipe_ends_quietly(spawn, model_file):
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("explain", model_file, "refund", stdout=writer)
    os.close(writer)
    assert (complaints(process), process.returncode) == ([], 141)


@linux_only
def test_a_full_standard_output_is_one_line(spawn, model_file):
    with open("/dev/full", "w") as full:
        process = spawn("explain", model_file, "refund", "--json", stdout=full)
    (line,) = complaints(process)
    assert line.startswith("Error: Cannot write standard output: the disk is full.")
    assert process.returncode == 1


@linux_only
@pytest.mark.usefixtures("tickets_model")  # So that no kernel is left to be cached.
def test_a_full_disk_leaves_the_earlier_model_whole(spawn, tiny, tickets_csv, snapshot):
    import resource

    before = snapshot()
    process = spawn("train", "-", "-o", tiny)
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    process.stdin.write(tickets_csv.read_text())
    (line,) = complaints(process)
    assert line.startswith("Error: Cannot write tiny.")
    assert (process.returncode, snapshot()) == (1, before)


@sends_signals
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_training_even_while_it_compiles(spawn, tiny, snapshot, tmp_path, number):
    before = snapshot()
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    process = spawn("train", "tiny.csv", "-o", tiny, env=cold, preexec_fn=hear_ctrl_c)
    assert any(line.startswith("Compiling") for line in process.stderr)
    process.send_signal(number)
    assert (complaints(process), process.returncode, snapshot()) == ([], 128 + number, before)


@sends_signals
def test_ctrl_c_ends_a_wait_for_input(spawn, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    process = spawn("train", "pipe", preexec_fn=hear_ctrl_c)
    with open(tmp_path / "pipe", "w"):
        process.send_signal(signal.SIGINT)
        assert (complaints(process), process.returncode) == ([], 130)


def hear_ctrl_c():
    """A test run that was started in the background passes on its deafness."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_ctrl_c_while_saving_leaves_no_draft(cli, tiny, snapshot, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    before = snapshot()
    monkeypatch.setattr(os, "fsync", interrupt)
    assert cli("update", tiny, "--remove", 1) == (130, "", "")
    assert snapshot() == before


def test_a_terminal_without_unicode_gets_escapes(cli, spawn, write_csv):
    cli("train", write_csv("t.csv", [("猫", "貓"), ("狗", "犬")]))
    process = spawn("explain", "model.kin", "猫", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert r"\u8c93" in process.communicate(timeout=120)[0]
    assert process.returncode == 0
