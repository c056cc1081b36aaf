"""Linear SVMs with the squared hinge, by dual coordinate descent (Hsieh et al. 2008).

One pass over a row serves every class. Classes stand either each against the rest, or
together with a slack for each rival (Weston and Watkins 1999).
"""

from typing import NamedTuple

import numpy as np

from textkin.arrays import Floats, Mask, Offsets
from textkin.jit import inlined, kernel
from textkin.linear.lanes import LANES, add_scaled, load, store, zeros
from textkin.linear.weights import Gathered, Rows, Shorts, Weights, gather, padded, sum_weights
from textkin.sparse import Sparse, entries
from textkin.threads import checkpoint

_WORK_BETWEEN_CHECKS = 100_000_000  # Entries times lanes: a fraction of a second.
_MOST_RIVALS = 48  # Of one row, in the joint SVM. It keeps memory from growing with the classes.


class Problem(NamedTuple):
    """What to fit. Feature f of a row counts as its amount times the root of `gains[f]`.

    The weights come out multiplied by that root too, and so apply to the rows as they are.
    """

    rows: Rows
    targets: Sparse
    gains: Floats
    costs: Floats  # C for the rows of each class.
    rest_cost: float  # C for the rest, in one class against the rest.
    bias_gain: float
    joint: bool


class _State(NamedTuple):
    duals: Floats  # Rows by classes; or if joint, by the row's rivals.
    rivals: Shorts  # If joint: the class of each dual, and in the last column how many there are.
    squares: Floats  # Each row's squared length, or -1 before its first visit.
    sums: Floats  # By feature, all zero between rows.
    bias: Floats  # This and the next four are by class.
    scores: Floats
    steps: Floats  # All zero between rows.
    unrest: Floats  # The epoch's summed squared violations.
    inside: Shorts
    moving: Mask  # For each group of lanes, whether it has a step.


def fit_svm(problem: Problem, weights: Weights, epochs: int, tolerance: float = 0.0) -> Floats:
    """Fill `weights`, which start at zero, and return each class's bias.

    Stops early once every class's root mean square violation is below `tolerance`.
    """
    count, lanes = problem.rows.terms.height, padded(weights.width)
    duals = min(weights.width, _MOST_RIVALS) if problem.joint else weights.width
    state = _State(
        np.zeros((count, duals), np.float32),
        np.zeros((count * problem.joint, duals + 1), np.uint16),
        np.full(count, -1, np.float32),
        np.zeros(weights.height, np.float32),
        *np.zeros((4, lanes), np.float32),
        inside=np.zeros(lanes, np.uint16),
        moving=np.zeros(lanes // LANES, np.bool_),
    )
    gathered = Gathered.room_for(problem.rows)
    pieces = 1 + len(problem.rows.terms.values) * (32 + lanes) // _WORK_BETWEEN_CHECKS
    # The legacy generator's stream is frozen, so a NumPy upgrade does not change models.
    generator = np.random.RandomState(0)
    for _ in range(epochs):
        state.unrest.fill(0)
        for visits in np.array_split(generator.permutation(count).astype(np.int64), pieces):
            checkpoint()
            _descend(problem, visits, weights, state, gathered)
        if state.unrest.max() < tolerance**2 * count:
            break
    return state.bias[: weights.width].copy()


@kernel
def _descend(
    problem: Problem, visits: Offsets, weights: Weights, state: _State, row: Gathered
) -> None:
    for visit in visits:
        front, back = gather(problem.rows, visit, weights, row)
        if state.squares[visit] < 0:
            state.squares[visit] = _squared_length(row, front, back, problem.gains, state.sums)
        sum_weights(row, front, back, weights, state.scores, 0)
        curvature = state.squares[visit] + np.float32(problem.bias_gain)
        if problem.joint:
            moved = _step_jointly(problem, visit, curvature, weights.width, state)
        else:
            moved = _step_each(problem, visit, curvature, state)
        if moved:
            _move(row, front, back, problem, state, weights)


@inlined
def _squared_length(row: Gathered, front: int, back: int, gains: Floats, sums: Floats) -> float:
    """Exact, although a gram may be listed once for each word that has it."""
    total = 0.0
    for first, last in ((0, front), (back, len(row.features))):
        for item in range(first, last):
            sums[row.features[item]] += row.amounts[item]
    for first, last in ((0, front), (back, len(row.features))):
        for item in range(first, last):
            feature = row.features[item]
            total += sums[feature] ** 2 * gains[feature]
            sums[feature] = 0
    return total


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
        state.unrest[label] += (steps[label] * stiffness) ** 2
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
    count = 0
    for label in range(width):  # How far each rival is then inside the margin.
        shortfalls[label] += state.bias[label] + np.float32(needed)
        state.inside[np.uint64(count)] = label
        count += shortfalls[label] > 0
    count, relief = _narrow_rivals(state, count, curvature, stiffness)
    rivals[row, -1] = count
    for place in range(count):
        rivals[row, place] = state.inside[place]
        duals[row, place] = (shortfalls[state.inside[place]] - relief) / stiffness
        _add_step(state, own, rivals[row, place], duals[row, place])
    return bool(had + count)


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
        relief = curvature * total / (stiffness + curvature * count)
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
    row: Gathered, front: int, back: int, problem: Problem, state: _State, weights: Weights
) -> None:
    values, gains, steps = weights.values, problem.gains, state.steps
    for item in range(np.uint64(back), np.uint64(len(row.features))):
        feature, begin = row.features[item], row.begins[item]
        amount = row.amounts[item] * gains[feature]
        for place in range(begin, begin + weights.sizes[feature]):
            values[place] += amount * steps[weights.classes[place]]
    for item in range(front):
        row.amounts[item] *= gains[row.features[item]]
    for group in range(len(state.moving)):
        if not state.moving[group]:
            continue
        lane = group * LANES
        step = load(steps, lane)  # Zero past the last class, which leaves the next row as it is.
        for item in range(front):
            place = row.begins[item] + lane
            store(values, place, add_scaled(load(values, place), row.amounts[item], step))
        store(state.bias, lane, add_scaled(load(state.bias, lane), problem.bias_gain, step))
        store(steps, lane, zeros())
        state.moving[group] = False
