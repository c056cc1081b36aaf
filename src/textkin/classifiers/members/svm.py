"""Linear SVMs with a higher cost for rare classes: one on the words, and one on embeddings."""

from collections.abc import Mapping

import numpy as np

from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.members.base import LinearMember, LinearWeights
from textkin.classifiers.task import Task
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Weights

# Chosen by cross-validation on the training parts of fourteen corpora.
_BIAS_GAIN, _EPOCHS, _MANY_ROWS, _EPOCHS_WITH_MANY = 0.1, 5, 100_000, 3
_EMBEDDING_COST, _EMBEDDING_EPOCHS = 1.0, 10
_LEAST_VALUE = 0.1  # Of the mean square in a row. Training passes over smaller ones.
_USUAL_WEIGHT = 4.0
_LEAST_WEIGHT = 0.25  # Folds of a few rows can make it look worse than chance.


class WordSVM(LinearMember):
    name = "svm"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return {"margin": Prior(_USUAL_WEIGHT * task.share_of_words, 2, _LEAST_WEIGHT)}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        weights, count, (terms, features) = rows.zero_weights(), len(rows.rows), rows.design
        room = int((terms.column_sizes() * features.lengths).sum())
        samples = Samples.gather(rows.blocks(), count, room, rows.scales, _LEAST_VALUE, weights)
        epochs = _EPOCHS if count < _MANY_ROWS else _EPOCHS_WITH_MANY
        bias, _ = fit_svm(samples, _problem(rows, rows.task.mode.svm_cost), weights, epochs)
        weights.scale_rows(rows.scales)
        return {"margin": LinearWeights(weights, bias, scale=_USUAL_WEIGHT, proposes=True)}


class EmbeddingSVM(LinearMember):
    name = "embedding_svm"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return {"margin": Prior(_USUAL_WEIGHT, 4)} if task.embeddings else {}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        assert rows.task.embeddings
        embeddings = rows.task.embeddings.take(rows.rows)
        weights = Weights.full(embeddings.width, rows.targets.width)
        problem = _problem(rows, _EMBEDDING_COST)
        bias, _ = fit_svm(Samples.of(embeddings, weights), problem, weights, _EMBEDDING_EPOCHS)
        return {"margin": LinearWeights(weights, bias, "embeddings", proposes=True)}


def _problem(rows: TrainingRows, cost: float) -> Problem:
    sizes, mode = np.maximum(rows.targets.column_sizes(), 1), rows.task.mode
    costs = (cost * (sizes.mean() / sizes) ** mode.svm_balance).astype(np.float32)
    return Problem(rows.targets, costs, cost, _BIAS_GAIN, joint=not mode.one_vs_rest)
