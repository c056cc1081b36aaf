"""What teaches a model besides its examples: the names of classes, and unlabelled texts."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np

from textkin.classifiers.label_modes import Label
from textkin.classifiers.settings import Settings
from textkin.data.values import as_labels, as_texts
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError
from textkin.kernels.arrays import Floats
from textkin.model.examples import text_key
from textkin.text.vocabulary import fingerprints_of

MOST_POOLED = 50_000  # Finding neighbours takes time in the square of this.
_BETWEEN_WORDS = re.compile(r"[_/]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


class Hints(NamedTuple):
    """None of these is a person's example, so none is ever held out, counted or shown."""

    names: tuple[tuple[Label, str], ...] = ()
    """Classes, each with the text that teaches it."""
    pool: Sequence[str] = ()
    embeddings: Mapping[str, Floats] = {}
    """With a pool: those of its texts, the names and the examples, so that updates need none."""

    @classmethod
    def given(cls, classes: Any, pool: Any) -> "Hints":
        texts = [] if pool is None else [text for text in as_texts(pool) if text.strip()]
        return cls(() if classes is None else _read_names(classes), texts)

    @property
    def classes(self) -> list[Label]:
        return list(dict.fromkeys(label for label, _ in self.names))

    @property
    def texts(self) -> list[str]:
        return [*(text for _, text in self.names), *self.pool]

    def beside(self, examples: Sequence[str]) -> "Hints":
        """With a pool that repeats neither itself nor `examples`, in an order set by its texts."""
        if not self.pool:
            return self._replace(embeddings={})
        texts = sorted(self.pool, key=text_key)
        distinct = dict(zip(fingerprints_of(texts), texts, strict=True))
        kept = sorted(distinct.keys() - set(fingerprints_of(examples)))[:MOST_POOLED]
        hints = self._replace(pool=[distinct[key] for key in kept])
        wanted, known = [*examples, *hints.texts] if kept else [], self.embeddings
        return hints._replace(embeddings={text: known[text] for text in wanted if text in known})

    def check(self, settings: Settings, distill: bool) -> None:
        if (self.pool or distill) and settings.encoder is None:
            raise InputError(
                f"{'Distilling' if distill else 'A pool'} needs a sentence encoder, to tell which "
                "texts are alike. Add --encoder Xenova/all-MiniLM-L6-v2, or another."
            )
        if distill and not self.pool:
            raise InputError("Distilling needs texts that have no label. Give some with --pool.")

    def pools_any(self, texts: Sequence[str]) -> bool:
        return bool(self.pool) and len(self.beside(texts).pool) < len(self.pool)

    def embedded(self, examples: Sequence[str], link: EncoderLink, n_jobs: int | None) -> "Hints":
        """With the embeddings that it lacks, as far as `link` has an encoder."""
        new = [text for text in (*examples, *self.texts) if text not in self.embeddings]
        vectors = link.embed(new, n_jobs) if self.pool and new else None
        if vectors is None:
            return self
        halved = dict(zip(new, vectors.astype(np.float16), strict=True))
        return self._replace(embeddings={**self.embeddings, **halved})

    def renamed(self, renames: Mapping[Label, Label]) -> "Hints":
        """A class still learns from the name that it was trained with."""
        names = tuple((renames.get(label, label), text) for label, text in self.names)
        return self._replace(names=names)


def as_words(name: Label) -> str:
    """
    >>> [as_words(name) for name in ("card_arrival", "CardArrival", "ATMSupport", "top-up")]
    ['card arrival', 'card arrival', 'atm support', 'top-up']
    """
    return " ".join(_BETWEEN_WORDS.sub(" ", str(name)).lower().split()) or str(name)


def _read_names(classes: Any) -> tuple[tuple[Label, str], ...]:
    if isinstance(classes, str | bytes) or not isinstance(classes, Iterable):
        raise InputError(
            "classes must be a list of names, or a mapping of names to descriptions, "
            f"not a {type(classes).__name__}."
        )
    labels = as_labels(list(classes) if isinstance(classes, Mapping | Set) else classes)
    if any(label is None or type(label) is list or not str(label).strip() for label in labels):
        raise InputError("Each of classes must be one name, and not empty. Remove any other.")
    descriptions = as_texts(
        [*classes.values()] if isinstance(classes, Mapping) else [""] * len(labels)
    )
    texts = {
        label: ": ".join(filter(None, [as_words(label), description.strip()]))
        for label, description in zip(labels, descriptions, strict=True)
    }
    return tuple(sorted(texts.items(), key=lambda pair: (text_key(pair[1]), str(pair[0]))))
