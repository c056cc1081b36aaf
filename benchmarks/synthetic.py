"""A corpus of any size with a real vocabulary, made from the text of smaller ones."""

from collections.abc import Iterable

import numpy as np

from benchmarks.corpora import Corpus, Rows

PHRASE_WORDS = 8
RECIPE = (
    "The corpora's training texts, in order of corpus and class, form one stream of words, which "
    "is cut into an equal stretch for each new class. A document joins phrases of "
    f"{PHRASE_WORDS} consecutive words, drawn with a fixed seed: every other one from its class's "
    "stretch, the rest from anywhere. No two documents are the same."
)


def make_rows(corpora: Iterable[Corpus], documents: int, classes: int, total_bytes: int) -> Rows:
    """Documents by `RECIPE`, of about `total_bytes` in all."""
    stream = b" ".join(text for corpus in corpora for text in _texts_by_class(corpus))
    spaces = np.flatnonzero(np.frombuffer(stream, np.uint8) == ord(" "))
    starts, ends = spaces[:-PHRASE_WORDS] + 1, spaces[PHRASE_WORDS:]
    phrases = max(2, round(total_bytes / documents / (ends - starts + 1).mean()))
    stretch = len(starts) // classes
    random = np.random.default_rng(0)
    labels: dict[str, str] = {}  # Keyed by text, so that a repeat is drawn again.
    while len(labels) < documents:
        number = len(labels) % classes
        drawn = random.integers(len(starts), size=phrases)
        drawn[::2] = number * stretch + drawn[::2] % stretch
        spans = zip(starts[drawn].tolist(), ends[drawn].tolist(), strict=True)
        text = b" ".join(stream[start:end] for start, end in spans).decode()
        labels.setdefault(text, f"class {number}")
    return Rows(list(labels), list(labels.values()))


def _texts_by_class(corpus: Corpus) -> list[bytes]:
    rows = corpus.train()
    ordered = sorted(zip(rows.labels, rows.texts, strict=True))
    return [" ".join(text.split()).encode() for _, text in ordered]
