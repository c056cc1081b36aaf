import json
import subprocess
import sys

import pytest

from textkin.data.display import shell_quoted


def test_suggested_arguments_pass_through_the_shell_unchanged():
    arguments = ["m.kin", r"C:\My files\m.kin", "R&D", "a|b", "it's", "Price ($)", "50% off", ""]
    arguments += ["my folder\\", "a;b", "a^b"]
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    command = " ".join(map(shell_quoted, echo + arguments))
    ran = subprocess.run(command, shell=True, input="", capture_output=True, text=True, check=True)
    assert json.loads(ran.stdout) == arguments


@pytest.mark.parametrize(
    ("argument", "shown"),
    [
        (r"C:\data\m.kin", r"C:\data\m.kin"),
        ("Ticket text", '"Ticket text"'),
        ("it's $(calc)", "'it''s $(calc)'"),
        ('27" & calc', "'27\" ? calc'"),
    ],
)
def test_on_windows_neither_shell_runs_users_text(monkeypatch, argument, shown):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_quoted(argument) == shown
