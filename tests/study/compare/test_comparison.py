from itertools import combinations

import numpy as np
import pytest
from scipy import stats

from textkin.study.compare import significance
from textkin.study.compare.candidates import grid
from textkin.study.compare.comparison import Comparison, CorpusResult, Scoring
from textkin.study.compare.metrics import Metrics
from textkin.study.compare.splits import Protocol
from textkin.study.compare.verdict import verdict

FOUR = grid(["knn", "nb", "svm", "tknn"])


def comparison_of(scores, candidates=FOUR, **scoring):
    """From corpora by candidates by splits."""
    metrics = np.repeat(np.array(scores, float)[..., None], len(Metrics._fields), axis=-1)
    chosen = [[each.method] * metrics.shape[2] for each in candidates]
    corpora = [CorpusResult(f"c{n}", 9, 2, 0, 0.25, f, chosen) for n, f in enumerate(metrics)]
    return Comparison(candidates, corpora, Protocol(), Scoring(**scoring))


def slow_p_values(scores, pairs):
    raw = {}
    for pair in pairs:
        gaps = scores[pair[0]] - scores[pair[1]]
        t = stats.ttest_1samp(gaps, 0).statistic / np.sqrt(1 + len(gaps) * 0.25)
        raw[pair] = 2 * stats.t.sf(abs(t), len(gaps) - 1)
    adjusted, largest = {}, 0
    for rank, pair in enumerate(sorted(raw, key=raw.get)):
        adjusted[pair] = largest = min(1, max(largest, raw[pair] * (len(raw) - rank)))
    return adjusted


@pytest.fixture
def scores():
    means = np.array([[0.70], [0.73], [0.78], [0.77]])
    return means + np.random.default_rng(0).normal(0, 0.02, (4, 10))


def p_values(scores, **scoring):
    return [record["p"] for record in comparison_of([scores], **scoring).results]


def test_tests_against_the_best_are_corrected_for_every_pair(scores):
    slow = slow_p_values(scores, combinations(range(4), 2))
    assert p_values(scores) == pytest.approx([slow[0, 2], slow[1, 2], None, slow[2, 3]])


def test_tests_against_the_first_are_corrected_for_those_alone(scores):
    slow = slow_p_values(scores, [(0, 1), (0, 2), (0, 3)])
    assert p_values(scores, against="first") == pytest.approx([None, *map(slow.get, sorted(slow))])


def test_the_plain_test_is_welchs(scores):
    welch = stats.ttest_ind(scores[1:], scores[:1], axis=1, equal_var=False).pvalue
    assert p_values(scores, test="plain", against="first") == pytest.approx([None, *welch])


@pytest.mark.parametrize("test", ["corrected", "plain"])
def test_equal_scores_are_no_evidence(test):
    assert p_values(np.ones((4, 5)), test=test) == [None, 1, 1, 1]
    assert significance.friedman(np.ones((3, 4))).p == 1


def test_friedman_matches_scipy_with_ties():
    scores = np.random.default_rng(0).integers(0, 4, (8, 5)).astype(float)
    found = significance.friedman(scores)
    assert found[1:] == pytest.approx(tuple(stats.friedmanchisquare(*scores.T)))
    assert found.mean_ranks == pytest.approx(stats.rankdata(-scores, axis=1).mean(axis=0))


def test_robustness_is_the_share_of_the_best_on_each_corpus():
    found = comparison_of([[[0.4], [0.8], [0.2], [0.8]], [[0.5], [0.1], [0.5], [0.25]]])
    assert found.robustness().tolist() == [[0.5, 1, 0.25, 1], [1, 0.2, 1, 0.5]]


def test_selectors_that_tie_share_a_trial_and_no_selection_takes_no_part():
    candidates = grid(["nb", "svm"], ["ig", "none", "df"], [10, 20])
    scores = [[0.7], [0.8], [1], [0.6], [0.8], [0.9], [0.9], [1], [0.5], [0.95]]
    rates = comparison_of([scores], candidates).success_rates
    assert rates == {"c0": {"ig": 2.5 / 4, "df": 1.5 / 4}}


def test_the_verdict_claims_no_more_than_the_tests_show(scores):
    assert verdict(comparison_of([scores])).endswith("ahead of 2 of the other 3 candidates.")
    assert verdict(comparison_of([scores])).startswith("svm has the best Macro-F1, 0.78")
    assert verdict(comparison_of([scores[2:]], FOUR[2:])).endswith("its lead could be chance.")
    assert verdict(comparison_of([scores], against="first")).endswith("over knn is significant.")
    assert "one split cannot" in verdict(comparison_of([scores[:, :1]]))
    assert "knn, tied with 3 more," in verdict(comparison_of([np.ones((4, 3))]))
    assert "best on 2 of 3 corpora" in verdict(comparison_of([scores, scores, scores[::-1]]))
