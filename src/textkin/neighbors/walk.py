"""Takes neighbours one at a time, nearest first, until one class is far enough ahead."""

from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Doubles, Floats, Mask, Matrix, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.sparse import Sparse, entries
from textkin.kernels.threads import run_tasks
from textkin.neighbors.index import Neighbors
from textkin.neighbors.memory import Memory
from textkin.neighbors.votes import Decisions

FIRST_REACH = 32  # Most walks end within this many neighbours.
ROUNDING = 1e-5  # Two float32 sums of the same products differ by less than this share.
_GROWTH = 8
_TASK = 256  # Queries in a thread's task, unless they would hold more neighbours than:
_TASK_NEIGHBORS = 2**20


class Walk(NamedTuple):
    """The settings that tell TkNN and the medoid rule apart."""

    floor: float  # The walk ends at a similarity that is not above this.
    least: int  # Neighbours taken before the first test.
    margin: float  # The lead that must be exceeded.
    by_medoids: bool = False  # Otherwise every neighbour has one vote.
    per_neighbor: bool = False
    per_class_size: bool = False


class _Tally(NamedTuple):
    """One query's running figures for each class."""

    sums: Doubles
    members: Offsets
    first_ranks: Offsets


def walk_neighbors(
    walk: Walk, memory: Memory, queries: Sparse, n_jobs: int | None, neighbors: Neighbors | None
) -> Decisions:
    """Walks `neighbors`, then ever wider searches for the queries that ran out of them."""
    count, classes, documents = queries.height, memory.targets.width, memory.targets.height
    out = Decisions(
        np.empty(count, np.int32),
        np.empty(count, np.bool_),
        np.empty(count, np.int32),
        np.empty((count, classes), np.float32),
    )

    def walk_part(reach: int, known: Neighbors | None, part: Offsets) -> Offsets:
        asked = queries.take(part)
        if known is None:
            found = memory.documents.search(asked, reach, n_jobs=1)
        else:
            found = Neighbors(known.rows[part], known.similarities[part])
        if walk.by_medoids:
            ballots, bars = memory.centrality, memory.medoid_similarities(asked)
        else:
            ballots, bars = memory.targets, np.zeros((len(part), classes), np.float32)
        tally = _Tally(np.empty(classes), np.empty(classes, np.int64), np.empty(classes, np.int64))
        ended = np.empty(len(part), np.bool_)
        _walk(walk, found, ballots, bars, memory.class_sizes, tally, part, out, ended)
        return part[~ended]

    waiting = np.arange(count, dtype=np.int64)
    reach = min(FIRST_REACH, documents) if neighbors is None else neighbors.rows.shape[1]
    while len(waiting):
        step = max(1, min(_TASK, _TASK_NEIGHBORS // reach))
        parts = [waiting[first : first + step] for first in range(0, len(waiting), step)]
        waiting = np.concatenate(run_tasks(partial(walk_part, reach, neighbors), parts, n_jobs))
        reach, neighbors = min(reach * _GROWTH, documents), None
    return out


@kernel
def _walk(
    walk: Walk,
    found: Neighbors,
    ballots: Sparse,
    bars: Matrix[Floats],
    class_sizes: Offsets,
    tally: _Tally,
    places: Offsets,
    out: Decisions,
    ended: Mask,
) -> None:
    for query in range(len(places)):
        for label in range(ballots.width):
            tally.sums[label] = tally.members[label] = 0
        leader, rival, used, ahead = -1, -1, 0, False
        ended[query] = found.rows.shape[1] >= len(ballots.starts) - 1
        for rank in range(found.rows.shape[1]):
            similarity = found.similarities[query, rank]
            if found.rows[query, rank] < 0 or similarity <= walk.floor:
                ended[query] = True
                break
            voted = False
            for entry in entries(ballots, found.rows[query, rank]):
                label = int(np.int64(ballots.columns[entry]))
                if similarity >= bars[query, label] * (1 - ROUNDING):
                    vote = similarity * ballots.values[entry] if walk.by_medoids else 1.0
                    leader, rival = _count_vote(tally, label, vote, rank, leader, rival)
                    voted = True
            if voted:
                used += 1
                lead = _standing(walk, tally, class_sizes, leader)
                ahead = lead - _standing(walk, tally, class_sizes, rival) > walk.margin
                if ahead and used >= walk.least:
                    ended[query] = True
                    break
        place = places[query]
        out.winners[place], out.decided[place], out.used[place] = leader, ahead, used
        for label in range(ballots.width):
            out.scores[place, label] = tally.sums[label]


@inlined
def _count_vote(
    tally: _Tally, label: int, vote: float, rank: int, leader: int, rival: int
) -> tuple[int, int]:
    """The leader and the runner-up afterwards. Sums only rise, so only `label` can move up."""
    if tally.members[label] == 0:
        tally.first_ranks[label] = rank
    tally.members[label] += 1
    tally.sums[label] += vote
    if label == leader:
        return leader, rival
    if _beats(tally, label, leader):
        return label, leader
    return leader, label if _beats(tally, label, rival) else rival


@inlined
def _beats(tally: _Tally, label: int, other: int) -> bool:
    if other < 0 or tally.sums[label] > tally.sums[other]:
        return True
    is_nearer = tally.first_ranks[label] < tally.first_ranks[other]
    return bool(tally.sums[label] == tally.sums[other] and is_nearer)


@inlined
def _standing(walk: Walk, tally: _Tally, class_sizes: Offsets, label: int) -> float:
    if label < 0:
        return 0.0
    if walk.per_neighbor:
        return float(tally.sums[label] / tally.members[label])
    return float(tally.sums[label] / (class_sizes[label] if walk.per_class_size else 1))
