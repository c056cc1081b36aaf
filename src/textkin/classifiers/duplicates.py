"""Finds rows that repeat or quote each other, in time proportional to the text."""

from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Columns, Floats, Hashes, Ints, Mask, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import Sparse, entries, look_ahead
from textkin.text.corpus import Corpus

_COPIES, _QUOTES = 1, 2
_NEAR_COPY = 0.8  # Cosine, over terms weighted by their rarity.
_QUOTING, _QUOTED_TERMS, _RARE = 0.2, 20, 20  # A lower cosine, with many rare terms in common.
_WORTH_COMPARING = 0.06  # The cosine over the voting terms alone.
_LARGEST_SHARE = 0.1  # Of a class. Without a limit, one template could take a class out of a fold.


class DuplicateGroups(NamedTuple):
    """Each row's group, named by one of its rows."""

    exact: Offsets  # The same tokens.
    near: Offsets  # Exact and near duplicates.
    related: Offsets  # Those, and rows that share a passage, as the posts of a thread do.
    frequencies: Offsets  # Of each term, with exact duplicates counted once.


def find_duplicates(
    counts: Sparse,
    fingerprints: Hashes,
    order: Offsets,
    sizes: Offsets | None,
    ignored: Mask | None = None,
) -> DuplicateGroups:
    """`order` has exact duplicates side by side. `sizes` is the size of each row's class.

    Without `sizes`, a group may grow to any size.
    The `ignored` terms, such as the number in a template, do not tell rows apart.
    """
    in_order = fingerprints[order]
    is_first = np.r_[True, in_order[1:] != in_order[:-1]][: len(order)]
    originals = order[is_first]
    exact = np.empty_like(order)
    exact[order] = originals[np.cumsum(is_first) - 1]

    frequencies = counts.column_sizes() - counts.take(order[~is_first]).column_sizes()
    rarity = np.log1p(np.float32(len(originals)) / np.maximum(frequencies, 1, dtype="f4")) ** 2
    if ignored is not None:
        rarity[ignored] = 0
    terms = _Terms(rarity, frequencies <= _RARE, np.full(counts.width, len(order), np.uint32))
    partners, ties = np.zeros(len(order), np.int64), np.zeros(len(order), np.int32)
    votes, squares = np.zeros((2, len(order) + 1), np.float32)
    holders = np.empty(counts.lengths.max(initial=0), np.uint32)
    _find_partners(counts, originals, terms, votes, squares, holders, partners, ties)

    limits = np.full_like(order, len(order))
    if sizes is not None:
        limits = np.maximum(sizes * _LARGEST_SHARE, 4).astype(np.int64)
    leaders, members = exact.copy(), np.ones(len(order), np.int64)
    groups = []
    for tie in (_COPIES, _QUOTES):
        join(order[ties[order] == tie], partners, limits, leaders, members)
        groups.append(leaders.copy())
    return DuplicateGroups(exact, groups[0], groups[1], frequencies)


def near_groups(corpus: Corpus) -> Offsets:
    """Each text's group of near-duplicates, however large."""
    prints = corpus.fingerprints
    order = np.argsort(prints, kind="stable")
    return find_duplicates(corpus.counts.terms, prints, order, None, corpus.numbers()).near


def first_of_each(groups: Offsets | Hashes) -> Mask:
    first = np.zeros(len(groups), np.bool_)
    first[np.unique(groups, return_index=True)[1]] = True
    return first


class _Terms(NamedTuple):
    rarity: Floats
    is_rare: Mask
    last_holder: Columns  # Until there is one, the row past the last.


@kernel
def _find_partners(
    counts: Sparse,
    order: Offsets,
    terms: _Terms,
    votes: Floats,
    squares: Floats,
    holders: Columns,
    partners: Offsets,
    ties: Ints,
) -> None:
    """Each term votes for the last row that held it, and the winner is compared in full."""
    for row in order:
        size, square = 0, np.float32(0)
        for entry in entries(counts, row):
            prefetch(terms.rarity, look_ahead(counts.columns, entry, 16))
            prefetch(terms.last_holder, look_ahead(counts.columns, entry, 16))
            term = counts.columns[entry]
            holders[size] = holder = terms.last_holder[term]
            votes[holder] += terms.rarity[term]
            terms.last_holder[term] = row
            size, square = size + 1, square + terms.rarity[term]
        best, most, squares[row], votes[-1] = np.uint32(0), np.float32(0), square, 0
        for place in range(size):
            if votes[holders[place]] > most:
                best, most = holders[place], votes[holders[place]]
            votes[holders[place]] = 0
        if most <= _WORTH_COMPARING * np.sqrt(square * squares[best]):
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
