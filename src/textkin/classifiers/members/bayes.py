"""Two kinds of naive Bayes, which help most where a class has few rows."""

from collections.abc import Mapping

from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.members.base import LinearMember, LinearWeights
from textkin.classifiers.task import Task
from textkin.kernels.arrays import Floats
from textkin.linear import bayes
from textkin.linear.layout import laid_out
from textkin.linear.weights import Weights

_BALANCED_ALPHA, _COMPLEMENT_ALPHA = 0.05, 0.3  # In units of the mean feature value.
_BALANCED_WEIGHT, _COMPLEMENT_WEIGHT = 0.08, 0.05  # The usual stacking weights.


class NaiveBayes(LinearMember):
    name = "bayes"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        # Its scores say which class is likelier than another, not whether one applies at all.
        share = 0 if task.mode.one_vs_rest else task.share_of_words
        priors = {
            "balanced": Prior(_BALANCED_WEIGHT * share, 0.1),
            "complement": Prior(_COMPLEMENT_WEIGHT * share, 0.15),
        }
        return priors if task.settings.switches.bayes else {}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        sums = rows.class_sums()
        unit = max(float(sums.row_sums().sum()), 1e-6) / max(float(rows.frequencies.sum()), 1)
        full = 2 * sums.column_sizes() >= sums.height

        def table(values: Floats, like: Weights | None = None) -> Weights:
            weights = laid_out(sums.with_values(values), full, like)
            weights.scale_rows(rows.scales)
            return weights

        balanced = table(bayes.balanced(sums, _BALANCED_ALPHA * unit))
        complement = table(bayes.complement(sums, _COMPLEMENT_ALPHA * unit), like=balanced)
        return {
            "balanced": LinearWeights(balanced, scale=_BALANCED_WEIGHT),
            "complement": LinearWeights(complement, scale=_COMPLEMENT_WEIGHT),
        }
