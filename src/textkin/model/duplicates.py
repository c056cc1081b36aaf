"""Finds rows that repeat or quote each other, in time proportional to the text."""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Floats, Hashes, Ints, Mask, Offsets
from textkin.jit import inlined, kernel
from textkin.sparse import Sparse, entries

_COPIES, _QUOTES = 1, 2
_NEAR_COPY = 0.8  # Cosine, over terms weighted by their rarity.
_QUOTING, _QUOTED_TERMS, _RARE = 0.2, 20, 20  # A lower cosine, with many rare terms in common.
_LARGEST_SHARE = 0.1  # Of a class. Without a limit, one template could take a class out of a fold.


class Kinship(NamedTuple):
    """Each row's group, named by one of its rows."""

    twins: Offsets  # The same tokens.
    copies: Offsets  # Twins and near-copies.
    families: Offsets  # Those, and rows that share a passage, as the posts of a thread do.


def find_kin(counts: Sparse, fingerprints: Hashes, order: Offsets, sizes: Offsets) -> Kinship:
    """`order` has twins side by side. `sizes` is the size of each row's class."""
    in_order = fingerprints[order]
    is_first = np.r_[True, in_order[1:] != in_order[:-1]]
    originals = order[is_first]
    twins = np.empty_like(order)
    twins[order] = originals[np.cumsum(is_first) - 1]

    distinct = counts if is_first.all() else counts.take(originals)
    frequencies = distinct.column_sizes()
    rarity = np.log1p(len(originals) / np.maximum(frequencies, 1), dtype=np.float32) ** 2
    terms = _Terms(rarity, frequencies <= _RARE, np.full(counts.width, -1, np.int32))
    partners, ties = np.full(len(order), -1, np.int64), np.zeros(len(order), np.int32)
    _find_partners(counts, originals, terms, np.zeros((2, len(order)), np.float32), partners, ties)

    limits = np.maximum(sizes * _LARGEST_SHARE, 4).astype(np.int64)
    leaders, members = twins.copy(), np.ones(len(order), np.int64)
    groups = []
    for tie in (_COPIES, _QUOTES):
        join(order[ties[order] == tie], partners, limits, leaders, members)
        groups.append(leaders.copy())
    return Kinship(twins, *groups)


def first_of_each(groups: Offsets | Hashes) -> Mask:
    first = np.zeros(len(groups), np.bool_)
    first[np.unique(groups, return_index=True)[1]] = True
    return first


class _Terms(NamedTuple):
    rarity: Floats
    is_rare: Mask
    last_holder: Ints


@kernel
def _find_partners(
    counts: Sparse, order: Offsets, terms: _Terms, by_row: Floats, partners: Offsets, ties: Ints
) -> None:
    """Each term votes for the last row that held it, and the winner is compared in full."""
    votes, squares = by_row[0], by_row[1]
    for row in order:
        best, most, square = -1, np.float32(0), np.float32(0)
        for entry in entries(counts, row):
            term = counts.columns[entry]
            square += terms.rarity[term]
            holder = terms.last_holder[term]
            if holder >= 0:
                votes[holder] += terms.rarity[term]
                if votes[holder] > most:
                    best, most = holder, votes[holder]
        squares[row] = square
        for entry in entries(counts, row):
            term = counts.columns[entry]
            votes[terms.last_holder[term]] = 0
            terms.last_holder[term] = row
        if best < 0:
            continue
        shared, rare = 0.0, 0
        for entry in entries(counts, best):
            term = counts.columns[entry]
            in_both = terms.last_holder[term] == row
            shared += in_both * terms.rarity[term]
            rare += in_both & terms.is_rare[term]
        cosine = shared / np.sqrt(square * squares[best])
        quotes = cosine >= _QUOTING and rare >= _QUOTED_TERMS
        partners[row], ties[row] = best, _COPIES if cosine >= _NEAR_COPY else _QUOTES * quotes


@kernel
def join(
    rows: Offsets, partners: Offsets, limits: Offsets, leaders: Offsets, members: Offsets
) -> None:
    """Merge the groups of each row and its partner, unless that would pass the row's limit."""
    for row in rows:
        own, other = _leader(leaders, row), _leader(leaders, partners[row])
        if own != other and members[own] + members[other] <= limits[row]:
            leaders[own] = other
            members[other] += members[own]
    for row in range(len(leaders)):
        leaders[row] = _leader(leaders, row)


@inlined
def _leader(leaders: Offsets, row: int) -> int:
    while leaders[row] != row:
        leaders[row] = leaders[leaders[row]]
        row = leaders[row]
    return row
