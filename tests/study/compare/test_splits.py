import numpy as np
import pytest

from textkin.errors import InputError
from textkin.study.compare.splits import Protocol, Splitter
from textkin.study.dataset import Dataset


def splits(texts, labels, **options):
    return Splitter(Dataset.of_texts("rows", texts, labels), Protocol(**options)).outer()


def test_each_round_of_folds_tests_every_row_once_and_differs_from_the_last(tickets):
    found = splits(*tickets, folds=4, repeats=2)
    rows = list(range(len(tickets[0])))
    for folds in (found[:4], found[4:]):
        assert sorted(np.concatenate([fold.held_out for fold in folds])) == rows
        assert all(sorted(np.r_[fold.training, fold.held_out]) == rows for fold in folds)
    assert len({frozenset(fold.held_out) for fold in found}) == 8


@pytest.mark.parametrize("options", [{"folds": 5}, {"test_share": 0.2}])
def test_splits_are_stratified(tickets, options):
    classes = np.unique(tickets[1], return_inverse=True)[1]
    for split in splits(*tickets, group_copies=False, **options):
        assert abs(np.bincount(classes[split.held_out]) - np.bincount(classes) / 5).max() <= 1


@pytest.mark.parametrize("options", [{"folds": 5}, {"test_share": 0.3}])
def test_copies_stay_on_one_side(tickets, options):
    texts = tickets[0] + [text.upper() for text in tickets[0]]
    for split in splits(texts, tickets[1] * 2, **options):
        training, test = (set(rows % len(tickets[0])) for rows in (split.training, split.held_out))
        assert test
        assert not training & test


def test_templates_that_differ_in_their_numbers_stay_on_one_side():
    texts = [f"word{row // 3}a word{row // 3}b {row}1 {row}2" for row in range(120)]
    for split in splits(texts, ["a", "b"] * 60):
        training, test = (set(rows // 3) for rows in (split.training, split.held_out))
        assert test
        assert not training & test


def test_the_seed_chooses_the_splits_and_the_order_of_rows_does_not(tickets):
    def tested(texts, labels, seed):
        return {texts[row] for row in splits(texts, labels, seed=seed)[0].held_out}

    assert tested(*tickets, 0) == tested(tickets[0][::-1], tickets[1][::-1], 0)
    assert tested(*tickets, 0) != tested(*tickets, 1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 up"),
        ({"folds": 5}, "4 distinct rows"),
        ({"folds": 2, "test_share": 0.5}, "only one of"),
        ({"test_share": 20}, "between 0 and 1"),
        ({"test_share": 0.001}, "too few"),
        ({"given_split": True}, "no given split"),
        ({"given_split": True, "repeats": 2}, "cannot be repeated"),
        ({"repeats": 10**9}, "over 1,000"),
        ({"inner_folds": 99}, "limit is 20"),
        ({"seed": -1}, "from 0 up"),
    ],
)
def test_impossible_protocols_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        splits(["a", "b", "c", "d"], [0, 0, 1, 1], **options)
