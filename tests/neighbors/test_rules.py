from collections import Counter, defaultdict

import numpy as np
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold

from textkin.errors import InputError
from textkin.kernels.sparse import Sparse
from textkin.neighbors.index import Neighbors
from textkin.neighbors.memory import Memory
from textkin.neighbors.rules import KNN, NWKNN, RULES, Medoid, TkNN
from textkin.neighbors.votes import class_votes, nwknn_weights
from textkin.neighbors.walk import ROUNDING
from textkin.spec import parse_spec
from textkin.terms.selection import Selection, restrict

CLASSES = 5  # The last one has no rows, as in a fold.
seeds = st.integers(0, 10_000)
thetas = st.sampled_from([0, 0, 0.3, 0.6])


def corpus(seed, rows=None, queries=20):
    rng = np.random.default_rng(seed)
    rows = rows or rng.integers(1, 120)
    shape = (rows + queries, 12)
    values = rng.random(shape) + 0.1 if seed % 3 else rng.normal(size=shape)
    vectors = Sparse.of(values * (rng.random(shape) < 0.3)).unit_rows()
    labels = rng.choice(CLASSES - 1, rows, p=[0.35, 0.35, 0.25, 0.05])
    return vectors.take(np.arange(rows)), labels, vectors.take(np.arange(rows, rows + queries))


def ranked(sums):
    """Classes by falling sum. A dictionary keeps them in the order met, which breaks ties."""
    return sorted(sums, key=lambda label: -sums[label])


def slow_vote(rule, near, labels):
    near, sums, sizes = near[: rule.n_neighbors], defaultdict(float), Counter(labels)
    for row, s in near:
        d, first, last = 1 - s, 1 - near[0][1], 1 - near[-1][1]
        if isinstance(rule, NWKNN):
            vote = s * (sizes[labels[row]] / min(sizes.values())) ** (-1 / rule.exponent)
        else:
            dudani = (last - d) / (last - first) if last > first else 1
            vote = {"uniform": 1, "similarity": s, "distance": dudani}[rule.weights]
        sums[labels[row]] += vote
    return sums, bool(near), len(near)


def slow_tknn(rule, near, labels):
    votes = Counter()
    for row, s in near:
        if s > rule.theta:
            votes[labels[row]] += 1
            best, second, *_ = [*sorted(votes.values(), reverse=True), 0]
            if best - second >= rule.beta:
                return votes, True, votes.total()
    return votes, False, votes.total()


def slow_medoids(labels, pairs):
    medoids = {}
    for label in set(labels):
        members = np.flatnonzero(labels == label)
        summed = pairs[np.ix_(members, members)].sum(axis=1)
        medoids[label] = members[np.isclose(summed, summed.max(), rtol=1e-6, atol=0).argmax()]
    return medoids


def slow_medoid_rule(rule, near, labels, pairs, medoids):
    to = defaultdict(float, near)
    bars = {
        label: max(rule.theta, to[medoid]) * (1 - ROUNDING) for label, medoid in medoids.items()
    }
    near = [(row, s) for row, s in near if s >= bars[labels[row]]]
    sums, members, sizes = defaultdict(float), Counter(), Counter(labels)
    for used, (row, s) in enumerate(near, 1):
        sums[labels[row]] += s * max(pairs[row, medoids[labels[row]]], 0)
        members[labels[row]] += 1
        by = {"none": defaultdict(lambda: 1), "neighbors": members, "class_size": sizes}
        best, second, *_ = [*(sums[c] / by[rule.normalize][c] for c in ranked(sums)), 0]
        if used >= min(rule.eta, len(near)) and best - second > rule.gamma:
            return sums, True, used
    return sums, False, len(near)


def assert_matches_the_slow_rule(rule, documents, labels, queries, n_jobs=1):
    memory = rule.fit(documents, Sparse.one_hot(labels, CLASSES))
    decisions = rule.decide(memory, queries, n_jobs)
    dense = documents.to_dense().astype(float)
    pairs = dense @ dense.T
    medoids = slow_medoids(labels, pairs)
    for similarities, *got in zip(queries.to_dense() @ dense.T, *decisions, strict=True):
        order = np.argsort(-similarities, kind="stable")
        near = [(row, similarities[row]) for row in order if similarities[row] > 0]
        if isinstance(rule, Medoid):
            sums, decided, used = slow_medoid_rule(rule, near, labels, pairs, medoids)
        else:
            slow = slow_tknn if isinstance(rule, TkNN) else slow_vote
            sums, decided, used = slow(rule, near, labels)
        assert got[:3] == [ranked(sums or Counter(labels))[0], decided, used]
        np.testing.assert_allclose(got[3], [sums[c] for c in range(CLASSES)], atol=1e-3)
    return decisions


@given(seeds, st.integers(1, 40), st.sampled_from(["uniform", "similarity", "distance"]))
def test_knn_matches_the_slow_rule(seed, k, weights):
    assert_matches_the_slow_rule(KNN(k, weights), *corpus(seed))


@given(seeds, st.integers(1, 40), st.floats(0.5, 8))
def test_nwknn_matches_the_slow_rule(seed, k, exponent):
    assert_matches_the_slow_rule(NWKNN(k, exponent), *corpus(seed))


@given(seeds, st.integers(1, 9), thetas)
def test_tknn_matches_the_slow_rule(seed, beta, theta):
    assert_matches_the_slow_rule(TkNN(beta, theta), *corpus(seed))


@pytest.mark.parametrize("normalize", ["none", "neighbors", "class_size"])
@given(seeds, st.integers(1, 50), st.sampled_from([1e-4, 0.025, 0.2, 2]), thetas)
def test_the_medoid_rule_matches_the_slow_rule(normalize, seed, eta, gamma, theta):
    assert_matches_the_slow_rule(Medoid(eta, gamma, theta, normalize), *corpus(seed))


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("rule", [TkNN(beta=18), Medoid(gamma=3)])
def test_long_walks_stay_exact(rule, n_jobs):
    decisions = assert_matches_the_slow_rule(rule, *corpus(1, 600, 270), n_jobs)
    assert decisions.used[decisions.decided].max() > 64
    assert decisions.used[~decisions.decided].max() > 256


@pytest.mark.parametrize("rule", [*RULES.values(), TkNN(beta=9), KNN(10**12)])
def test_threads_and_shared_searches_change_nothing(rule):
    documents, labels, queries = corpus(2, 200, 600)
    targets = Sparse.one_hot(labels, CLASSES)
    expected = rule.decide(rule.fit(documents, targets), queries, 1)
    memory = rule.fit(documents, targets, shared=Memory.build(documents, targets))
    for neighbors in [None, *(memory.documents.search(queries, k) for k in (2, 50, 300))]:
        np.testing.assert_equal(rule.decide(memory, queries, 2, neighbors), expected)


@pytest.mark.parametrize("rule", [KNN(2, "uniform"), NWKNN(), TkNN(), Medoid()])
@pytest.mark.parametrize("labels", [[0, 1], [1, 0]])
def test_ties_go_to_the_earlier_row_whatever_its_label(rule, labels):
    memory = rule.fit(Sparse.of([[1, 0], [1, 0]]), Sparse.one_hot(np.array(labels), 2))
    assert rule.decide(memory, Sparse.of([[1, 0], [0, 1]])).winners.tolist() == [labels[0]] * 2


def test_rounding_fails_no_medoid_at_its_own_test_or_at_theta():
    documents = Sparse.of(np.random.default_rng(0).random((40, 900))).unit_rows()
    rule = Medoid(theta=1)
    memory = rule.fit(documents, Sparse.one_hot(np.arange(40), 40))
    assert rule.decide(memory, documents).decided.all()
    assert not TkNN(beta=1, theta=1).decide(memory, documents).decided.any()


def test_nwknn_weights_have_the_published_values():
    sizes = np.array([3761, 5, 0])
    assert nwknn_weights(sizes, 3) == pytest.approx([0.1100, 1, 0], abs=5e-5)
    assert nwknn_weights(sizes, 4) == pytest.approx([0.1909, 1, 0], abs=5e-5)


def test_a_neighbour_votes_for_each_of_its_labels():
    targets = Sparse.of([[1, 1, 0], [0, 0, 0], [0, 1, 0]])
    rows, similarities = np.int32([[2, -1, 1, 0]]), np.float32([[0.75, 0.7, 0.5, 0.25]])
    sums, nearest = class_votes(Neighbors(rows, similarities), targets)
    assert (sums.tolist(), nearest.tolist()) == ([[0.25, 1, 0]], [[0.25, 0.75, 0]])


def test_the_medoid_rule_refuses_a_memory_without_medoids():
    documents, labels, queries = corpus(1, 10)
    plain = Memory.build(documents, Sparse.one_hot(labels, CLASSES))
    with pytest.raises(InputError, match="no medoids"):
        Medoid().decide(plain, queries)


@pytest.mark.parametrize(
    "spec",
    [
        "knn:n_neighbors=0",
        "knn:weights=cosine",
        "nwknn:exponent=0",
        "nwknn:exponent=nan",
        "tknn:beta=-1",
        "tknn:theta=1.5",
        "medoid:eta=0",
        "medoid:gamma=-0.1",
    ],
)
def test_a_bad_parameter_is_refused_by_name(spec):
    with pytest.raises(InputError, match=spec.partition(":")[2].partition("=")[0]):
        parse_spec(spec, RULES, "method")


def test_nwknn_gains_four_points_of_macro_f1_by_tans_protocol(corpora):
    table = pyarrow.parquet.read_table(corpora / "reuters-tan55")
    counts = Sparse.of(CountVectorizer().fit_transform(table["text"].to_pylist()))
    classes, labels = np.unique(table["label"].to_pylist(), return_inverse=True)
    f1 = defaultdict(list)
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(labels, labels):
        targets = Sparse.one_hot(labels[train], len(classes))
        kept = restrict(counts, Selection.parse("ig", 10_000).choose(counts.take(train), targets))
        idf = np.log(len(train) / np.bincount(kept.take(train).columns))
        vectors = kept.with_values(kept.values * idf[kept.columns]).unit_rows()
        memory = Memory.build(vectors.take(train), targets)
        for rule in KNN(30), NWKNN():
            winners = rule.decide(memory, vectors.take(test)).winners
            f1[rule].append(f1_score(labels[test], winners, average="macro"))
    assert np.mean(f1[NWKNN()]) - np.mean(f1[KNN(30)]) >= 0.04
