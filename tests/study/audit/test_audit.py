import json
from collections import Counter

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import textkin
from textkin.data.columns.labelled import read_labelled
from textkin.data.writers.output import write_rows
from textkin.study.audit import suspects as audit_module

LONG = "the parcel with my new kettle was left outside in the rain by the courier on tuesday night"


def flipped(labels, count, seed=0):
    generator, noisy = np.random.default_rng(seed), list(labels)
    rows = generator.choice(len(labels), count, replace=False).tolist()
    for row in rows:
        noisy[row] = str(generator.choice(sorted(set(labels) - {labels[row]})))
    return noisy, set(rows)


@pytest.fixture(scope="module")
def noisy(tickets):
    labels, flips = flipped(tickets[1], 20)
    return labels, flips, textkin.audit(tickets[0], labels)


def test_flipped_labels_come_first_with_their_true_class(tickets, noisy):
    _, flips, audit = noisy
    found = [suspect for suspect in audit.suspects[:20] if suspect.row in flips]
    assert len(found) >= 12
    assert sum(suspect.suggested == tickets[1][suspect.row] for suspect in found) >= len(found) - 2
    scores = [suspect.score for suspect in audit.suspects]
    assert scores == sorted(scores, reverse=True)


def test_evidence_backs_the_suggestion(tickets, noisy):
    labels, _, audit = noisy
    for suspect in audit.suspects[:10]:
        assert suspect.neighbors
        assert suspect.words[0].split()[0] in suspect.text.lower()
        for example in suspect.neighbors:
            row = int(example.id) - 1
            assert (example.text, suspect.suggested) == (tickets[0][row], labels[row])


def test_every_suspect_is_ranked_but_only_the_first_get_evidence(tickets, noisy, monkeypatch):
    monkeypatch.setattr(audit_module, "EXPLAINED", 2)
    suspects = textkin.audit(tickets[0], noisy[0], n_jobs=1).suspects
    assert [one.row for one in suspects] == [one.row for one in noisy[2].suspects]
    assert [bool(one.words) for one in suspects[:4]] == [True, True, False, False]


def test_rows_are_numbered_as_given_although_some_are_skipped(tickets, noisy):
    texts, labels = ["", "no label", *tickets[0]], ["billing", None, *noisy[0]]
    audit = textkin.audit(texts, labels, ids=[f"t{row}" for row in range(len(texts))])
    assert (audit.rows, audit.skipped) == (len(tickets[0]), 2)
    assert [one.row - 2 for one in audit.suspects] == [one.row for one in noisy[2].suspects]
    assert all((one.id, one.text) == (f"t{one.row}", texts[one.row]) for one in audit.suspects)
    assert json.loads(json.dumps(audit.as_dict()))["suspects"][0]["id"] == audit.suspects[0].id


def test_copies_conflict_only_if_their_labels_differ(tickets):
    extra = ["Where is it?", "WHERE  is it?", LONG, f"{LONG} again", "Same again", "same again"]
    labels = ["delivery", "returns", "delivery", "product", "app", "app"]
    audit = textkin.audit(extra + tickets[0], labels + tickets[1])
    found = [([row.row for row in group.rows], group.exact) for group in audit.conflicts]
    assert found == [([0, 1], True), ([2, 3], False)]
    lines = dict(zip(*map(audit.columns().get, ("id", "conflicts_with")), strict=True))
    assert len(lines.keys() & {"1", "2"}) == 1
    assert (lines["3"], lines["4"]) == ("4 (product)", "3 (delivery)")


def test_a_class_split_at_random_overlaps_with_its_other_half(tickets):
    labels = [f"{one}{row % 2}" if one == "login" else one for row, one in enumerate(tickets[1])]
    worst = textkin.audit(tickets[0], labels).overlaps[0]
    assert {worst.first, worst.second} == {"login0", "login1"}
    confused = worst.first_as_second + worst.second_as_first
    assert worst.share == pytest.approx(confused / tickets[1].count("login"), abs=0.03)


def test_a_class_of_one_row_is_reported_and_not_accused(tickets):
    audit = textkin.audit(["I forgot my password", *tickets[0]], ["rare", *tickets[1]])
    assert audit.unjudged == ["rare"]
    assert 0 not in [suspect.row for suspect in audit.suspects]


def test_two_rows_give_an_empty_table():
    assert textkin.audit(["refund", "password"], ["a", "b"]).columns()["id"] == []


def test_the_corrected_table_goes_straight_into_update(tickets, noisy, tmp_path):
    (texts, truth), (labels, flips, audit) = tickets, noisy
    table = audit.columns()
    rows = [int(name) - 1 for name in table["id"]]
    write_rows(tmp_path / "audit.csv", table | {"label": [truth[row] for row in rows]})
    read = read_labelled([tmp_path / "audit.csv"])
    model = textkin.train(texts, labels).update(read.texts, read.labels, read.ids)
    assert len(model.examples) == len(texts)
    still_wrong = {row for row, label in enumerate(model.examples.labels) if label != truth[row]}
    assert still_wrong == flips - set(rows) != flips


def test_a_missing_label_among_several_is_found(tickets):
    texts = [text + " urgent asap" * (row % 3 == 0) for row, text in enumerate(tickets[0])]
    labels = [
        [one] + ["urgent"] * (row % 3 == 0 and row != 30) for row, one in enumerate(tickets[1])
    ]
    suspect = next(one for one in textkin.audit(texts, labels).suspects[:10] if one.row == 30)
    assert "urgent" in suspect.suggested
    assert {"urgent", "asap"} & set(suspect.words)


def test_nine_in_ten_of_the_top_suspects_are_flips_in_banking77(corpora):
    table = pq.read_table(corpora / "banking77" / "train.parquet").to_pydict()
    labels, flips = flipped(table["label"], 500)
    suspects = textkin.audit(table["text"], labels).suspects[:500]
    assert sum(suspect.row in flips for suspect in suspects) >= 450


@given(st.lists(st.tuples(*[st.frozensets(st.sampled_from("abc"))] * 2), min_size=1))
def test_a_merges_accuracy_is_that_of_the_renamed_labels(rows):
    renamed = [[{one.replace("a", "b") for one in labels} for labels in row] for row in rows]
    expected = np.mean([truth == guess for truth, guess in renamed])
    assert audit_module._merged_accuracy(Counter(rows), {"a", "b"}) == expected
