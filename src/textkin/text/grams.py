"""The character grams of words: every four characters, with a space on either side of the word.

Saved models depend on these hashes. Grams of three to five characters would make 0.7% fewer
errors, at three times the work.
"""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Hashes, Ints, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse, span
from textkin.text.keys import KeyTable
from textkin.text.letters import ACCENT, SILENT, TOKENIZER, character_kinds
from textkin.text.tokens import FNV_BASIS, extend_hash, read_character

# Longer tokens are codes and addresses, whose tails would only cost time.
CHARACTERS_READ = 32
_EDGE = ord(" ")


class Grams(NamedTuple):
    starts: Offsets  # Each word's first gram.
    hashes: Hashes


def grams_of(text: Bytes, begins: Columns, ends: Columns, tokenizer: int = TOKENIZER) -> Grams:
    """The grams of each span. No two spans overlap."""
    room = min(len(text), CHARACTERS_READ * len(begins))
    starts, hashes = np.empty(len(begins) + 1, np.int64), np.empty(room, np.uint64)
    hash_grams(text, begins, ends, character_kinds(tokenizer), Grams(starts, hashes))
    return Grams(starts, hashes[: starts[-1]])


def known_grams(text: Bytes, begins: Columns, ends: Columns, table: KeyTable) -> Sparse:
    """Spans by the grams in `table`. A row's squares add up to the share of its grams known.

    A gram that a word repeats stands in its row again.
    """
    grams = grams_of(text, begins, ends if len(table.keys) else begins)
    found = table.find(grams.hashes)
    columns, values = np.empty(len(found), np.uint32), np.empty(len(found), np.float32)
    rows = Sparse(np.empty_like(grams.starts), columns, values, len(table.keys))
    size = keep_found_grams(grams.starts, found, rows)
    return Sparse(rows.starts, columns[:size], values[:size], rows.width)


@kernel
def keep_found_grams(starts: Offsets, found: Ints, out: Sparse) -> int:
    filled = 0
    for word in range(len(starts) - 1):
        out.starts[word] = filled
        value = 1 / np.sqrt(starts[word + 1] - starts[word])
        for gram in span(starts[word], starts[word + 1]):
            out.columns[np.uint64(filled)], out.values[np.uint64(filled)] = found[gram], value
            filled += found[gram] >= 0
    out.starts[len(starts) - 1] = filled
    return filled


@kernel
def hash_grams(
    text: Bytes,
    begins: Columns,
    ends: Columns,
    kinds: Bytes,
    out: Grams,
) -> None:
    (starts, hashes), count = out, 0
    for word in range(len(begins)):
        starts[word] = count
        place, length, has_ended = np.int64(begins[word]), 0, False
        # The hashes of the last one, two and three characters.
        one = two = three = extend_hash(FNV_BASIS, _EDGE)
        while not has_ended:
            has_ended, point = place >= ends[word] or length == CHARACTERS_READ, _EDGE
            if not has_ended:
                point, place = read_character(text, place)  # type: ignore
                if ACCENT <= kinds[np.uint64(point)] <= SILENT:
                    continue
            if length >= 2:
                hashes[np.uint64(count)] = extend_hash(three, point)
                count += 1
            three, two = extend_hash(two, point), extend_hash(one, point)
            one, length = extend_hash(FNV_BASIS, point), length + 1
    starts[len(begins)] = count
