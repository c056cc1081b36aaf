"""Reads files of one text a line: plain, or with fastText's `__label__` prefixes."""

import re
from collections.abc import Iterator

from textkin.data.batches import Batch, ReadOptions, Table
from textkin.data.readers.source import Source

# Some people put commas between the labels.
_LABEL = re.compile(r"(?<![^\s,])__label__(\S+?)(?:,(?=__label__)|,?(?!\S)[ \t]?)")


def read_lines(source: Source, options: ReadOptions) -> Table:
    def read() -> Iterator[Batch]:
        for lines in source.lines():
            yield Batch({"text": [line.rstrip("\r\n") for line in lines]}, all_text=True)

    return Table(source.name, "lines", ["text"], read, source.notes)


def looks_like_fasttext(lines: list[str]) -> bool:
    """Whether most lines start or end with a label."""
    words = [line.split() for line in lines if line.strip()]
    labelled = sum(bool(_LABEL.match(line[0]) or _LABEL.match(line[-1])) for line in words)
    return labelled * 2 > len(words)


def read_fasttext(source: Source, options: ReadOptions) -> Table:
    """A row's label is a list only where it has several labels."""

    def read() -> Iterator[Batch]:
        for lines in source.lines():
            parts = [_LABEL.split(line) for line in lines if line.strip()]
            texts = ["".join(part[::2]).strip() for part in parts]
            labels = [part[1::2] if len(part) > 3 else "".join(part[1::2]) for part in parts]
            yield Batch({"text": texts, "label": labels})

    return Table(source.name, "fasttext", ["text", "label"], read, source.notes)
