import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.errors import InputError
from textkin.kernels.sparse import Sparse
from textkin.terms.ranking import best_of_classes
from textkin.terms.scores import SCORES, term_scores
from textkin.terms.selection import Selection, choose_each, count_empty, restrict

seeds, names, sizes = st.integers(0, 9999), st.sampled_from(list(SCORES)), st.integers(1, 45)


def corpus(seed):
    rng = np.random.default_rng(seed)
    X = rng.poisson(rng.choice([0, 0.03, 0.1, 0.5, 9], 40), (50, 40))
    return X, rng.integers(0, rng.integers(2, 7), 50)


def choose(select, terms, X, y):
    return Selection.parse(select, terms).choose(Sparse.of(X), Sparse.one_hot(y, 6)).tolist()


def order(score, total, column):
    return -float(f"{score:.9g}"), -total, column


def slow_top(X, y, name, count):
    scores = term_scores(X, y, f"{name}:count={count}")
    totals = (X > 0 if count == "documents" else X).sum(axis=0)
    return sorted(np.flatnonzero(totals), key=lambda term: order(scores[term], totals[term], term))


@given(seeds, names, sizes)
def test_global_selection_keeps_the_top_terms_that_occur(seed, name, k):
    X, y = corpus(seed)
    expected = slow_top(X, y, name, SCORES[name].count)[:k]
    assert choose(f"{name}:scope=global", k, X, y) == sorted(expected)


@given(seeds, names, sizes)
def test_per_class_selection_lets_classes_take_turns(seed, name, k):
    X, y = corpus(seed)
    score = SCORES[name]
    table = score.table(Sparse.of(X), Sparse.one_hot(y, 6))
    queues = [[] for _ in range(6)]
    cells = zip(table.cell_terms(), table.classes, score.of_cells(table), strict=True)
    for term, label, value in cells:
        if not np.isnan(value):
            queues[label].append(order(value, table.term_totals[term], term))
    turns = sorted((turn, key) for queue in queues for turn, key in enumerate(sorted(queue)))
    held = dict.fromkeys([key[-1] for _, key in turns] + slow_top(X, y, name, score.count))
    assert choose(f"{name}:scope=per-class", k, X, y) == sorted(list(held)[:k])


@given(seeds, names, names, sizes, sizes)
def test_the_second_pass_scores_the_tf_idf_of_the_first(seed, first, second, k, s):
    (X, y), (s, k) = corpus(seed), sorted([k, s])
    kept = np.array(choose(first, k, X, y))
    weights = np.float32(X[:, kept] * np.log(len(X) / (X[:, kept] > 0).sum(axis=0))).astype(float)
    weights /= np.maximum(np.linalg.norm(weights, axis=1, keepdims=True), 1e-30)
    scores = np.where(
        weights.any(axis=0), term_scores(weights, y, f"{second}:count=occurrences"), -np.inf
    )
    chosen = np.isin(kept, choose(f"{first}+{second}:scope=global", (k, s), X, y))
    assert chosen.sum() == min(s, len(kept))
    assert scores[chosen].min() >= scores[~chosen].max(initial=-np.inf) - 1e-4


@given(seeds, names, sizes)
def test_renaming_the_classes_changes_no_choice(seed, name, k):
    X, y = corpus(seed)
    assert choose(name, k, X, y) == choose(name, k, X, 5 - y)


def test_shared_rankings_choose_as_each_selection_would_alone():
    X, y = corpus(0)
    counts, targets = Sparse.of(X), Sparse.one_hot(y, 6)
    selections = [
        Selection.parse(select, terms)
        for select in ["ssng", "trl", "ssng+chi2", "trl+ig:count=documents"]
        for terms in [1, 4, 20]
    ]
    alone = [selection.choose(counts, targets, n_jobs=1) for selection in selections]
    np.testing.assert_equal(choose_each(selections, counts, targets, n_jobs=2), alone)


@pytest.mark.parametrize("name", SCORES)
def test_a_class_lists_only_terms_that_speak_for_it(name):
    counts = Sparse.of([[1, 1, 0], [1, 1, 1], [0, 1, 1], [0, 1, 1], [1, 1, 1], [0, 1, 1]])
    table = SCORES[name].table(counts, Sparse.one_hot(np.array([0, 0, 1, 1, 1, 1]), 3))
    lists = best_of_classes(SCORES[name], table, 5)
    assert lists[0].columns[0] == 0
    assert (lists[0].amounts[0], len(lists[2].columns)) == (2, 0)
    assert [2 in best.columns for best in lists] == [False, True, False]
    assert 0 not in lists[1].columns


@pytest.mark.parametrize("select", ["chi2", "trl", "ssng+chi2"])
def test_rows_without_terms_give_an_empty_choice(select):
    assert choose(select, 3, np.zeros((2, 4)), np.arange(2)) == []


def test_restricting_renumbers_columns_and_can_leave_documents_empty():
    kept = restrict(Sparse.of([[1, 2, 3], [0, 4, 0], [0, 0, 5]]), np.array([0, 2]))
    assert kept.to_dense().tolist() == [[1, 3], [0, 0], [0, 5]]
    assert count_empty(kept) == 1


@pytest.mark.parametrize(
    ("select", "terms", "expected"),
    [
        ("chi2", None, (10_000,)),
        ("trl:reading=printed", np.int64(50), (50,)),
        ("ssng+chi2", "5000, 1000", (5000, 1000)),
        ("ssng + chi2", "1000", (4000, 1000)),
    ],
)
def test_sizes_are_read_or_filled_in(select, terms, expected):
    assert Selection.parse(select, terms).sizes == expected


@pytest.mark.parametrize(
    ("select", "terms", "message"),
    [
        ("chi2", "many", "not a number of terms"),
        ("chi2", 0, "not a number of terms"),
        ("chi2", 2.5, "not a number of terms"),
        ("chi2", "10,000", "not a number of terms"),
        ("chi2", "20,10", "one pass"),
        ("ssng+chi2", "10,20", "larger number first"),
        ("df+mi+ig", None, "more than two"),
        ("ssng+", None, "no score ''"),
    ],
)
def test_a_bad_selection_is_refused(select, terms, message):
    with pytest.raises(InputError, match=message):
        Selection.parse(select, terms)
