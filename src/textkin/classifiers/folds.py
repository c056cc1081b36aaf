"""Chooses the rows that are held out to stack the members and calibrate the confidence."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from textkin.classifiers.duplicates import DuplicateGroups, first_of_each, join
from textkin.classifiers.task import Task
from textkin.errors import InputError
from textkin.kernels.arrays import Columns, Doubles, Mask, Offsets, offsets_of
from textkin.kernels.sparse import Sparse

FOLDS = 5
# Past some thousands of held-out rows, more of them cost time and change little.
_FEWEST_WANTED, _WANTED_PER_CLASS, _MOST_WANTED = 5_000, 60, 20_000
_LATEST_SHARE = 0.25


class Guessed(NamedTuple):
    """Rows that nobody labelled: class names, and texts of the pool."""

    rows: Offsets
    targets: Sparse  # For the whole corpus.


class Fold(NamedTuple):
    training: Offsets
    held_out: Offsets
    guessed: Guessed | None = None

    def taught(self, task: Task) -> tuple[Task, Offsets]:
        """The task with targets for guessed rows too, and every row to learn from."""
        if self.guessed is None:
            return task, self.training
        return task._replace(targets=self.guessed.targets), np.r_[self.training, self.guessed.rows]


class Plan(NamedTuple):
    """Rows are in an order that depends on their texts alone, so a file's order has no effect."""

    order: Offsets
    folds: list[Fold]
    every_row: bool  # Whether it is for an audit, which holds out every row once.
    guessed: Guessed | None = None

    @property
    def whole(self) -> Fold:
        """That of the final model."""
        return Fold(self.order, self.order[:0], self.guessed)

    @property
    def held_out(self) -> Offsets:
        return np.concatenate([self.order[:0], *(fold.held_out for fold in self.folds)])

    def places(self) -> list[Offsets]:
        """Where each fold's rows are in `held_out`."""
        starts = offsets_of(np.array([len(fold.held_out) for fold in self.folds], np.int64))
        return [np.arange(first, last) for first, last in pairwise(starts)]

    def class_was_seen(self, task: Task) -> Mask:
        """For each held-out row, whether its fold was taught one of its labels."""
        seen = [np.zeros(0, np.bool_)]
        for fold in self.folds:
            taught = task.targets.take(fold.training).column_sizes() > 0
            if task.names:
                taught[task.names.columns] = True
            held_out = task.targets.take(fold.held_out)
            seen.append(held_out.keep(taught[held_out.columns]).lengths > 0)
        return np.concatenate(seen)


def plan_folds(
    order: Offsets,
    task: Task,
    duplicates: DuplicateGroups,
    fair: Mask,
    groups: Sequence[str | None] | None = None,
    times: Doubles | None = None,
    every_row: bool = False,
) -> Plan:
    """Any row may be held out, but it is the `fair` ones that there must be enough of."""
    related = duplicates.related if times is None else duplicates.near
    if groups is not None:
        related = _merge_groups(related, groups)
    free = np.ones_like(fair)
    wanted = int(np.clip(_WANTED_PER_CLASS * task.targets.width, _FEWEST_WANTED, _MOST_WANTED))
    unseen = np.zeros_like(free)  # By every fold.
    if times is not None:
        free = unseen = _latest(times, fair, wanted)
        # In one fold, groups that last for long would leave few earlier rows to learn from.
        count = run = 1 if groups is None else FOLDS
    else:
        distinct = max(1, int(np.count_nonzero(fair & (duplicates.exact == np.arange(len(order))))))
        count = FOLDS if every_row else max(FOLDS, distinct // wanted)
        # An odd number, so that with the final model they keep two threads busy.
        run = count if every_row else min(count, -(-wanted * count // distinct) // 2 * 2 + 1)
    dealt, folds = _deal(related, order, task.first_labels) % count, []
    for number in range(run):
        part = (dealt == number) & free
        left_out = unseen | np.isin(related, related[part])
        folds.append(Fold(order[~left_out[order]], order[part[order]]))
    usable = [fold for fold in folds if len(fold.training) and len(fold.held_out)]
    if groups is not None and not usable and fair.any():
        raise InputError(
            "No rows can be held out without splitting a group. Use a column with more groups."
        )
    return Plan(order, usable, every_row)


def _merge_groups(related: Offsets, groups: Sequence[str | None]) -> Offsets:
    firsts: dict[str, int] = {}
    partners = [row if g is None else firsts.setdefault(g, row) for row, g in enumerate(groups)]
    rows, merged = np.arange(len(related)), related.copy()
    join(rows, np.array(partners), np.full_like(rows, len(rows)), merged, np.zeros_like(rows))
    return merged


def _deal(related: Offsets, order: Offsets, classes: Columns) -> Offsets:
    """Number the related class by class, so that dealing them round stratifies the folds."""
    firsts = order[first_of_each(related[order])]
    numbers = np.empty_like(related)
    numbers[related[firsts[np.argsort(classes[firsts], kind="stable")]]] = np.arange(len(firsts))
    return numbers[related]


def _latest(times: Doubles, free: Mask, wanted: int) -> Mask:
    dated = np.sort(times[free & ~np.isnan(times)])
    if not len(dated) or dated[0] == dated[-1]:
        raise InputError("The rows do not have two different times. Use another time column.")
    count = min(wanted, max(1, round(len(dated) * _LATEST_SHARE)))
    return np.asarray(free & (times >= dated[-count]) & (times > dated[0]))
