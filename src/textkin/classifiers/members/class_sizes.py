"""With several labels a text, how readily each is given before the text is read."""

from collections.abc import Mapping

import numpy as np

from textkin.classifiers.features import TrainingRows
from textkin.classifiers.logit import Prior
from textkin.classifiers.members.base import LinearMember, LinearWeights
from textkin.classifiers.task import Task


class ClassSizes(LinearMember):
    name = "class_sizes"

    def priors(self, task: Task) -> Mapping[str, Prior]:
        priors = {"intercept": Prior(0, 3), "log_share": Prior(0, 0.5)}
        return priors if task.mode.one_vs_rest else {}

    def fit(self, rows: TrainingRows) -> Mapping[str, LinearWeights]:
        # A fold may have no row of a rare class, so the sizes (and only they) are of all rows.
        targets = rows.task.targets
        log_shares = np.log(targets.column_sizes().clip(1) / targets.height).astype(np.float32)
        return {
            "intercept": LinearWeights(bias=np.ones_like(log_shares)),
            "log_share": LinearWeights(bias=log_shares),
        }
