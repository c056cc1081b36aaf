"""Why a model decided as it did: the terms for and against, and the nearest examples."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.ensemble import Fused
from textkin.classifiers.scores import Verdict
from textkin.classifiers.single import Single
from textkin.classifiers.task import Batch
from textkin.kernels.arrays import Doubles, Floats
from textkin.kernels.sparse import Sparse
from textkin.linear.methods import Linear
from textkin.linear.weights import Rows, multiply
from textkin.model.examples import Label, as_targets
from textkin.model.predictions import Predictions
from textkin.model.trained import Trained
from textkin.neighbors.index import Neighbors
from textkin.text.vocabulary import Reading

_BLOCK = 2_000  # Terms scored at a time.


@dataclass(frozen=True)
class Contribution:
    term: str  # A word or phrase of the text, in lower case.
    weight: float  # Above zero for the guess, below for the runner-up.


@dataclass(frozen=True)
class Example:
    id: str
    label: Label
    similarity: float
    text: str | None  # None without the examples file.


@dataclass(frozen=True)
class Explanation:
    """`score` is how far the guess leads the runner-up, in log odds.

    It is the sum of the weights of `words` and of the values of `other`.
    """

    prediction: Label | None
    guess: Label
    confidence: float
    reason: str | None
    pinned: bool  # Whether a correction fixed this text's label, whatever the score.
    runner_up: Label | None
    score: float
    words: list[Contribution]  # From most for the guess to most against it.
    other: dict[str, float]  # "prior", and where they had a say "meaning" and "neighbors".
    neighbors: list[Example]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


class Evidence(NamedTuple):
    """The lead of one class over another, in parts."""

    terms: Sparse  # One row, with each term's part.
    other: dict[str, float]
    nearest: Neighbors


def explain(
    trained: Trained,
    text: str,
    embeddings: Floats | None,
    result: Predictions,
    neighbors: int,
    ids: Sequence[str],
    texts: Mapping[str, str],
) -> Explanation:
    """`result` is the prediction for `text`; `ids` are those of the roster."""
    reading, batch = trained.read([text], embeddings)
    classifier, guess = trained.classifier, result.guess[0]
    verdict, guessed = (
        classifier.judge(batch),
        as_targets([guess], trained.classes).columns.tolist(),
    )
    ranked = verdict.listed.classes[0].tolist()
    # With several labels, the runner-up is the likeliest one that was not given.
    pair = guessed[0], next((c for c in ranked if c not in guessed), ranked[-1])
    count = min(neighbors, len(ids)) or 1
    if isinstance(classifier, Fused):
        evidence = _of_fused(classifier, batch, verdict, pair, count)
    else:
        evidence = _of_single(classifier, batch, pair, count)
    words = _name_terms(reading, evidence.terms, trained.settings.text.shortest)
    found = zip(*(field[0, :neighbors].tolist() for field in evidence.nearest), strict=True)
    examples = [
        Example(ids[row], trained.labels_of(trained.targets.row(row)), near, texts.get(ids[row]))
        for row, near in found
        if row >= 0
    ]
    return Explanation(
        prediction=result.prediction[0],
        guess=guess,
        confidence=float(result.confidence[0]),
        reason=result.reason[0],
        pinned=bool(trained.roster.pins.find(reading.fingerprints)[0] >= 0),
        runner_up=None if pair[1] in guessed else trained.classes[pair[1]],
        score=sum(word.weight for word in words) + sum(evidence.other.values()),
        words=words,
        other=evidence.other,
        neighbors=examples,
    )


def _name_terms(reading: Reading, terms: Sparse, shortest: int) -> list[Contribution]:
    """Names come from the text itself: the model holds only hashes."""
    columns, places = np.unique(reading.terms, return_index=True)
    lengths, firsts = np.divmod(
        places[np.searchsorted(columns, terms.columns)], reading.terms.shape[1] or 1
    )
    spell = reading.tokens.spelling
    return [
        Contribution(
            " ".join(map(spell, range(firsts[entry], firsts[entry] + lengths[entry] + shortest))),
            float(terms.values[entry]),
        )
        for entry in np.argsort(-terms.values, kind="stable")
        if terms.values[entry]
    ]


def _lead(scores: Floats, pair: tuple[int, int]) -> Doubles:
    lead: Doubles = scores[..., pair[0]].astype(np.float64) - scores[..., pair[1]]
    return lead


def _term_leads(linear: Linear, rows: Rows, pair: tuple[int, int]) -> Doubles:
    terms, leads = rows.terms, [np.zeros(0)]
    for first in range(0, len(terms.values), _BLOCK):
        block = slice(first, first + _BLOCK)
        alone = Sparse.one_hot(terms.columns[block], terms.width).with_values(terms.values[block])
        leads.append(_lead(multiply(rows._replace(terms=alone), linear.weights), pair))
    per_unit = 0 if linear.per_unit is None else _lead(linear.per_unit, pair)
    return np.concatenate(leads) + per_unit * terms.values


def _of_fused(
    fused: Fused, batch: Batch, verdict: Verdict, pair: tuple[int, int], count: int
) -> Evidence:
    rows, asked = fused.lexicon.rows(batch, fused.readings), verdict.nearest[0] >= 0
    scale = float(fused.panel.mix[0]) if asked else 1.0
    other = {"prior": scale * float(_lead(fused.words.bias, pair))}
    if fused.meaning and batch.embeddings:
        scores = fused.meaning.scores(Rows.plain(batch.embeddings))[0]
        other["meaning"] = scale * float(_lead(scores, pair))
    if asked:
        opinions = fused.voters.opinions(batch, np.array([pair]), np.zeros((1, 2), np.float32))[0]
        other["neighbors"] = float((opinions[0, 0] - opinions[0, 1]) @ fused.panel.mix)
    terms = rows.terms.with_values(scale * _term_leads(fused.words, rows, pair))
    return Evidence(terms, other, fused.voters.search(batch, count)[-1])


def _of_single(single: Single, batch: Batch, pair: tuple[int, int], count: int) -> Evidence:
    assert single.memory is not None
    vector, index = single.vectors(batch.counts.terms), single.memory.documents
    nearest = index.search(vector, count, n_jobs=1)
    if single.linear:
        leads = single.sharpness * _term_leads(single.linear, Rows.plain(vector), pair)
        prior = single.sharpness * float(_lead(single.linear.bias, pair))
        return Evidence(vector.with_values(leads), {"prior": prior}, nearest)
    # A class's share of the vote goes to the terms that made its voters similar to the text.
    decisions = single.decide(vector)
    shares = decisions.scores[0] / (decisions.scores.sum() + 1e-9) * single.sharpness
    voters = index.search(vector, max(int(decisions.used[0]), 1), n_jobs=1).rows[0]
    postings, labels = index.postings.take(vector.columns), single.memory.targets.columns
    leads, left = np.zeros(len(vector.values)), 0.0
    for label, sign in zip(pair, (1, -1), strict=True):
        own = np.isin(postings.columns, voters[(voters >= 0) & (labels[voters] == label)])
        overlap = postings.keep(own).row_sums() * vector.values
        if overlap.any():
            leads += sign * shares[label] * overlap / overlap.sum()
        else:
            left += sign * float(shares[label])
    return Evidence(vector.with_values(leads), {"neighbors": left}, nearest)
