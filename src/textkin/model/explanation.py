"""Why a model decided as it did: the terms for and against, and the nearest examples."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from textkin.classifiers.label_modes import Label
from textkin.classifiers.task import Batch
from textkin.encoder.link import EncoderLink
from textkin.kernels.sparse import Sparse
from textkin.model.examples import as_targets
from textkin.model.predictions import Predictions
from textkin.model.trained import Trained
from textkin.text.quotes import own_words
from textkin.text.vocabulary import CountedTexts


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
    shortlist: list[Label] | None = None  # If it was asked for.
    own_words: str | None = (
        None  # Of a reply, if they overruled its quotes. All else is about them.
    )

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
    own = own_words(text) if result._scores.by_own_words[0] else None
    counted, classifier = (
        trained.scorer.vocabulary.count_terms([own or text]),
        trained.scorer.classifier,
    )
    batch, guess = Batch.of(counted, link.embed([own or text], n_jobs=1)), result.guess[0]
    guessed = as_targets([guess], trained.all_classes).columns.tolist()
    ranked = classifier.score(batch, trained.mode).candidates.classes[0].tolist()
    # With several labels, the runner-up is the likeliest one that was not given.
    rival = next((number for number in ranked if number not in guessed), ranked[-1])
    parts = classifier.attribute(batch, trained.mode, (guessed[0], rival))
    words = _name_terms(counted, parts.terms, trained.settings.text.shortest)
    nearest = classifier.nearest_examples(batch, min(neighbors, len(ids)) or 1)
    found = zip(*(field[0, :neighbors].tolist() for field in nearest), strict=True)
    targets = trained.examples.targets
    return Explanation(
        prediction=result.prediction[0],
        guess=guess,
        confidence=float(result.confidence[0]),
        reason=result.reason[0],
        pinned=result.pinned[0],
        runner_up=None if rival in guessed else (*trained.classes, [])[rival],
        score=sum(word.weight for word in words) + sum(parts.other.values()),
        words=words,
        other=parts.other,
        neighbors=[
            Example(ids[row], trained.label_of(targets.row(row)), similarity, texts.get(ids[row]))
            for row, similarity in found
            if row >= 0
        ],
        shortlist=result.shortlist and result.shortlist[0],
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
