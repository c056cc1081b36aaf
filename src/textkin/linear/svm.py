"""Linear SVMs with the squared hinge, by dual coordinate descent (Hsieh et al. 2008).

One pass over a row serves every class. Classes stand either each against the rest, or
together with a slack for each rival (Weston and Watkins 1999).
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from textkin.kernels.arrays import Floats, Mask, Matrix, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.simd import (
    LANES,
    LINE,
    MASK,
    add,
    add_scaled,
    exceeding,
    largest_lane,
    load,
    lowest_bit,
    maximum,
    prefetch,
    repeated,
    store,
    zeros,
)
from textkin.kernels.sparse import Sparse, entries, look_ahead, span
from textkin.kernels.threads import checkpoint
from textkin.linear.weights import Listing, Shorts, Weights, list_feature, padded, sum_weights

_WORK_BETWEEN_CHECKS = 200_000_000  # Entries times lanes: a fraction of a second.
_MOST_RIVALS = 48  # Of one row, in the joint SVM. It keeps memory from growing with the classes.


class Block(NamedTuple):
    """Some `rows` of a matrix, each to be multiplied by its factor."""

    matrix: Sparse
    rows: Offsets
    factors: Floats


class Samples(NamedTuple):
    """Training rows, laid out for one table of weights so that an epoch looks nothing up."""

    listing: Listing
    bounds: Offsets  # Row r has full features from [2r], and short ones from [2r + 1] to [2r + 2].
    squares: Floats  # Each row's squared length.

    @classmethod
    def of(cls, matrix: Sparse, weights: Weights) -> "Samples":
        if len(weights.full_rows()) == weights.height:  # The matrix is then in order already.
            begins = matrix.columns * np.uint32(weights.width)
            begins += np.uint32(len(weights.classes))
            listing = Listing(begins, weights.sizes, matrix.values)
            return cls(listing, np.repeat(matrix.starts, 2)[1:], matrix.row_squares())
        scales = np.ones(matrix.width, np.float32)
        block = Block(matrix, np.arange(matrix.height), np.ones(matrix.height, np.float32))
        return cls.gather([block], matrix.height, len(matrix.values), scales, 0.0, weights)

    @classmethod
    def gather(
        cls,
        blocks: Iterable[Block],
        rows: int,
        room: int,
        scales: Floats,
        least: float,
        weights: Weights,
    ) -> "Samples":
        """From blocks of `rows` rows and at most `room` values in all, times their columns' scales.

        A value is left out unless its square is above `least` times its row's mean square.
        """
        bounds, squares = np.zeros(2 * rows + 1, np.int64), np.empty(rows, np.float32)
        samples, first = cls(Listing.with_room(room), bounds, squares), 0
        for block in blocks:
            checkpoint()
            kept = Sparse.one_hot(np.zeros(block.matrix.lengths.max(initial=0) + 1, "u4"), 1)
            _lay_out(block, first, scales, least, weights, kept, samples)
            first += len(block.rows)
        return samples


class Problem(NamedTuple):
    targets: Sparse
    costs: Floats  # C for the rows of each class.
    rest_cost: float  # C for the rest, in one class against the rest.
    bias_gain: float  # The square of the constant feature that carries the intercept.
    joint: bool


class _State(NamedTuple):
    duals: Matrix[Floats]  # Rows by classes; or if joint, by the row's rivals.
    rivals: Matrix[Shorts]  # If joint: each dual's class, and in the last column their number.
    inside: Shorts
    moving: Mask  # For each group of lanes, whether it has a step.
    bias: Floats  # This and the rest are by class.
    scores: Floats
    steps: Floats  # All zero between rows.
    unrest: Floats  # The epoch's summed squared violations.


def fit_svm(
    samples: Samples,
    problem: Problem,
    weights: Weights,
    epochs: int,
    tolerance: float = 0.0,
    settle: bool = False,
) -> tuple[Floats, int]:
    """From `weights` of zero, fit them, and return each class's bias and the epochs run.

    Against the rest, stops once every class's root mean square violation is below `tolerance`.
    With `settle`, the last epoch takes half steps, so that the last rows visited leave less
    noise in the weights.
    """
    count, lanes = len(samples.squares), padded(weights.width)
    duals = min(weights.width, _MOST_RIVALS) if problem.joint else weights.width
    state = _State(
        np.zeros((count, duals), np.float32),
        np.zeros((count * problem.joint, duals + 1), np.uint16),
        np.zeros(lanes, np.uint16),
        np.zeros(lanes // LANES, np.bool_),
        *np.zeros((4, lanes), np.float32),
    )
    pieces = 1 + int(samples.bounds[-1]) * (32 + lanes) // _WORK_BETWEEN_CHECKS
    # The legacy generator's stream is frozen, so a NumPy upgrade does not change models.
    generator = np.random.RandomState(0)
    for epoch in range(1, epochs + 1):
        if settle and epoch == epochs:
            samples = samples._replace(squares=2 * samples.squares)
        state.unrest.fill(0)
        for visits in np.array_split(generator.permutation(count).astype(np.int64), pieces):
            checkpoint()
            _descend(samples, problem, visits, weights, state)
        if state.unrest.max() < tolerance**2 * count:
            break
    return state.bias[: weights.width].copy(), epoch


@kernel
def _lay_out(
    block: Block,
    first: int,
    scales: Floats,
    least: float,
    weights: Weights,
    kept: Sparse,
    out: Samples,
) -> None:
    matrix = block.matrix
    for number in range(first, first + len(block.rows)):
        size, total, factor = 0, np.float32(0), block.factors[number - first]
        for entry in entries(matrix, block.rows[number - first]):
            prefetch(scales, look_ahead(matrix.columns, entry, 48))
            feature = matrix.columns[entry]
            value = matrix.values[entry] * factor * scales[feature]
            kept.columns[np.uint64(size)], kept.values[np.uint64(size)] = feature, value
            size, total = size + 1, total + value * value
        floor, count = np.float32(least) * total / np.float32(max(size, 1)), 0
        for item in span(0, size):
            feature, value = kept.columns[item], kept.values[item]
            kept.columns[np.uint64(count)], kept.values[np.uint64(count)] = feature, value
            count += value * value > floor
            prefetch(weights.begins, feature)
        front = out.bounds[2 * number]
        back = out.bounds[2 * number + 2] = front + count
        for item in span(0, count):
            feature, value = kept.columns[item], kept.values[item]
            front, back = list_feature(feature, value, weights, out.listing, front, back)
        out.bounds[2 * number + 1], out.squares[number] = front, total


@kernel
def _descend(
    samples: Samples, problem: Problem, visits: Offsets, weights: Weights, state: _State
) -> None:
    listing, bounds = samples.listing, samples.bounds
    for turn in range(len(visits)):
        row = visits[turn]
        _prefetch_visits(samples, visits, turn, weights, state)
        full = span(bounds[2 * row], bounds[2 * row + 1])
        short = span(bounds[2 * row + 1], bounds[2 * row + 2])
        sum_weights(listing, full, short, weights, state.scores, 0)
        curvature = samples.squares[row] + np.float32(problem.bias_gain)
        if problem.joint:
            moved = _step_jointly(problem, row, curvature, weights.width, state)
        else:
            moved = _step_each(problem, row, curvature, state)
        if moved:
            _move(listing, full, short, problem.bias_gain, state, weights)


@inlined
def _prefetch_visits(
    samples: Samples, visits: Offsets, turn: int, weights: Weights, state: _State
) -> None:
    """Rows come in random order. Each step fetches what the next one needs to find its data."""
    (begins, sizes, amounts), bounds, last = samples.listing, samples.bounds, len(visits) - 1
    prefetch(bounds, 2 * visits[min(turn + 3, last)])
    row = visits[min(turn + 2, last)]
    for item in range(bounds[2 * row], bounds[2 * row + 2], LINE):
        prefetch(begins, item)
        prefetch(amounts, item)
    prefetch(sizes, bounds[2 * row + 1])
    prefetch(state.duals, row * state.duals.shape[1])
    prefetch(state.rivals, row * state.rivals.shape[1])
    prefetch(state.rivals, (row + 1) * state.rivals.shape[1] - 1)
    row = visits[min(turn + 1, last)]
    for item in span(bounds[2 * row + 1], bounds[2 * row + 2]):
        prefetch(weights.values, begins[item])


@inlined
def _step_each(problem: Problem, row: int, curvature: np.float32, state: _State) -> bool:
    """Duals carry the sign of their side: first step all as the rest, then redo the row's own."""
    duals, scores, steps = state.duals, state.scores, state.steps
    zero, one, ridge = np.float32(0), np.float32(1), np.float32(0.5 / problem.rest_cost)
    stiffness = curvature + ridge
    for label in range(duals.shape[1]):
        scores[label] += state.bias[label]
        slope = scores[label] + one + ridge * duals[row, label]
        steps[label] = min(-duals[row, label], -slope / stiffness)
    for entry in entries(problem.targets, row):
        own = problem.targets.columns[entry]
        ridge = np.float32(0.5) / problem.costs[own]
        slope = scores[own] - one + ridge * duals[row, own]
        steps[own] = max(-duals[row, own], -slope / (curvature + ridge))
    for label in range(duals.shape[1]):
        duals[row, label] += steps[label]
        state.unrest[label] += np.square(steps[label] * stiffness)
    moved = False
    for group in range(len(state.moving)):
        moving = False
        for lane in range(LANES):
            moving |= steps[np.uint64(group * LANES + lane)] != zero
        state.moving[group] = moving
        moved |= moving
    return moved


@inlined
def _step_jointly(
    problem: Problem, row: int, curvature: np.float32, width: int, state: _State
) -> bool:
    """Solve for all of a row's duals at once. The rivals' add up to that of its own class."""
    duals, rivals, shortfalls = state.duals, state.rivals, state.scores
    own = problem.targets.columns[problem.targets.starts[row]]
    stiffness = curvature + np.float32(0.5) / problem.costs[own]
    had = rivals[row, -1]
    for place in range(had):  # Take the row's old duals back out.
        shortfalls[rivals[row, place]] += curvature * duals[row, place]
        _add_step(state, own, rivals[row, place], -duals[row, place])
    needed = 1 - shortfalls[own] - state.bias[own] - curvature * state.steps[own]
    shortfalls[own] = -np.inf
    for label in span(width, len(shortfalls)):
        shortfalls[label] = -np.inf
    count = _list_rivals(state, np.float32(needed), curvature / (stiffness + curvature))
    count, relief = _narrow_rivals(state, count, curvature, stiffness)
    rivals[row, -1] = count
    for place in range(count):
        rivals[row, place] = state.inside[place]
        duals[row, place] = (shortfalls[state.inside[place]] - relief) / stiffness
        _add_step(state, own, rivals[row, place], duals[row, place])
    return bool(had + count)


@inlined
def _list_rivals(state: _State, needed: np.float32, share: np.float32) -> int:
    """Turn scores into how far each class is inside the margin, and list those that may stay so.

    The own class will rise by at least a `share` of the largest shortfall.
    """
    shortfalls, largest, count = state.scores, zeros(), 0
    for lane in range(0, len(shortfalls), LANES):
        offsets = add(load(state.bias, lane), repeated(needed))
        lanes = add(load(shortfalls, lane), offsets)
        store(shortfalls, lane, lanes)
        largest = maximum(largest, lanes)
    cleared = share * largest_lane(largest)
    for start in range(0, len(shortfalls), MASK):
        bits = np.uint64(0)
        for lane in range(start, min(start + MASK, len(shortfalls)), LANES):
            bits |= exceeding(load(shortfalls, lane), cleared) << np.uint64(lane - start)
        while bits:
            state.inside[np.uint64(count)] = start + lowest_bit(bits)
            count, bits = count + 1, bits & bits - np.uint64(1)
    return count


@inlined
def _narrow_rivals(
    state: _State, count: int, curvature: np.float32, stiffness: np.float32
) -> tuple[int, float]:
    """Drop the rivals that the own class's rise clears. Returns those left, and that rise."""
    inside, shortfalls, relief = state.inside, state.scores, 0.0
    while count:
        total = 0.0
        for place in range(count):
            total += shortfalls[inside[place]]
        relief = curvature * total / (stiffness + curvature * count)  # type: ignore[assignment]
        cut = total / count if count > _MOST_RIVALS else relief
        kept = 0
        for place in range(count):
            inside[np.uint64(kept)] = label = inside[place]
            kept += shortfalls[label] >= cut
        if kept == count <= _MOST_RIVALS:
            break
        count = kept if 0 < kept < count else min(count - 1, _MOST_RIVALS)
    return count, relief


@inlined
def _add_step(state: _State, own: int, rival: int, dual: float) -> None:
    state.steps[own] += dual
    state.steps[rival] -= dual
    state.moving[own // LANES] = state.moving[rival // LANES] = True


@inlined
def _move(
    listing: Listing, full: range, short: range, bias_gain: float, state: _State, weights: Weights
) -> None:
    begins, amounts, values, steps = listing.begins, listing.amounts, weights.values, state.steps
    for item in short:
        for place in span(begins[item], begins[item] + listing.sizes[item]):
            values[place] += amounts[item] * steps[weights.classes[place]]
    for group in range(len(state.moving)):
        if not state.moving[group]:
            continue
        lane = group * LANES
        step = load(steps, lane)  # Zero past the last class, which leaves the next row as it is.
        if weights.width == 1:  # Overlapping lanes would wait for each other's stores.
            amount = steps[0]
            for item in full:
                values[begins[item]] += amounts[item] * amount
        else:
            for item in full:
                place = begins[item] + lane
                store(values, place, add_scaled(load(values, place), amounts[item], step))
        store(state.bias, lane, add_scaled(load(state.bias, lane), bias_gain, step))
        store(steps, lane, zeros())
        state.moving[group] = False
