"""Corpora that are made from the texts of others: one of any size, and one with noisy tags."""

from collections import defaultdict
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
NOISY_RECIPE = (
    "27 tags, of 10% down to 0.3% of the rows, each take the texts of whole classes, and 'other' "
    "takes a sixth of the rows from the remaining classes. A row keeps its tag with a probability "
    "of 45% to 98%, by tag, and else is 'other'; 18% also get a related tag."
)


def with_noisy_tags(source: Rows, count: int) -> Rows:
    """About `count` rows by `NOISY_RECIPE`, in random order. It takes hundreds of classes."""
    random, by_class = np.random.default_rng(0), defaultdict(list)
    for text, label in zip(source.texts, source.labels, strict=True):
        by_class[label].append(text)
    classes, texts, labels = random.permutation(sorted(by_class)).tolist(), [], []
    for tag, size in enumerate((count * np.geomspace(0.1, 0.003, 27)).astype(int)):
        own, kept = [], random.uniform(0.45, 0.98)
        while len(own) < size:
            own += by_class[classes.pop()]
        texts += own[:size]
        for keeps, adds in random.random((size, 2)) < (kept, 0.18):
            related = [f"tag {(tag + 1) % 27}"] if adds else []
            labels.append([f"tag {tag}" if keeps else "other", *related])
    rest = [text for label in classes for text in by_class[label]]
    others = [rest[row] for row in random.choice(len(rest), count // 6, replace=False)]
    return Rows(texts + others, labels + [["other"]] * len(others)).shuffled()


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
