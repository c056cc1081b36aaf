"""A labelled corpus, counted once: texts, a count matrix, or a folder with a given split."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import blake2b
from pathlib import Path
from typing import Any

import numpy as np

from textkin.classifiers.label_modes import Label
from textkin.classifiers.settings import Settings
from textkin.data.batches import ReadOptions
from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import read_labelled
from textkin.data.readers.counts import is_count_matrix, read_counts
from textkin.data.readers.source import without_compression_suffix
from textkin.errors import InputError
from textkin.kernels.arrays import Hashes, Mask, Offsets
from textkin.kernels.sparse import Sparse
from textkin.model.examples import Examples, as_targets
from textkin.terms.inputs import counts_of
from textkin.text.corpus import Corpus, term_names

_PARTS = ("train.parquet", "test.parquet")


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows with no label or no text are left out. Text options are those of `textkin.train`.

    >>> dataset = Dataset.of_texts("tiny", ["red wine", "red", ""], ["a", "b", "a"], ngrams="1-2")
    >>> dataset.counts.height, dataset.skipped, dataset.term_names([0, 1])
    (2, 1, ['red', 'wine'])
    """

    name: str
    text_options: Mapping[str, Any]
    counts: Sparse
    targets: Sparse
    classes: list[Label]
    fingerprints: Hashes
    order: Offsets  # The rows by their content, so that a file's order has no effect.
    texts: list[str] | None = None
    corpus: Corpus | None = None
    column_names: list[str] | None = None
    given_test: Mask | None = None
    skipped: int = 0
    notes: Sequence[str] = ()

    @classmethod
    def read(
        cls,
        source: str | Path,
        choice: ColumnChoice = ColumnChoice(),  # noqa: B008 (it is frozen)
        options: ReadOptions = ReadOptions(),  # noqa: B008
        n_jobs: int | None = None,
        **text_options: Any,
    ) -> "Dataset":
        name = name_of(source)
        _settings(text_options)  # Refuses a bad option before the reading.
        if str(source) != "-" and options.format is None and is_count_matrix(source):
            matrix = read_counts(source)
            dataset = cls.of_counts(name, matrix.counts, matrix.labels, **text_options)
            return replace(dataset, column_names=matrix.terms)
        first, *others = files_of(source)
        data = read_labelled(first, choice, options)
        texts, labels, notes = data.texts, data.labels, data.notes
        if others:
            known = list(Examples.given(texts, labels).labelled().unknown_labels(()))
            hints: Any = {"text_hint": data.text_columns, "label_hint": data.label_column}
            test = read_labelled(others, choice, options, known_labels=known, **hints)
            texts, labels, notes = texts + test.texts, labels + test.labels, notes + test.notes
        first_test = len(data.texts) if others else None
        dataset = cls.of_texts(name, texts, labels, first_test, n_jobs, **text_options)
        return replace(dataset, notes=list(dict.fromkeys(notes)))

    @classmethod
    def of_texts(
        cls,
        name: str,
        texts: Any,
        labels: Any,
        first_test: int | None = None,
        n_jobs: int | None = None,
        **text_options: Any,
    ) -> "Dataset":
        """The rows from `first_test` on are the test part of a given split."""
        given, settings = Examples.given(texts, labels), _settings(text_options)
        rows = given.labelled().with_text()
        if not len(rows):
            raise InputError(f"No row of {name} has both a text and a label. Check its columns.")
        corpus = Corpus.read(rows.texts, settings.text, *settings.minimums, n_jobs=n_jobs)
        return replace(
            cls._of(name, text_options, corpus.counts.terms, corpus.fingerprints, rows),
            texts=rows.texts,
            corpus=corpus,
            given_test=None if first_test is None else np.array(rows.ids, np.int64) > first_test,
            skipped=len(given) - len(rows),
        )

    @classmethod
    def of_counts(cls, name: str, matrix: Any, labels: Any, **text_options: Any) -> "Dataset":
        if _settings(text_options).text != _settings({}).text:
            raise InputError(
                f"{name} is a count matrix, whose terms are fixed. "
                "Drop --ngrams, --stop-words, --drop-links and --within-sentences."
            )
        counts = counts_of(matrix)
        given = Examples.given([""] * counts.height, labels)
        rows = given.labelled()
        counts = counts.take(np.array(rows.ids, np.int64) - 1)
        dataset = cls._of(name, text_options, counts, _fingerprints(counts), rows)
        return replace(dataset, skipped=len(given) - len(rows))

    @classmethod
    def _of(
        cls,
        name: str,
        text_options: Mapping[str, Any],
        counts: Sparse,
        fingerprints: Hashes,
        rows: Examples,
    ) -> "Dataset":
        order = np.argsort(fingerprints, kind="stable")
        classes = rows.classes(order)
        if len(classes) < 2:
            raise InputError(f"{name} has only one class. Add rows of a second one.")
        targets = as_targets(rows.labels, classes)
        return cls(name, text_options, counts, targets, classes, fingerprints, order)

    @cached_property
    def settings(self) -> Settings:
        return _settings(self.text_options)

    def term_names(self, columns: Iterable[int]) -> list[str]:
        """A matrix with no names has its columns numbered from 1."""
        if self.corpus is not None:
            return term_names(self.corpus.vocabulary, self.corpus.spellings, columns)
        names = self.column_names
        return [names[column] if names else f"#{column + 1}" for column in columns]

    def frequent_terms(self, frequencies: Offsets) -> Mask:
        """The terms that reach `min_df`, given how many of some rows hold each."""
        min_words, min_phrases = self.settings.minimums
        words = self.counts.width if self.corpus is None else self.corpus.vocabulary.word_count
        return np.concatenate(
            [frequencies[:words] >= min_words, frequencies[words:] >= min_phrases]
        )

    def term_order(self, counts: Sparse) -> Offsets:
        """The columns as a vocabulary of these rows alone would number them.

        Selection gives a tie to the earlier column. The whole corpus's order, commonest first,
        would let the test rows break those ties.
        """
        if self.corpus is None:
            return np.arange(counts.width)
        occurrences, first = np.bincount(counts.columns, counts.values, counts.width), 0
        orders: list[Offsets] = []
        numbers: list[Offsets] = []
        for level in self.corpus.vocabulary.levels:
            keys: Any = level.keys
            if numbers:
                keys = numbers[-1][keys >> 32] << 32 | numbers[0][keys & 0xFFFFFFFF]
            order = np.lexsort((keys, -occurrences[first : first + len(keys)]))
            numbers.append(np.empty_like(order))
            numbers[-1][order] = np.arange(len(order))
            orders.append(order + first)
            first += len(keys)
        return np.concatenate(orders)


def files_of(source: str | Path) -> list[str | Path]:
    """A corpus folder's training and test files; any other source stands for itself."""
    parts = [Path(source, part) for part in _PARTS]
    return [*parts] if all(part.is_file() for part in parts) else [source]


def name_of(source: str | Path) -> str:
    path = Path(source).absolute()
    return (
        "stdin"
        if str(source) == "-"
        else path.name
        if path.is_dir()
        else without_compression_suffix(path).stem
    )


def _settings(text_options: Mapping[str, Any]) -> Settings:
    """Every method but `auto` reads text in the same way."""
    return Settings.parse("svm", **text_options)


def _fingerprints(counts: Sparse) -> Hashes:
    cells = np.column_stack([counts.columns, counts.values.view(np.uint32)])
    rows = np.split(cells, counts.starts[1:-1])
    return np.frombuffer(
        b"".join(blake2b(row.tobytes(), digest_size=8).digest() for row in rows), "u8"
    ).copy()
