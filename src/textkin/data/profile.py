"""What a column holds, judged from a sample of its cells."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from textkin.data.cells import DATE, NUMBER


def word_count(cell: str) -> float:
    """Roughly; two Chinese, Japanese or Thai characters count as a word."""
    head = cell[:200]
    if head.isascii():
        return len(head.split())
    unspaced = sum("\u2e80" <= char <= "\u9fff" or "\u0e00" <= char <= "\u0eff" for char in head)
    return max(len(head.split()), unspaced / 2)


def is_number_or_date(cell: str) -> bool:
    """Whether the cell is a number or a date."""
    return len(cell) < 50 and bool(NUMBER.fullmatch(cell) or DATE.fullmatch(cell))


@dataclass(frozen=True)
class Profile:
    counts: Counter[str]
    """How often each non-empty value occurs."""
    filled: float
    """The share of cells that are not empty."""
    words: float
    numeric: float
    """The share of filled cells that are numbers or dates."""

    @classmethod
    def of(cls, cells: Sequence[str]) -> "Profile":
        values = [value for value in map(str.strip, cells) if value]
        some = values[:: len(values) // 100 + 1]
        return cls(
            Counter(values),
            len(values) / max(len(cells), 1),
            sum(map(word_count, some)) / max(len(some), 1),
            sum(map(is_number_or_date, some)) / max(len(some), 1),
        )

    @property
    def variety(self) -> float:
        """Distinct values for each filled cell."""
        return len(self.counts) / max(self.counts.total(), 1)

    @property
    def is_textual(self) -> bool:
        return bool(self.counts) and self.numeric < 0.8

    @property
    def is_prose(self) -> bool:
        varied = self.variety > 0.5 or self.words >= 5
        return self.is_textual and self.filled > 0.3 and self.words >= 2 and varied

    @property
    def is_categorical(self) -> bool:
        repeats = len(self.counts) > 1 and self.variety <= 0.7
        return repeats and self.filled > 0.3 and not self.is_prose
