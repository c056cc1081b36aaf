"""Stores of `textkin label`, one of each version. `expected.json` holds the table of each."""

import json
import shutil
from pathlib import Path

import pytest

from textkin.labeling.outputs import Paths
from textkin.labeling.setup import Setup, open_worker
from textkin.labeling.store import VERSION
from textkin.labeling.texts import Texts, key_of


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_store_opens_whole_and_labelling_carries_on(version, tickets, tmp_path):
    saved = Path(__file__).parent / f"labels-{version}"
    shutil.copy(saved / "labels.db", tmp_path)
    expected, texts = json.loads((saved / "expected.json").read_text("utf-8")), tickets[0][:90]
    with open_worker(Setup(Paths.of(tmp_path / "labels.csv"), Texts(texts), ["text"])) as worker:
        session, progress = worker.session, worker.job.progress()
        assert {name: session.table()[name] for name in expected} == expected
        assert (session.classes["billing"], session.left) == ("Charges and invoices", 31)
        assert (progress.precision, progress.curve[0].labels) == (0.5, 55)
        assert "at 10 random rows did not pass" in progress.outlook
        (vector,) = session.store.embeddings("an encoder", [key_of("late refund")]).values()
        assert vector.tolist() == [0.5, -1]
        drawn = [one.key for one in session.log if one.picked == "random"]
        assert [*drawn, session.next_item(random_only=True).key] == session.texts.random_order[:13]
        worker.finish()
    assert (tmp_path / "labels.kin").exists()
