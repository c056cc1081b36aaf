"""The character grams of words: every four characters, with a space on either side of the word.

Saved models depend on these hashes. Grams of three to five characters would make 0.7% fewer
errors, at three times the work.
"""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Bytes, Columns, Hashes, Offsets
from textkin.kernels.jit import kernel
from textkin.kernels.sparse import Sparse
from textkin.text.keys import KeyTable, find_key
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
    points = np.empty(CHARACTERS_READ + 2, np.int64)
    hash_grams(text, begins, ends, character_kinds(tokenizer), points, Grams(starts, hashes))
    return Grams(starts, hashes[: starts[-1]])


def known_grams(text: Bytes, begins: Columns, ends: Columns, table: KeyTable) -> Sparse:
    """Spans by the grams in `table`. A row's squares add up to the share of its grams known.

    A gram that a word repeats stands in its row again.
    """
    grams = grams_of(text, begins, ends if len(table.keys) else begins)
    columns, values = np.empty(len(grams.hashes), np.uint32), np.empty(len(grams.hashes), "f4")
    rows = Sparse(np.empty_like(grams.starts), columns, values, len(table.keys))
    size = look_up_grams(grams, table, rows)
    return Sparse(rows.starts, columns[:size], values[:size], rows.width)


@kernel
def look_up_grams(grams: Grams, table: KeyTable, out: Sparse) -> int:
    filled = 0
    for word in range(len(grams.starts) - 1):
        out.starts[word] = filled
        value = 1 / np.sqrt(grams.starts[word + 1] - grams.starts[word])
        for gram in range(grams.starts[word], grams.starts[word + 1]):
            column = find_key(table.keys, table.slots, grams.hashes[gram])
            out.columns[filled], out.values[filled] = column, value
            filled += column >= 0
    out.starts[len(grams.starts) - 1] = filled
    return filled


@kernel
def hash_grams(
    text: Bytes,
    begins: Columns,
    ends: Columns,
    kinds: Bytes,
    points: Offsets,
    out: Grams,
) -> None:
    (starts, hashes), count = out, 0
    points[0] = _EDGE
    for word in range(len(begins)):
        starts[word] = count
        place, length = np.int64(begins[word]), 1
        while place < ends[word] and length <= CHARACTERS_READ:
            points[length], place = read_character(text, place)  # type: ignore
            length += kinds[points[length]] not in (ACCENT, SILENT)
        points[length] = _EDGE
        for first in range(length - 2):
            state = FNV_BASIS
            for offset in range(4):
                state = extend_hash(state, points[first + offset])
            hashes[count] = state
            count += 1
    starts[len(begins)] = count
