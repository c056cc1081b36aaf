import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import precision_recall_fscore_support

from textkin.study.compare.metrics import Metrics


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 5), st.booleans()), min_size=1))
def test_figures_match_scikit_learn_with_abstention_as_no_class(rows):
    truth, guesses, decided = map(np.array, zip(*rows, strict=True))
    predicted = np.where(decided, guesses, -1)
    options = {"labels": sorted({*truth, *predicted} - {-1}), "zero_division": 0}
    macro = precision_recall_fscore_support(truth, predicted, average="macro", **options)
    micro = precision_recall_fscore_support(truth, predicted, average="micro", **options)
    found = Metrics.of(truth, guesses, decided)
    assert (found.macro_precision, found.macro_recall, found.macro_f1) == pytest.approx(macro[:3])
    assert found.micro_f1 == pytest.approx(micro[2])
