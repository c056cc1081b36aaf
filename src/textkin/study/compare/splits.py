"""Stratified folds and splits that keep copies of a text on one side."""

from dataclasses import dataclass
from numbers import Integral

import numpy as np

from textkin.classifiers.duplicates import find_duplicates, first_of_each
from textkin.classifiers.folds import Fold
from textkin.errors import InputError
from textkin.kernels.arrays import Offsets
from textkin.study.dataset import Dataset

DEFAULT_FOLDS, DEFAULT_SPLITS = 5, 10
MAX_SPLITS, MAX_INNER_FOLDS = 1_000, 20


@dataclass(frozen=True)
class Protocol:
    """Folds, unless `test_share` asks for random splits or `given_split` for a corpus's own.

    >>> Protocol(folds=3, repeats=2).describe()
    '3-fold cross-validation, 2 times'
    """

    folds: int | None = None
    test_share: float | None = None
    given_split: bool = False
    repeats: int | None = None
    inner_folds: int = DEFAULT_FOLDS
    group_copies: bool = True
    seed: int = 0

    def __post_init__(self) -> None:
        if (self.folds is not None) + (self.test_share is not None) + self.given_split > 1:
            raise InputError("Give only one of --folds, --test-share and --given-split.")
        if self.given_split and self.repeats not in (None, 1):
            raise InputError("A given split cannot be repeated. Drop --repeats.")
        if self.test_share is not None and not 0 < self.test_share < 1:
            raise InputError(f"--test-share must lie between 0 and 1, not {self.test_share}.")
        for name, least in {"folds": 2, "inner_folds": 2, "repeats": 1, "seed": 0}.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} must be a whole number from {least} up, not {value}.")
        if self.rounds * self.splits_per_round > MAX_SPLITS:
            raise InputError(f"That is over {MAX_SPLITS:,} splits. Use fewer folds or repeats.")
        if self.inner_folds > MAX_INNER_FOLDS:
            raise InputError(f"The limit is {MAX_INNER_FOLDS} inner folds. Use fewer.")

    @property
    def rounds(self) -> int:
        return self.repeats or (1 if self.test_share is None else DEFAULT_SPLITS)

    @property
    def splits_per_round(self) -> int:
        return 1 if self.test_share or self.given_split else self.folds or DEFAULT_FOLDS

    def describe(self) -> str:
        if self.given_split:
            return "the given split"
        kind = f"{self.splits_per_round}-fold cross-validation"
        if self.test_share is not None:
            kind = f"a stratified split with {100 * self.test_share:g}% for testing"
        return kind if self.rounds == 1 else f"{kind}, {self.rounds} times"


class Splitter:
    """One dataset's splits. Rows come in the dataset's `order`."""

    def __init__(self, dataset: Dataset, protocol: Protocol) -> None:
        self._dataset, self._protocol = dataset, protocol
        self._labels = labels = dataset.targets.columns
        self._groups = np.arange(len(labels))
        if protocol.group_copies:
            sizes = dataset.targets.column_sizes()[labels]
            numbers = dataset.corpus.numbers() if dataset.corpus else None
            duplicates = find_duplicates(
                dataset.counts, dataset.fingerprints, dataset.order, sizes, numbers
            )
            self._groups = duplicates.related

    def outer(self) -> list[Fold]:
        protocol, rows = self._protocol, self._dataset.order
        if protocol.given_split:
            return [self._given()]
        splits = []
        for repeat in range(protocol.rounds):
            generator = np.random.default_rng([protocol.seed, repeat])
            if protocol.test_share is None:
                splits += self._folds(rows, protocol.splits_per_round, generator, "--folds")
            else:
                splits.append(self._holdout(rows, protocol.test_share, generator))
        return splits

    def inner(self, split: Fold) -> list[Fold]:
        """Folds of a split's training rows, for tuning."""
        generator = np.random.default_rng(self._protocol.seed)
        return self._folds(split.training, self._protocol.inner_folds, generator, "--inner-folds")

    def _given(self) -> Fold:
        rows, is_test = self._dataset.order, self._dataset.given_test
        if is_test is None or is_test.all() or not is_test.any():
            raise InputError(
                f"{self._dataset.name} has no given split. Name a folder with labelled rows in "
                "train.parquet and test.parquet, or drop --given-split."
            )
        return Fold(rows[~is_test[rows]], rows[is_test[rows]])

    def _folds(
        self, rows: Offsets, count: int, generator: np.random.Generator, flag: str
    ) -> list[Fold]:
        numbers = self._stratified_order(rows, generator)
        if numbers.max() + 1 < count:
            raise InputError(
                f"{self._dataset.name} has {numbers.max() + 1} distinct rows to deal into "
                f"{count} folds. Add rows, lower {flag}, or use --split-copies."
            )
        dealt = numbers % count
        return [Fold(rows[dealt != fold], rows[dealt == fold]) for fold in range(count)]

    def _holdout(self, rows: Offsets, share: float, generator: np.random.Generator) -> Fold:
        is_test = (self._stratified_order(rows, generator) * share + generator.random()) % 1 < share
        if is_test.all() or not is_test.any():
            raise InputError(
                f"{self._dataset.name} has too few distinct rows for a test share of {share}. "
                "Add rows, or use a share nearer 0.5."
            )
        return Fold(rows[~is_test], rows[is_test])

    def _stratified_order(self, rows: Offsets, generator: np.random.Generator) -> Offsets:
        """Number each row's group: by class, by size, then at random. Even steps then stratify."""
        groups = self._groups[rows]
        firsts = generator.permutation(rows[first_of_each(groups)])
        sizes = np.bincount(groups)[self._groups[firsts]]
        class_places = generator.permutation(len(self._dataset.classes))
        firsts = firsts[np.lexsort((-sizes, class_places[self._labels[firsts]]))]
        numbers = np.empty_like(self._groups)
        numbers[self._groups[firsts]] = np.arange(len(firsts))
        return numbers[groups]
