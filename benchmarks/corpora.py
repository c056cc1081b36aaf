"""Corpora on disk, and the rules that say which of them count."""

import csv
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

MIN_TEST_ROWS = 200
MAX_TRAINING_ROWS = 100_000
MEANS_RULE = (
    f"Means leave out corpora with fewer than {MIN_TEST_ROWS} test rows "
    f"or over {MAX_TRAINING_ROWS:,} training rows."
)


class CorpusError(Exception):
    """The folder does not hold the corpora that a suite needs."""


@dataclass(frozen=True)
class Rows:
    """Texts and their labels: a string each, a list if multi-label, or None if off-topic."""

    texts: list[str]
    labels: list[Any]

    @classmethod
    def read(cls, path: Path) -> "Rows":
        table = pq.read_table(path, columns=["text", "label"])
        return cls(table["text"].to_pylist(), table["label"].to_pylist())

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: Sequence[int]) -> "Rows":
        return Rows([self.texts[row] for row in rows], [self.labels[row] for row in rows])

    def labelled(self) -> "Rows":
        return self.take([row for row, label in enumerate(self.labels) if label is not None])

    def sample(self, count: int, seed: int = 0) -> "Rows":
        """At most `count` rows, in random order."""
        return self.take(random.Random(seed).sample(range(len(self)), min(count, len(self))))

    def shuffled(self, seed: int = 0) -> "Rows":
        return self.sample(len(self), seed)

    def warm_up_sample(self) -> "Rows":
        """A few hundred single-label rows, of few enough classes that each can be learnt."""
        common = {label for label, _ in Counter(self.labels).most_common(5)}
        rows = [row for row, label in enumerate(self.labels) if label in common]
        return self.take(rows).sample(200)

    def write_parquet(self, path: Path) -> Path:
        pq.write_table(pa.table({"text": self.texts, "label": self.labels}), path)
        return path

    def write_unlabelled_csv(self, path: Path) -> Path:
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("id", "text"), *enumerate(self.texts)])
        return path


@dataclass(frozen=True)
class Corpus:
    """A folder with train.parquet and test.parquet. Its rows are read only when asked for."""

    folder: Path
    train_rows: int
    test_rows: int
    train_bytes: int
    multilabel: bool

    @classmethod
    def at(cls, folder: Path) -> "Corpus":
        train = pq.read_metadata(folder / "train.parquet")
        groups = map(train.row_group, range(train.num_row_groups))
        return cls(
            folder,
            train_rows=train.num_rows,
            test_rows=pq.read_metadata(folder / "test.parquet").num_rows,
            train_bytes=sum(group.total_byte_size for group in groups),
            multilabel=pa.types.is_nested(train.schema.to_arrow_schema().field("label").type),
        )

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def huge(self) -> bool:
        return self.train_rows > MAX_TRAINING_ROWS

    @property
    def in_means(self) -> bool:
        return self.test_rows >= MIN_TEST_ROWS and not self.huge

    def train(self) -> Rows:
        return Rows.read(self.folder / "train.parquet")

    def test(self) -> Rows:
        """Every test row, those with no label included."""
        return Rows.read(self.folder / "test.parquet")


def find_corpora(folder: Path, only: Sequence[str]) -> list[Corpus]:
    """The corpora named in `only`; if it names none, all but the huge ones."""
    found = {
        train.parent.name: Corpus.at(train.parent)
        for train in sorted(folder.glob("*/train.parquet"))
        if train.with_name("test.parquet").exists()
    }
    if not found:
        raise CorpusError(f"{folder} has no subfolder with train.parquet and test.parquet.")
    if unknown := [name for name in only if name not in found]:
        raise CorpusError(f"{folder} has no corpus {unknown[0]!r} (found: {', '.join(found)}).")
    if only:
        return [found[name] for name in dict.fromkeys(only)]
    return [corpus for corpus in found.values() if not corpus.huge]


def single_label(corpora: Iterable[Corpus], huge_too: bool = False) -> list[Corpus]:
    kept = [corpus for corpus in corpora if not corpus.multilabel and (huge_too or not corpus.huge)]
    if not kept:
        limit = "" if huge_too else f" of at most {MAX_TRAINING_ROWS:,} training rows"
        raise CorpusError(f"This suite needs a single-label corpus{limit}.")
    return kept


def by_size(corpora: Iterable[Corpus]) -> list[Corpus]:
    """The single-label corpora that are not huge, from the least training text to the most."""
    return sorted(single_label(corpora), key=lambda corpus: corpus.train_bytes)
