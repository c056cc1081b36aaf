"""Chooses the texts whose labels would teach a model most.

This is diverse mini-batch active learning (Zhdanov 2019): take the texts that the model is least
sure of, cluster them by k-means, and choose the text nearest to each centre.
"""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from os import PathLike, fspath
from typing import Any

import numpy as np

from textkin.classifiers.duplicates import first_of_each, near_groups
from textkin.data.values import as_texts
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError, ModelFileError
from textkin.kernels.arrays import Floats, Offsets
from textkin.kernels.sparse import Sparse
from textkin.model.model import Model
from textkin.text.corpus import Corpus
from textkin.text.options import TextOptions
from textkin.text.tfidf import inverse_frequencies, unit_vectors

_CONSIDERED = 20_000  # Of more texts than this, a random sample is looked at.
_UNSURE_PER_CHOICE, _CLUSTERED_PER_CHOICE, _FEWEST_CLUSTERED = 4, 30, 3_000
_MOST_AXES = 128


def suggest(
    texts: Any,
    n: int,
    model: Model | None = None,
    encoder: str | PathLike[str] | None = None,
    n_jobs: int | None = None,
) -> list[int]:
    """The positions of the `n` texts to label next: varied, and those that `model` doubts most.

    Empty texts, near-copies and the model's own examples are left out, so there may be fewer.
    Texts are compared by `encoder`, else by the model's encoder, else by their words.

    >>> sorted(suggest(["refund my money", "Refund my money", "", "reset my password"], 3))
    [0, 3]
    """
    if isinstance(n, bool) or not isinstance(n, Integral) or n < 0:
        raise InputError(f"n must be a whole number of texts, not {n!r}. Give one such as 50.")
    if not isinstance(model, Model | None):
        raise InputError(f"model must be a Model, not a {type(model).__name__}. Use textkin.load.")
    texts, link = as_texts(texts), EncoderLink(None if encoder is None else fspath(encoder))
    if model and encoder in (None, model.trained.settings.encoder):
        link = model.link
    considered = _considered(texts, int(n), model)
    some = [texts[row] for row in considered]
    vectors = link.embed(some, n_jobs) if some else None
    embeddings = {} if vectors is None else dict(zip(some, vectors, strict=True))
    if model and link is model.link:
        model = model.remembering(embeddings)
    return [considered[row] for row in choose(some, int(n), model, embeddings, n_jobs)]


def choose(
    texts: Sequence[str],
    n: int,
    model: Model | None = None,
    embeddings: Mapping[str, Floats] | None = None,
    n_jobs: int | None = None,
) -> list[int]:
    """`suggest` among the texts that have `embeddings`, or among all if none has.

    The most useful come first. A model with an encoder should be `remembering` the embeddings.
    """
    embeddings = embeddings or {}
    rows = [row for row, text in enumerate(texts) if text in embeddings]
    if not rows:
        rows, embeddings = list(range(len(texts))), {}
    rows = [rows[place] for place in _considered([texts[row] for row in rows], n, model)]
    if not rows or not n:
        return []
    places, words = _distinct([texts[row] for row in rows], model, n_jobs)
    if model and model.trained.examples.size and len(places):  # Names alone make poor doubts.
        doubt = _margins(model, [texts[rows[place]] for place in places], n_jobs)
        places = places[np.argsort(doubt, kind="stable")[: n * _UNSURE_PER_CHOICE]]
    else:
        places = places[: max(n * _CLUSTERED_PER_CHOICE, _FEWEST_CLUSTERED)]
    if len(places) > n:
        known = [embeddings[texts[rows[place]]] for place in places] if embeddings else None
        vectors = np.array(known, np.float32) if known else _topics(words.take(places), n)
        places = places[_representatives(vectors, n)]
    return [rows[place] for place in places]


def _considered(texts: Sequence[str], n: int, model: Model | None) -> list[int]:
    """The first of each text, in a random order that changes as the model gains examples."""
    firsts = {text: row for row, text in reversed(list(enumerate(texts))) if text.strip()}
    generator = np.random.RandomState(model.trained.examples.size if model else 0)
    rows: list[int] = generator.permutation(sorted(firsts.values())).tolist()
    return rows[: max(_CONSIDERED, 2 * n)]


def _distinct(texts: list[str], model: Model | None, n_jobs: int | None) -> tuple[Offsets, Sparse]:
    """One text of each group of near-copies that has no example yet, and every text's counts."""
    examples: list[str] = []
    with suppress(ModelFileError):  # Without them, the model still knows exact copies.
        examples = model.examples.texts if model else []
    corpus = Corpus.read([*texts, *examples], TextOptions(1, 2), 1, 2, n_jobs=n_jobs)
    counts, prints = corpus.counts.terms, corpus.fingerprints
    groups = near_groups(corpus)
    taught = np.arange(len(prints)) >= len(texts)
    if model:
        taught |= np.isin(prints, model.trained.examples.fingerprints)
    return np.flatnonzero(first_of_each(groups) & ~np.isin(groups, groups[taught])), counts


def _margins(model: Model, texts: list[str], n_jobs: int | None) -> Floats:
    scores = model.trained.scorer.score(texts, model.link, n_jobs)
    return model.trained.mode.margins(scores.candidates)


def _topics(counts: Sparse, n: int) -> Floats:
    """Latent semantic analysis (Deerwester et al. 1990), with enough axes for `n` clusters."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    sizes = counts.column_sizes()
    vectors = unit_vectors(counts, inverse_frequencies(sizes, counts.height), sublinear=True)
    shared = vectors.to_scipy()[:, np.flatnonzero(sizes >= min(2, sizes.max()))]
    axes, scales, _ = randomized_svd(shared, min(2 * n, _MOST_AXES), n_iter=2, random_state=0)
    return np.asarray(normalize(axes * scales), np.float32)


def _representatives(vectors: Floats, n: int) -> Offsets:
    """The row nearest to the centre of each of `n` clusters, those of large clusters first."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        means = KMeans(n, n_init=1, max_iter=15, random_state=0).fit(vectors)
    clusters = means.labels_
    distances = np.linalg.norm(vectors - means.cluster_centers_[clusters], axis=1)
    order = np.lexsort((distances, -np.bincount(clusters)[clusters]))
    # Equal vectors can leave clusters empty, and other rows then make up the number.
    return order[np.argsort(~first_of_each(clusters[order]), kind="stable")[:n]]
