"""Random histories of two saved models, against a reference made of dictionaries and sets."""

import os
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from unittest.mock import patch

import pyarrow.parquet as pq
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

import textkin
from textkin.cli.files import load_for_change

BASE = {"refund my money": "billing", "reset my password": "login"}
NAMES = st.sampled_from(["a.kin", "b.kin"])
USERS = st.sampled_from(["library", "commands"])
PICKS = st.integers(0, 20)
KILLS = st.sampled_from([None, None, None, 0, 1, 2])  # The renames that happen before the kill.


@dataclass(frozen=True)
class Reference:
    """A model's examples. Each part maps texts to labels."""

    training: dict
    corrections: dict = field(default_factory=dict)
    calibration: dict = field(default_factory=dict)
    withdrawn: frozenset = frozenset()
    used_ids: frozenset = frozenset()

    @property
    def rows(self):
        return self.training | self.corrections | self.calibration

    @property
    def work(self):
        return {*self.corrections.items(), *self.calibration.items()}

    def without(self, text):
        parts = (self.training, self.corrections, self.calibration)
        parts = [{other: part[other] for other in part if other != text} for part in parts]
        gone = {row for row in self.work if row[0] == text}
        return Reference(*parts, self.withdrawn | gone, self.used_ids)

    def corrected(self, text, label):
        rest = self.without(text)
        return replace(rest, corrections=rest.corrections | {text: label})


def examples_in(name):
    return pq.read_table(name.replace(".kin", ".examples.parquet"), use_threads=False).to_pylist()


def folder_contents():
    return {p: b"" if p.suffix == ".lock" else p.read_bytes() for p in Path().iterdir()}


def finishes(action, renames):
    """Run `action`, and then put the folder as a kill after so many renames would have left it."""
    moments, rename = [], os.replace

    def watched(draft, target):
        if Path(target).parent.samefile("."):
            moments.append(folder_contents())
        rename(draft, target)

    with patch("os.replace", watched):
        action()
    if renames is None or renames >= len(moments):
        return True
    for path in list(Path().iterdir()):
        path.unlink()
    for path, content in moments[renames].items():
        path.write_bytes(content)
    return False


class Histories(RuleBasedStateMachine):
    def __init__(self, users, set_aside):
        super().__init__()
        self.users, self.set_aside, self.numbers = users, set_aside, count()
        self.saved = {}  # For each name, the reference for its examples file.
        self.owed = {"a.kin": set(), "b.kin": set()}  # What must be in its set-aside files.
        self.cut_short = set()
        self.in_memory = []  # Models, each with its reference.

    def new_text(self):
        return f"refund password word{next(self.numbers)}"

    def write(self, name, new, action, kill=None):
        old, before = self.saved[name], examples_in(name)
        set_aside_before = set(self.set_aside(f"{name[0]}.*.jsonl"))
        if finishes(action, kill):
            self.cut_short.discard(name)
            assert [file for file in os.listdir() if file.startswith(f".{name[0]}.")] == []
        elif examples_in(name) == before:
            self.cut_short.add(name)  # Its metadata may still be newer.
            return
        else:
            self.cut_short.add(name)
        lacking = old.work - set(new.rows.items())
        self.owed[name] |= lacking - new.withdrawn
        assert set(self.set_aside(f"{name[0]}.*.jsonl")) - set_aside_before <= lacking
        ids = {row["id"] for row in examples_in(name)}
        self.saved[name] = replace(new, used_ids=new.used_ids | old.used_ids | ids)

    def check_new_id(self, name, text, used_ids):
        assert not {row["id"] for row in examples_in(name) if row["text"] == text} & used_ids

    def mend(self, name):
        if name in self.cut_short:
            self.write(name, self.saved[name], lambda: self.users["commands"].update(name))

    @initialize()
    def start(self):
        for path in list(Path().iterdir()):
            path.unlink()
        for name in self.owed:
            self.users["library"].train(name, BASE.items())
            self.saved[name] = Reference(BASE, used_ids=frozenset("12"))

    @rule(user=USERS, name=NAMES, kill=KILLS)
    def train(self, user, name, kill):
        rows = BASE | {self.new_text(): "billing"}
        self.write(
            name, Reference(rows), lambda: self.users[user].train(name, list(rows.items())), kill
        )

    @rule(user=USERS, name=NAMES, harm=st.sampled_from([os.remove, lambda p: os.truncate(p, 50)]))
    def lose_the_model_file_and_train(self, user, name, harm):
        harm(name)
        self.train(user, name, None)

    @rule(user=USERS, name=NAMES, output=NAMES, kill=KILLS)
    def add(self, user, name, output, kill):
        old, row = self.saved[name], (self.new_text(), "legal")
        update = self.users[user].update
        self.write(output, old.corrected(*row), lambda: update(name, [row], output=output), kill)
        self.check_new_id(output, row[0], old.used_ids)

    @rule(user=USERS, name=NAMES, output=NAMES, pick=PICKS, relabel=st.booleans(), kill=KILLS)
    def relabel_or_remove(self, user, name, output, pick, relabel, kill):
        old, update = self.saved[name], self.users[user].update
        if not (rows := [row for row in examples_in(name) if row["text"] not in BASE]):
            return
        row, label = rows[pick % len(rows)], f"class {next(self.numbers)}"
        text, set_aside_before = row["text"], self.set_aside()
        if relabel:
            new, arguments = old.corrected(text, label), ([(text, label)], ())
        else:
            new, arguments = old.without(text), ((), [row["id"]])
        self.write(output, new, lambda: update(name, *arguments, output), kill)
        if output == name:
            assert self.set_aside() == set_aside_before
        if not relabel and output not in self.cut_short:
            assert f'"{row["id"]}"'.encode() not in Path(output).read_bytes()

    @rule(user=USERS, name=NAMES, output=NAMES, kill=KILLS)
    def calibrate(self, user, name, output, kill):
        self.mend(name)
        old, row = self.saved[name], (self.new_text(), "login")
        new, calibrate = replace(old, calibration=dict([row])), self.users[user].calibrate
        self.write(output, new, lambda: calibrate(name, [row], output), kill)
        self.check_new_id(output, row[0], old.used_ids)

    @rule(name=NAMES)
    def load(self, name):
        self.mend(name)
        self.in_memory.append((textkin.load(name), self.saved[name]))

    @rule(pick=PICKS, name=NAMES, correct=st.booleans(), kill=KILLS)
    def save_an_earlier_model(self, pick, name, correct, kill):
        """A rollback; or, with a correction, a program that others overtook."""
        if not self.in_memory:
            return
        model, reference = self.in_memory[pick % len(self.in_memory)]
        if correct:
            text = self.new_text()
            model, reference = model.update([text], ["legal"]), reference.corrected(text, "legal")
            self.in_memory.append((model, reference))
        self.write(name, reference, lambda: self.users["library"].save(model, name), kill)

    @rule(name=NAMES)
    def update_twice_at_once(self, name):
        texts = [self.new_text(), self.new_text()]

        def update(text):
            with load_for_change(Path(name), Path(name), None, []) as old:
                time.sleep(0.01)  # Without the lock, the other would now read the same model.
                old.update([text], ["legal"]).save(name)

        new = self.saved[name].corrected(texts[0], "legal").corrected(texts[1], "legal")
        with ThreadPoolExecutor(2) as pool:
            self.write(name, new, lambda: list(pool.map(update, texts)))

    @invariant()
    def the_files_match_the_reference(self):
        for name, reference in self.saved.items():
            rows = [(row["text"], row["label"]) for row in examples_in(name)]
            assert sorted(rows) == sorted(reference.rows.items())
            assert self.owed[name] <= set(self.set_aside(f"{name[0]}.*.jsonl"))
            model = textkin.load(name)
            assert model.predict(list(BASE)).guess[0] in model.classes
            if name not in self.cut_short:
                pins = reference.corrections
                assert model.predict(list(pins)).prediction == list(pins.values())
                assert len(model.examples) == len(rows)


def test_no_history_loses_a_correction_or_keeps_a_removed_row(front_ends, set_aside):
    run_state_machine_as_test(
        lambda: Histories(front_ends, set_aside),
        settings=settings(max_examples=25, stateful_step_count=25),
    )
