"""Why a model decided as it did: the terms for and against, and the nearest examples."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from textkin.classifiers.base import Pair
from textkin.classifiers.label_modes import Label
from textkin.classifiers.task import Batch
from textkin.encoder.link import EncoderLink
from textkin.kernels.sparse import Sparse
from textkin.model.predictions import EMPTY, NOTHING_KNOWN, Predictions
from textkin.model.trained import Trained
from textkin.text.counting import CountedTexts, count_terms
from textkin.text.quotes import own_words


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
class LabelEvidence:
    """One of several labels by itself. `score` is its log odds, the sum of `words` and `other`."""

    label: Label
    score: float
    words: list[Contribution]  # From most for the label to most against it.
    other: dict[str, float]


@dataclass(frozen=True)
class Explanation:
    """`score` is how far the guess leads the runner-up, in log odds.

    It is the sum of the weights of `words` and of the values of `other`. A text with nothing
    known has no evidence: no runner-up, words or examples.
    """

    prediction: Label | None
    guess: Label
    confidence: float
    reason: str | None
    pinned: bool  # Whether a correction fixed this text's label, whatever the score.
    runner_up: Label | None = None
    score: float = 0.0
    words: list[Contribution] = field(default_factory=list)  # From most for to most against.
    other: dict[str, float] = field(default_factory=dict)  # "prior", "meaning" and "neighbors".
    neighbors: list[Example] = field(default_factory=list)
    labels: list[LabelEvidence] = field(default_factory=list)  # With several labels: each guessed.
    shortlist: list[Label] | None = None  # If it was asked for.
    own_words: str | None = None  # Of a reply, if they overruled its quotes. The rest is on them.

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)


def explain(
    trained: Trained,
    text: str,
    link: EncoderLink,
    result: Predictions,
    neighbors: int,
    ids: Sequence[str],
    texts: Mapping[str, str],
) -> Explanation:
    """`result` is the prediction for `text`. `ids` are those of `trained.examples`."""
    guess = result.guess[0]
    decision = Explanation(
        result.prediction[0],
        guess,
        float(result.confidence[0]),
        result.reason[0],
        result.pinned[0],
        shortlist=result.shortlist[0] if result.shortlist else None,
    )
    if decision.reason in (EMPTY, NOTHING_KNOWN):  # Its guess is a default, whatever letters say.
        return decision
    own = own_words(text) if result._scores.by_own_words[0] else None
    classifier = trained.scorer_of(text).classifier
    names: list[Label] = [*trained.classes, []]
    counted = count_terms(trained.scorer.vocabulary, [own or text])
    batch = Batch.of(counted, link.embed([own or text], n_jobs=1))

    def weigh(pair: Pair) -> LabelEvidence:
        parts = classifier.attribute(batch, trained.mode, pair)
        words = _name_terms(counted, parts.terms, trained.settings.text.shortest)
        score = sum(word.weight for word in words) + sum(parts.other.values())
        return LabelEvidence(names[pair[0]], score, words, parts.other)

    guessed = [names.index(label) for label in (guess if trained.multilabel and guess else [guess])]
    ranked = classifier.score(batch, trained.mode).candidates.classes[0].tolist()
    # With several labels, the runner-up is the likeliest one that was not given.
    rival = next((number for number in ranked if number not in guessed), ranked[-1])
    lead = weigh((guessed[0], rival))
    nearest = trained.scorer.classifier.nearest_examples(batch, min(neighbors, len(ids)) or 1)
    nearest.similarities.clip(max=1, out=nearest.similarities)  # Stored vectors are rounded.
    found = zip(*(column[0, :neighbors].tolist() for column in nearest), strict=True)
    targets = trained.examples.targets
    return replace(
        decision,
        runner_up=None if rival in guessed else names[rival],
        score=lead.score,
        words=lead.words,
        other=lead.other,
        neighbors=[
            Example(ids[row], trained.label_of(targets.row(row)), similarity, texts.get(ids[row]))
            for row, similarity in found
            if row >= 0
        ],
        labels=[weigh((number,)) for number in guessed] if trained.multilabel else [],
        own_words=own,
    )


def _name_terms(counted: CountedTexts, terms: Sparse, shortest: int) -> list[Contribution]:
    """Names come from the text itself: the model holds only hashes."""
    columns, places = np.unique(counted.terms, return_index=True)
    lengths, firsts = np.divmod(
        places[np.searchsorted(columns, terms.columns)], counted.terms.shape[1] or 1
    )
    spell = counted.tokens.spelling
    return [
        Contribution(
            " ".join(map(spell, range(firsts[entry], firsts[entry] + lengths[entry] + shortest))),
            float(terms.values[entry]),
        )
        for entry in np.argsort(-terms.values, kind="stable")
        if terms.values[entry]
    ]
