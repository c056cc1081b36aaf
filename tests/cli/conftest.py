import csv
import io
import json
import signal
import subprocess
import sys
from typing import NamedTuple

import pytest

from textkin.cli import run


class Ran(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)

    @property
    def error(self):
        """The one line of a refusal."""
        assert self.status in (1, 2)
        assert "Traceback" not in self.err
        *notices, last = self.err.splitlines()
        assert last.startswith("Error: ")
        assert not any(notice.startswith("Error") for notice in notices)
        return last


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """Runs a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("COLUMNS", raising=False)

    def call(*arguments, stdin=""):
        data = stdin.encode() if isinstance(stdin, str) else stdin
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        capsys.readouterr()
        return Ran(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return call


@pytest.fixture
def spawn(tmp_path):
    """Starts a command as a process of its own, in the same folder. Takes Popen's options."""
    started = []

    def start(*arguments, **options):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [sys.executable, "-m", "textkin", *map(str, arguments)]
        started.append(subprocess.Popen(command, cwd=tmp_path, encoding="utf-8", **pipes | options))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def ctrl_c():
    def send(process):
        if sys.platform == "win32":
            pytest.skip("Windows cannot send Ctrl-C to one process. All before it passed.")
        process.send_signal(signal.SIGINT)

    return send


@pytest.fixture
def model_file(tickets_model, tmp_path):
    """The example's model, saved with its examples."""
    tickets_model.save(tmp_path / "tickets.kin")
    return tmp_path / "tickets.kin"


@pytest.fixture
def write_csv(tmp_path):
    def write(name, rows, header=("text", "label")):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *rows])
        return name

    return write


@pytest.fixture
def four_rows():
    return [
        ("refund my money", "billing"),
        ("refund is late", "billing"),
        ("reset my password", "login"),
        ("password expired", "login"),
    ]


@pytest.fixture
def tiny(cli, write_csv, four_rows):
    """The name of a model of four rows, whose ids are 1 to 4."""
    assert cli("train", write_csv("tiny.csv", four_rows), "-o", "tiny.kin").status == 0
    return "tiny.kin"


@pytest.fixture
def snapshot(tmp_path):
    """Every file in the folder, hidden drafts included, with its bytes."""
    return lambda: {path.name: path.read_bytes() for path in tmp_path.iterdir() if path.is_file()}
