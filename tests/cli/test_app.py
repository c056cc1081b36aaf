import errno
import os
import re
import subprocess
import sys

import pytest

import textkin
from textkin.cli.app import COMMANDS


def python(code, folder, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done


def test_help_lists_every_command(cli):
    assert cli() == cli("--help")
    assert re.findall(r"^  ([a-z]+) ", cli().out, re.MULTILINE) == COMMANDS
    assert cli("--version").out == f"textkin {textkin.__version__}\n"


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_names_every_option(cli, command, request):
    manual = (request.config.rootpath / "docs" / "commands.md").read_text()
    flags = set(re.findall(r"--[a-z-]+", cli(command, "--help").out))
    assert "--help" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", manual))
    assert f"textkin {command} " in manual


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("trian", "Did you mean 'train'"),
        ("train", "DATA"),
        ("train t.csv --jobs many", "--jobs"),
        ("train t.csv --lable x", "--label"),
        ("explain m.kin two words", "textkin explain --help"),
    ],
)
def test_misuse_is_one_line_and_status_2(cli, arguments, cause):
    ran = cli(*arguments.split())
    assert (ran.status, ran.out, ran.err) == (2, "", ran.error + "\n")
    assert cause in ran.error


@pytest.mark.parametrize(
    ("fault", "line"),
    [
        (MemoryError(), "Error: Out of memory."),
        (OSError(errno.EIO, "Input/output error", "m.kin"), "Error: m.kin: Input/output error."),
        (textkin.InputError("two\nlines"), r"Error: two\nlines"),
    ],
)
def test_a_fault_is_one_line_and_status_1(cli, monkeypatch, fault, line):
    def load(*_):
        raise fault

    monkeypatch.setattr(textkin, "load", load)
    ran = cli("explain", "m.kin", "text")
    assert (ran.status, ran.err.count("\n")) == (1, 1)
    assert ran.err.startswith(line)


def test_help_and_explain_import_only_what_they_need(model_file, tmp_path):
    code = f"""
import os, sys
from textkin.cli import main
def run(*arguments):
    sys.argv[1:] = arguments
    assert main() == 0
    return set(sys.modules)
for command in [[], *([name] for name in {COMMANDS})]:
    assert not run(*command, "--help") & {{"numpy", "numba", "rich", "pyarrow", "jinja2"}}, command
assert os.environ["OPENBLAS_NUM_THREADS"] == "1"
assert "rich" not in run("explain", "tickets.kin", "refund", "--json")
assert not run("explain", "tickets.kin", "refund") & {{"sklearn", "pandas"}}
"""
    assert "Decision" in python(code, tmp_path).stdout


def test_compiling_is_announced_once_and_only_on_the_first_run(tmp_path):
    code = """
from textkin.cli.compiling import compile_notice
from textkin.text.tokens import tokenize
with compile_notice():
    tokenize(["refund"]).fingerprints()
"""
    first, second = (python(code, tmp_path, NUMBA_CACHE_DIR="cache").stderr for _ in range(2))
    assert first == "Compiling for this machine. Each step needs this only on its first run.\n"
    assert second == ""
