"""The second stage of the default model: rescorers are asked about the rows left in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from textkin.archive import Archive
from textkin.classifiers.base import Pair
from textkin.classifiers.folds import Fold
from textkin.classifiers.label_modes import LabelMode
from textkin.classifiers.logit import Prior, weighted_sum
from textkin.classifiers.members import MEMBERS
from textkin.classifiers.members.base import SWITCHED_OFF, Rescorer, RescoringMember
from textkin.classifiers.scores import Candidates, Scores, is_label
from textkin.classifiers.task import Batch, Task
from textkin.errors import ModelFileError
from textkin.kernels.arrays import Floats, Mask, Offsets, put, taken
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_tasks
from textkin.text.vocabulary import Vocabulary

Rescorers = Mapping[str, Rescorer]  # By their members' names.

_TABLE = "table"  # The name of the stacking weight of the first stage's logit.
_TABLE_PRIOR = Prior(1, 0.2, least=0.25)
_WIDEST_MARGIN, _MOST_IN_DOUBT = 0.6, 0.08  # The second is a share of rows: searches cost time.
_OUT_OF_RANGE = 2.0  # Above every margin and similarity.


@dataclass(frozen=True)
class Cascade:
    rescorers: Rescorers
    weights: Mapping[str, float]  # By "member.score".
    margin: float  # Rows with a smaller one are in doubt.
    close_enough: float = _OUT_OF_RANGE  # An example this similar is evidence, known words or not.

    def in_doubt(self, candidates: Candidates, mode: LabelMode) -> Offsets:
        return (mode.margins(candidates) < self.margin).nonzero()[0]

    def rescore(self, scores: Scores, batch: Batch, mode: LabelMode) -> None:
        """Changes `scores`, which the first stage gave for `batch`."""
        rows = self.in_doubt(scores.candidates, mode)
        if len(rows):
            asked = batch if len(rows) == batch.size else batch.take(rows)
            features, nearest = _ask(self.rescorers, asked, taken(scores.candidates, rows))
            self._revise(scores, rows, features, nearest, mode)

    def attribute(self, batch: Batch, pair: Pair) -> tuple[float, dict[str, float]]:
        """For one text in doubt: the weight of the first stage, and each rescorer's part."""
        parts: dict[str, float] = {}
        for member, rescorer in self.rescorers.items():
            rescoring = rescorer.rescore(batch, np.array([pair]))
            for name, scores in zip(rescorer.score_names, rescoring.scores, strict=True):
                part = self.weights[f"{member}.{name}"] * float(scores[0, 0] - scores[0, 1:].sum())
                parts[rescorer.explained_as] = parts.get(rescorer.explained_as, 0) + part
        return self.weights[_TABLE], parts

    def save(self, archive: Archive) -> None:
        archive.put(members=list(self.rescorers), weights=dict(self.weights))
        archive.put(margin=self.margin, close_enough=self.close_enough)
        for name, rescorer in self.rescorers.items():
            rescorer.save(archive.section(name))

    @classmethod
    def load(cls, archive: Archive, vocabulary: Vocabulary, targets: Sparse) -> "Cascade":
        members = {one.name: one for one in MEMBERS if isinstance(one, RescoringMember)}
        rescorers = {}
        for name in map(str, archive.setting("members", list)):
            if name not in members:
                raise ModelFileError(
                    f"The model needs the member {name!r}, which this textkin does not have. "
                    "Use the version that trained it, or train again."
                )
            rescorers[name] = members[name].load(archive.section(name), vocabulary, targets)
        weights = archive.numbers("weights")
        archive.require("weights", weights.keys() == set(_weight_names(rescorers)))
        return cls(rescorers, weights, *archive.floats("margin", "close_enough"))

    @cached_property
    def _weights_in_order(self) -> Floats:
        return np.array([self.weights[name] for name in _weight_names(self.rescorers)], np.float32)

    def _revise(
        self, scores: Scores, rows: Offsets, features: Floats, nearest: Floats, mode: LabelMode
    ) -> None:
        logits = weighted_sum(features, self._weights_in_order)
        put(scores.candidates, rows, mode.rerank(scores.candidates.classes[rows], logits))
        scores.nearest[rows] = nearest
        scores.known.evidence[rows] |= (nearest >= self.close_enough) & (
            scores.fingerprints[rows] != 0
        )


NO_CASCADE = Cascade({}, {_TABLE: 1.0}, margin=0.0)


def fit_cascade(
    task: Task,
    final: Rescorers,
    folds: Sequence[tuple[Fold, Rescorers]],
    held_out: Scores,
    counted: Mask,
    n_jobs: int | None,
) -> Cascade:
    """Fitted on the `counted` rows of `held_out`, which it then revises as it would new rows."""
    priors = {_TABLE: _TABLE_PRIOR} | {
        f"{member.name}.{name}": prior
        for member in MEMBERS
        if member.name in final
        for name, prior in member.priors(task).items()
    }
    names = _weight_names(final)
    assert {*priors} == {*names}, f"The priors are for {[*priors]}, but the scores are {names}."
    wanted = any(priors[name] != SWITCHED_OFF for name in names[1:])
    means = {name: float(prior.mean) for name, prior in priors.items()}
    cascade = Cascade(final, means, _margin(task, held_out) if wanted else 0.0)
    if task.embeddings and task.names and len(held_out.nearest) < task.targets.width:
        cascade = replace(cascade, close_enough=0.0)  # Examples are too few to say what is close.
    rows = cascade.in_doubt(held_out.candidates, task.mode)
    if not len(rows):
        return cascade
    task_rows = np.concatenate([fold.held_out for fold, _ in folds])[rows]
    candidates = taken(held_out.candidates, rows)

    def ask_fold(fitted: tuple[Fold, Rescorers]) -> tuple[Floats, Floats]:
        own = np.isin(task_rows, fitted[0].held_out)
        return _ask(fitted[1], task.batch(task_rows[own]), taken(candidates, own))

    features, nearest = map(np.concatenate, zip(*run_tasks(ask_fold, folds, n_jobs), strict=True))
    right, usable = is_label(task.targets.take(task_rows), candidates.classes), counted[rows]
    weights = task.mode.fit_weights(features[usable], right[usable], map(priors.__getitem__, names))
    cascade = replace(cascade, weights=dict(zip(names, weights.tolist(), strict=True)))
    if task.embeddings and cascade.close_enough:
        cascade = replace(cascade, close_enough=float(np.quantile(nearest, 0.02)))
    cascade._revise(held_out, rows, features, nearest, task.mode)
    return cascade


def _margin(task: Task, held_out: Scores) -> float:
    if task.embeddings:  # Beside the encoder, a search for every row costs nothing.
        return _OUT_OF_RANGE
    margins = np.r_[task.mode.margins(held_out.candidates), 1]
    return min(_WIDEST_MARGIN, float(np.quantile(margins, _MOST_IN_DOUBT)))


def _weight_names(rescorers: Rescorers) -> list[str]:
    names = (f"{member}.{name}" for member, one in rescorers.items() for name in one.score_names)
    return [_TABLE, *names]


def _ask(rescorers: Rescorers, batch: Batch, candidates: Candidates) -> tuple[Floats, Floats]:
    """Rows by candidates by `_weight_names`, and the nearest similarity by the last search."""
    columns, nearest = [candidates.logits], np.full(batch.size, -1, np.float32)
    for rescorer in rescorers.values():
        rescoring = rescorer.rescore(batch, candidates.classes)
        columns += rescoring.scores
        nearest = nearest if rescoring.nearest is None else rescoring.nearest
    return np.stack(columns, axis=-1, dtype=np.float32), nearest
