"""Sets of 64-bit keys: finding the frequent ones, and looking them up."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Columns, Hashes, Ints
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import prefetch
from textkin.kernels.sparse import span
from textkin.kernels.threads import run_tasks, thread_count

NO_KEY = np.uint64(2**64 - 2)
"""Stands where there is no key. It is never frequent, and so never found."""

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_AHEAD = 12
_WORTH_SPLITTING = 200_000


class KeyTable(NamedTuple):
    """An open-addressing table from a key to its first place in `keys`."""

    keys: Hashes
    slots: Ints

    @classmethod
    def of(cls, keys: Hashes) -> "KeyTable":
        slots = np.full(1 << (3 * len(keys)).bit_length(), -1, np.int32)
        _insert(keys, slots)
        return cls(keys, slots)

    def find(self, wanted: Hashes) -> Ints:
        """The place of each key, or -1."""
        places = np.empty(len(wanted), np.int32)
        find_all(self, wanted, waiting_room(), places)
        return places


def waiting_room() -> Columns:
    """Working space for `find_all`, which has so many searches under way at a time."""
    return np.empty(512, np.uint32)


def frequent_keys(keys: Hashes, min_count: int, n_jobs: int | None) -> Hashes:
    """The keys that occur `min_count` times, commonest first so that they share cache lines.

    `keys` is used as working space.
    """
    pieces = min(thread_count(n_jobs), 4, 1 + len(keys) // _WORTH_SPLITTING)
    bounds = [len(keys) * piece // pieces for piece in range(pieces + 1)]
    for first, cut in pairwise(bounds[:-1]):
        keys[first:].partition(cut - first)
    run_tasks(lambda piece: keys[piece[0] : piece[1]].sort(), pairwise(bounds), n_jobs)
    ranks = np.empty(len(keys), np.uint64)
    ranks = ranks[: _collapse_runs(keys, min_count, ranks)]
    ranks.sort()
    return keys[ranks.astype(np.uint32)]


@inlined
def table_size(keys: np.int64) -> int:
    """The slots for so many keys: a power of 2 that leaves two thirds of them empty."""
    size = 1
    while size <= 3 * keys:
        size *= 2
    return size


@inlined
def _home(slots: Ints, key: np.uint64) -> np.uint64:
    return ((key ^ key >> np.uint64(29)) * _GOLDEN >> _HALF) & np.uint64(len(slots) - 1)


@inlined
def _holds_another(keys: Hashes, place: int, key: np.uint64) -> bool:
    """One test for both ends of a search: which of them it will be cannot be predicted."""
    return (place >= 0) & (keys[np.uint32(max(place, 0))] != key)  # type: ignore[no-any-return]


@inlined
def slot_of(keys: Hashes, slots: Ints, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or the empty one where it belongs."""
    slot, last = _home(slots, key), np.uint64(len(slots) - 1)
    while len(keys) and _holds_another(keys, slots[slot], key):
        slot = (slot + np.uint64(1)) & last
    return slot


@inlined
def find_key(keys: Hashes, slots: Ints, key: np.uint64) -> int:
    return slots[slot_of(keys, slots, key)]  # type: ignore[no-any-return]


@kernel
def _insert(keys: Hashes, slots: Ints) -> None:
    for place in range(len(keys)):
        prefetch(slots, _home(slots, keys[min(place + _AHEAD, len(keys) - 1)]))
        slot = slot_of(keys, slots, keys[place])
        if slots[slot] < 0:
            slots[slot] = place


@kernel
def find_all(table: KeyTable, wanted: Hashes, waiting: Columns, places: Ints) -> None:
    """Each round moves the searches that are `waiting` on by one slot.

    No branch depends on what a slot holds, so the processor overlaps their cache misses.
    """
    keys, slots = table
    for first in range(0, len(wanted), len(waiting)):
        last, count, distance = min(first + len(waiting), len(wanted)), np.uint64(0), np.uint64(0)
        for item in span(first, last):
            places[item] = _home(slots, wanted[item])
            prefetch(slots, places[item])
        for item in span(first, last):
            places[item] = slots[np.uint32(places[item])]
            prefetch(keys, places[item])
        for item in span(first, last if len(keys) else first):
            waiting[count] = item - np.uint64(first)
            count += np.uint64(_holds_another(keys, places[item], wanted[item]))
        while count:
            searches, count, distance = count, np.uint64(0), distance + np.uint64(1)
            for search in span(0, searches):
                own = np.uint64(first + waiting[search])
                slot = _home(slots, wanted[own]) + distance & np.uint64(len(slots) - 1)
                places[own], waiting[count] = slots[slot], waiting[search]
                count += np.uint64(_holds_another(keys, slots[slot], wanted[own]))


@kernel
def _collapse_runs(keys: Hashes, min_count: int, ranks: Hashes) -> int:
    """Move each frequent key of a sorted array to the front, with a rank to sort it by."""
    kept, run = 0, 0
    for place in range(len(keys)):
        key = keys[place]
        run += 1
        ends_run = place + 1 == len(keys) or keys[place + 1] != key
        keys[kept] = key
        ranks[kept] = np.uint64(0xFFFFFFFF - run) << _HALF | np.uint64(kept)
        kept += ends_run & (run >= min_count) & (key != NO_KEY)
        run *= not ends_run
    return kept
