import json
import re
import warnings

import numpy as np
import pytest

from textkin.cli import console

HOSTILE = ["[red]a[/red] :smile: [/x]", "\x1b]0;owned\x07\x1b[31mb\x9b\u202e"]
UNSAFE = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_users_text_stays_text_in_every_command(cli, write_csv, tickets):
    rows = [(f"{HOSTILE[n % 2]} {text}", HOSTILE[n % 3 % 2]) for n, text in enumerate(tickets[0])]
    data = write_csv("t.csv", rows[:60], ["text", f"label{HOSTILE[1]}"])
    fresh = write_csv("fresh.csv", [*rows[60:90], ("refund", f"new{HOSTILE[1]}")])
    for command in (
        ["train", data, "--label", 2],
        ["evaluate", "model.kin", fresh],
        ["explain", "model.kin", " ".join(HOSTILE)],
        ["audit", data, "--label", 2],
        ["update", "model.kin", fresh],
    ):
        plain, as_json = cli(*command), cli(*command, "--json")
        assert not UNSAFE.search(plain.out + plain.err + as_json.out + as_json.err)
        assert HOSTILE[0] in plain.out
        assert r"\x1b[31mb" in plain.out
        assert json.dumps(HOSTILE[1]) in json.dumps(as_json.json)


def test_json_is_strict(capsys):
    console.print_json({np.int64(1): np.array([np.nan, 0.5]), "b": (float("inf"), "\ud800é")})
    parsed = json.loads(capsys.readouterr().out, parse_constant=pytest.fail)
    assert parsed == {"1": [None, 0.5], "b": [None, "\ud800é"]}


def test_a_warning_is_a_plain_notice_and_shown_once(capsys):
    with console.attached():
        for level in (1, 2):
            warnings.warn("Label more rows.", stacklevel=level)
    assert capsys.readouterr() == ("", "Label more rows.\n")


def test_output_fits_a_terminal_and_loses_nothing(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    console.table(["Class", "F1", "Recall"], [["x" * 70, "12.3%", "100.0%"]])
    console.say("word " * 30, indent=2)
    out = capsys.readouterr().out
    assert max(map(len, out.splitlines())) <= 40
    assert (out.count("x"), out.count("word")) == (70, 30)
    assert "12.3%  100.0%" in out
