import gc
import weakref
from functools import partial
from typing import NamedTuple

import numpy as np

from textkin.kernels.fusion import fused
from textkin.kernels.jit import kernel
from textkin.kernels.steps import When, run


class Parts(NamedTuple):
    tables: tuple
    negate: bool
    small: np.float32
    shift: int


@kernel
def combine(parts, scale, out):
    for place in range(len(out)):
        total = parts.tables[0][place, 1] + parts.tables[1][place, 0] * parts.small + parts.shift
        out[place] += (-total if parts.negate else total) * scale


@kernel
def count_above(values, limit):
    count = 0
    for value in values:
        count += value > limit
    return count


def steps_over(table, out, log):
    parts = Parts((table[::2], table[1::2]), True, np.float32(0.1), -3)
    return [
        partial(combine, parts, 1 / 3, out),
        lambda: log.append(out.tolist()),
        partial(combine, parts._replace(negate=False), 2.0, out),
        When(partial(count_above, out, 20.0), lambda: log.append("above")),
        partial(combine, parts, 1e-3, out),
    ]


def test_fused_steps_do_what_the_plain_ones_do_with_whatever_the_arrays_then_hold():
    table, outs, logs = np.zeros((6, 2)), np.zeros((2, 3)), ([], [])
    plain, joined = steps_over(table, outs[0], logs[0]), fused(steps_over(table, outs[1], logs[1]))
    gc.collect()  # The fused steps alone now hold their views of the arrays.
    for highest in 1, 100:
        table[:] = np.random.default_rng(0).uniform(0, highest, table.shape)
        run(plain)
        run(joined)
    assert outs[0].tolist() == outs[1].tolist()
    assert logs[0] == logs[1]
    assert logs[0].count("above") == 1


def test_fused_steps_may_be_freed_by_the_garbage_collector():
    out = np.full(3, 30.0)
    cycle = fused([partial(count_above, out, 20.0)])
    cycle.append(cycle)
    assert cycle[0]() == 3
    alive = weakref.ref(out)
    del cycle, out
    gc.collect()
    assert alive() is None
