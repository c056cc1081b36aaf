import tracemalloc
from itertools import product
from math import log, log2
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import coo_array
from sklearn.feature_selection import mutual_info_classif

from textkin.errors import InputError
from textkin.kernels.sparse import Sparse
from textkin.spec import parse_spec
from textkin.terms import formulas
from textkin.terms.count_table import Contingency
from textkin.terms.scores import SCORES, term_scores

NAMES = [*SCORES, "trl:reading=printed"]


def over(top, bottom):
    return top / bottom if bottom else 0


def entropy(*amounts):
    return -sum(x / sum(amounts) * log2(x / sum(amounts)) for x in amounts if x)


def slow_gain(present, absent):
    n = sum(present) + sum(absent)
    left = sum(present) / n * entropy(*present) + sum(absent) / n * entropy(*absent)
    return entropy(*np.add(present, absent)) - left


def slow_trl(a, t, n, total, printed=False):
    e, unit = -n / total * log(n / total), total if printed else 1
    if a == 0:
        return 1
    if a == t == n:
        return 0
    if a == t:
        return 1 - e * (1 + a / unit) / (1 + n / unit)
    if a == n:
        return 1 - e * (1 + a / unit) / (1 + t / unit)
    return 1 - e * a / t * (min(t, n) - a) / (max(t, n) - a)


def slow_cell(name, a, b, c, d, gain):
    n, e = a + b + c + d, 0.5
    rates = [
        NormalDist().inv_cdf(min(max(over(x, x + y), 5e-4), 1 - 5e-4)) for x, y in [(a, c), (b, d)]
    ]
    su = 2 * gain / ((a + b) / n + (a + c) / n)
    mem = log2(e + (e + a * d) / (e + b * c))
    strength = a * log2((a * n + e) / ((a + b) * (a + c) + e))
    return {
        "df": a,
        "mi": a and a / n * log2(a * n / ((a + b) * (a + c))),
        "ig": slow_gain([a, b], [c, d]),
        "gain-ratio": over(slow_gain([a, b], [c, d]), entropy(a + b, c + d)),
        "chi2": over(n * (a * d - b * c) ** 2, (a + b) * (c + d) * (a + c) * (b + d)),
        "odds-ratio": log2((a + e) / (c + e)) - log2((b + e) / (d + e)),
        "bns": abs(rates[0] - rates[1]),
        "gini": (a / (a + c)) ** 2 * (a / (a + b)) ** 2,
        "ambiguity": a / (a + b),
        "dfs": a / (a + b) / (c / (a + c) + over(b, b + d) + 1),
        "trl": 1 - slow_trl(a, a + b, a + c, n),
        "trl:reading=printed": 1 - slow_trl(a, a + b, a + c, n, printed=True),
        "ssng": (su + mem + strength) ** 3 * (abs(a - b) / (a + b + e)) ** 4,
    }[name]


def slow_scores(name, X, indicator, count):
    """A value for each term, and one for each term and class that go together."""
    amounts = X > 0 if count == "documents" else X
    rows = np.ones(len(X)) if count == "documents" else X.sum(axis=1)
    terms, leaning = np.zeros(X.shape[1]), {}
    for term in np.flatnonzero(X.any(axis=0)):
        has = amounts[:, term].astype(float)
        tables = {
            label: (has[on].sum(), has[~on].sum(), (rows - has)[on].sum(), (rows - has)[~on].sum())
            for label, on in enumerate(indicator.T)
            if rows[on].any()
        }
        gain = slow_gain([t[0] for t in tables.values()], [t[2] for t in tables.values()])
        cells = {label: slow_cell(name, *table, gain) for label, table in tables.items()}
        ratio = over(gain, entropy(has.sum(), (rows - has).sum()))
        combine = sum if name in {"mi", "chi2", "gini", "dfs", "ssng"} else max
        whole = {"df": has.sum(), "ig": gain, "gain-ratio": ratio}
        terms[term] = whole.get(name, combine(cells.values()))
        leaning |= {(term, k): cells[k] for k, (a, b, c, d) in tables.items() if a * d > b * c}
    return terms, leaning


def assert_matches_the_slow_score(name, X, indicator, count):
    score = parse_spec(f"{name}{',' if ':' in name else ':'}count={count}", SCORES, "score")
    table = score.table(Sparse.of(X), Sparse.of(indicator))
    terms, leaning = slow_scores(name, X, indicator, count)
    np.testing.assert_allclose(score.of_terms(table), terms, rtol=1e-9, atol=1e-9)
    cells = zip(table.cell_terms(), table.classes, score.of_cells(table), strict=True)
    got = {(term, label): value for term, label, value in cells if not np.isnan(value)}
    assert got == pytest.approx(leaning, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("name", NAMES)
@settings(max_examples=30)
@given(st.integers(0, 9999), st.integers(1, 9), st.sampled_from(["documents", "occurrences"]))
def test_scores_match_their_slow_versions(name, seed, classes, count):
    rng = np.random.default_rng(seed)
    rows = rng.integers(1, 40)
    X = rng.poisson([0.02, 0.05, 0.1, 0.1, 0.5, 0.5, 2, 9], (rows, 8)) / rng.choice([1, 4])
    indicator = np.eye(classes, dtype=bool)[rng.integers(0, classes, rows)]
    assert_matches_the_slow_score(name, X, indicator, count)


@pytest.mark.parametrize("count", ["documents", "occurrences"])
@pytest.mark.parametrize("name", ["df", "chi2", "bns", "trl"])
def test_rows_may_have_several_labels_or_none(name, count):
    rng = np.random.default_rng(0)
    X, indicator = rng.poisson(0.3, (40, 12)), rng.random((40, 6)) < 0.2
    assert_matches_the_slow_score(name, X, indicator, count)


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("name", SCORES)
def test_blocks_and_threads_change_nothing(name, classes, monkeypatch):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.1, (60, 100)) * rng.random((60, 100)), rng.integers(0, classes, 60)
    score = SCORES[name]
    table = score.table(Sparse.of(X), Sparse.one_hot(y, classes))
    terms, cells = score.of_terms(table, 1), score.of_cells(table, 1)
    monkeypatch.setattr("textkin.terms.scores._BLOCK_TERMS", 7)
    np.testing.assert_array_equal(score.of_terms(table, 2), terms)
    np.testing.assert_array_equal(score.of_cells(table, 2), cells)


def test_many_terms_and_classes_need_no_dense_table():
    terms, classes = 100_000, 500
    X = coo_array((np.ones(terms), (np.arange(terms) % classes, np.arange(terms))))
    term_scores([[1]], [0])  # Compiling is not what is measured.
    tracemalloc.start()
    scores = term_scores(X, np.arange(classes), "ig", n_jobs=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(scores, entropy(1, classes - 1))
    assert peak < terms * classes  # Under one byte for each cell.


def test_information_gain_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.poisson(0.4, (90, 15)), rng.choice(list("abcdef"), 90)
    nats = mutual_info_classif(X > 0, y, discrete_features=True)
    np.testing.assert_allclose(term_scores(X, y, "ig"), nats / log(2))


def test_chi_square_and_information_gain_have_their_known_values():
    X, y = np.array([[1] * 6 + [0] * 2, [1] * 4 + [0] * 4]).T, [0] * 4 + [1] * 4
    assert term_scores(X, y, "chi2")[0] == pytest.approx(2 * 2.667, abs=1e-3)
    assert term_scores(X, y, "ig")[1] == 1


def test_ssng_has_the_values_of_the_worked_example():
    scores = term_scores([[0, 5, 8, 5], [4, 1, 4, 4]], ["C1", "C2"], "ssng")
    assert scores == pytest.approx([1318.182806, 17.762820, 0.215740, 0.000147], abs=1e-6)


def relatedness(a, t, n=100, formula=formulas.term_relatedness):
    """(1 - TRL) / E among 1,000 documents."""
    value = formula(Contingency(*np.array([[a], [t], [n]], float), 1000.0))[0]
    return value / (-n / 1000 * log(n / 1000))


@pytest.mark.parametrize(
    ("a", "t", "counts", "printed"),
    [
        (1, 1, 0.019802, 0.91),
        (90, 100, 0.9, 0.9),
        (100, 1000, 0.100899, 0.55),
        (95, 110, 0.287879, 0.287879),
    ],
)
def test_trl_has_its_known_values(a, t, counts, printed):
    assert relatedness(a, t) == pytest.approx(counts, abs=1e-6)
    as_printed = relatedness(a, t, formula=formulas.printed_term_relatedness)
    assert as_printed == pytest.approx(printed, abs=1e-6)


@pytest.mark.parametrize("formula", [formulas.term_relatedness, formulas.printed_term_relatedness])
@given(st.data())
def test_trl_keeps_claims_1_and_2c_to_2e(formula, data):
    n = data.draw(st.integers(3, 400))
    more, fewer = data.draw(st.integers(n + 1, 600)), data.draw(st.integers(2, n - 1))
    a = data.draw(st.integers(1, fewer - 1))

    def of(a, t):
        return relatedness(a, t, n, formula)

    assert of(n, n) > max(of(n, more), of(fewer, fewer), of(a, n), of(a, more), of(a, fewer))
    assert of(n, more) > of(a, more)
    assert of(fewer, fewer) > of(a, fewer)
    assert of(a, n) > of(a, more)


def test_only_the_count_reading_puts_rare_terms_below_near_matches_as_claim_3a_says():
    printed = formulas.printed_term_relatedness
    for rare, (a, t) in product([1, 2, 5], [(90, 100), (95, 102), (92, 98)]):
        assert relatedness(rare, rare) < relatedness(a, t)
        assert relatedness(rare, rare, formula=printed) > relatedness(a, t, formula=printed)


def test_any_kind_of_matrix_and_label_gives_the_same_scores():
    X = np.array([[1, 0], [2, 1], [0, 1]])
    expected = term_scores(X, [0, 0, 1])
    assert expected.tolist() == [6, 1.5]
    indicator = [[1, 0], [1, 0], [0, 1]]
    labels = [["b", "b", "a"], [1, 1, "1"], [[5], [5], [2]], indicator, coo_array(indicator)]
    for matrix, y in product([X.tolist(), coo_array(X), Sparse.of(X)], labels):
        np.testing.assert_array_equal(term_scores(matrix, y), expected)


@pytest.mark.parametrize(
    ("X", "y", "score", "message"),
    [
        ([[1], [-1]], [0, 1], "ig", "negative"),
        ([[1], [np.nan]], [0, 1], "ig", "missing"),
        (["some text", "more"], [0, 1], "ig", "matrix of numbers"),
        ([1, 2], [0, 1], "ig", "matrix of numbers"),
        ([[1], [2]], [0, 1, 1], "ig", "2 rows and 3 labels"),
        ([[1], [2]], [0, np.nan], "ig", "exactly one label"),
        ([[1], [2]], [["a"], ["a", "b"]], "ig", "exactly one label"),
        ([[1], [2]], [[1, 2], [2, 3]], "ig", "other than 0 and 1"),
        ([[1], [2]], [0, 1], "chi", "no score 'chi'"),
        ([[1], [2]], [0, 1], "ig:reading=printed", "It takes: count, scope"),
    ],
)
def test_bad_input_is_refused(X, y, score, message):
    with pytest.raises(InputError, match=message):
        term_scores(X, y, score)
