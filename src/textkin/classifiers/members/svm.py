"""Linear SVMs with a higher cost for rare classes: one on the words, and one on embeddings."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from textkin.classifiers.features import TrainingRows
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.logit import Prior
from textkin.classifiers.members.base import LinearMember, LinearWeights
from textkin.classifiers.task import Task
from textkin.kernels.arrays import Floats
from textkin.kernels.sparse import Sparse
from textkin.linear.svm import Problem, Samples, fit_svm
from textkin.linear.weights import Weights

# Chosen by cross-validation on the training parts of fourteen corpora.
_BIAS_GAIN, _EPOCHS, _MANY_ROWS, _EPOCHS_WITH_MANY = 0.1, 5, 100_000, 3
_FEW_ROWS = 1_000  # With more, a last epoch of half steps is worth two of the joint SVM's.
_EMBEDDING_COST, _EMBEDDING_EPOCHS = 1.0, 10
_GUESSED_COST = 0.3  # Lower, since some of the pool's labels are wrong.
_LEAST_VALUE = 0.1  # Of the mean square in a row. Training passes over smaller ones.
_USUAL_WEIGHT = 4.0
_POOL_SHARE = 0.7  # Of that weight, for the SVM that also learns from a pool.
_LEAST_WEIGHT = 0.25  # Folds of a few rows can make it look worse than chance.


class WordSVM(LinearMember):
    name = "svm"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return {"margin": Prior(_usual_weight(task) * task.share_of_words, 2, _LEAST_WEIGHT)}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        weights, count, room = rows.zero_weights(), len(rows.rows), rows.design.most_values
        samples = Samples.gather(rows.blocks(), count, room, rows.scales, _LEAST_VALUE, weights)
        problem = _problem(rows.targets, rows.task.mode, rows.task.mode.svm_cost)
        settle = problem.joint and rows.design.terms.height > _FEW_ROWS
        epochs = _EPOCHS - settle if count < _MANY_ROWS else _EPOCHS_WITH_MANY
        bias, _ = fit_svm(samples, problem, weights, epochs, settle=settle)
        weights.scale_rows(rows.scales)
        return {"margin": LinearWeights(weights, bias, scale=_USUAL_WEIGHT, proposes=True)}


class EmbeddingSVM(LinearMember):
    name = "embedding_svm"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        return {"margin": Prior(_usual_weight(task), 4, least=0)} if task.embeddings else {}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        assert rows.task.embeddings
        embeddings = rows.task.embeddings.take(rows.rows)
        guessed = rows.task.pool_start is not None and rows.rows.max() >= rows.task.pool_start
        settings = (_GUESSED_COST, _EPOCHS_WITH_MANY) if guessed else ()
        weights, bias = fit_embedding_svm(embeddings, rows.targets, rows.task.mode, *settings)
        return {"margin": LinearWeights(weights, bias, "embeddings", proposes=True)}


class WithoutPool(LinearMember):
    """A member again, taught no guessed label. So held-out rows decide how much the pool counts."""

    member: ClassVar[LinearMember]

    def priors(self, task: Task) -> Mapping[str, Prior]:
        priors = {} if task.pool_start is None else self.member.priors(task)
        return {
            name: Prior(prior.mean * (1 - _POOL_SHARE) / _POOL_SHARE, prior.spread, least=0)
            for name, prior in priors.items()
        }

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        assert rows.task.pool_start is not None
        return self.member.fit(rows.first(rows.task.pool_start))


class WordSVMWithoutPool(WithoutPool):
    name, member = "svm_without_pool", WordSVM()


class EmbeddingSVMWithoutPool(WithoutPool):
    name, member = "embedding_svm_without_pool", EmbeddingSVM()


def fit_embedding_svm(
    embeddings: Sparse,
    targets: Sparse,
    mode: LabelMode,
    cost: float = _EMBEDDING_COST,
    epochs: int = _EMBEDDING_EPOCHS,
) -> tuple[Weights, Floats]:
    weights = Weights.full(embeddings.width, targets.width)
    problem = _problem(targets, mode, cost)
    return weights, fit_svm(Samples.of(embeddings, weights), problem, weights, epochs)[0]


def _usual_weight(task: Task) -> float:
    return _USUAL_WEIGHT * (1 if task.pool_start is None else _POOL_SHARE)


def _problem(targets: Sparse, mode: LabelMode, cost: float) -> Problem:
    sizes = np.maximum(targets.column_sizes(), 1)
    costs = (cost * (sizes.mean() / sizes) ** mode.svm_balance).astype(np.float32)
    return Problem(targets, costs, cost, _BIAS_GAIN, joint=not mode.one_vs_rest)
