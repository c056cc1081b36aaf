import numpy as np

from textkin.classifiers import metrics
from textkin.classifiers.label_modes import SeveralLabels
from textkin.classifiers.scores import Candidates, is_label
from textkin.model.examples import as_targets

EASY, HARD = slice(1, 3), slice(3, 6)


def draw(rows, seed, hard_spread):
    """Calibrated candidates. The three hard labels are seldom likelier than not."""
    random = np.random.default_rng(seed)
    logits = random.normal([-3] * 6, [6] * 3 + [hard_spread] * 3, (rows, 6)).astype(np.float32)
    logits[:, 0] = 30  # A row's likeliest label needs no threshold.
    true = random.random(logits.shape) < 1 / (1 + np.exp(-logits))
    truth = as_targets([np.flatnonzero(row).tolist() for row in true], range(6))
    return Candidates.best_of(logits, 6, sigmoid=True), truth


def macro_f1(mode, candidates, truth):
    given = mode.guess(candidates)[0]
    hits = np.bincount(candidates.classes[given & is_label(truth, candidates.classes)], None, 6)
    guessed = np.bincount(candidates.classes[given], None, 6)
    return metrics.f1(hits, guessed, truth.column_sizes()).mean()


def tuned(hard_spread):
    candidates, truth = draw(5000, 0, hard_spread)
    return SeveralLabels().tuned(candidates, truth, truth.column_sizes())


def test_hard_labels_get_lower_thresholds_and_beat_any_shared_one_on_new_rows():
    mode, new = tuned(hard_spread=1), draw(20_000, 1, hard_spread=1)
    assert mode.thresholds[HARD].max() < mode.thresholds[EASY].min() - 0.1
    for shared in np.arange(0.3, 0.6, 0.05):
        flat = SeveralLabels(thresholds=np.full(6, shared, np.float32))
        assert macro_f1(mode, *new) > macro_f1(flat, *new) + 0.02


def test_labels_that_are_alike_share_a_threshold():
    assert np.ptp(tuned(hard_spread=6).thresholds) < 0.01
