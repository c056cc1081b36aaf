import gc
import threading
import time
import weakref

import numpy as np
import pytest

from textkin import InputError
from textkin.kernels.threads import checkpoint, run_ranges, run_tasks


@pytest.mark.parametrize("n_jobs", [1, 2, 5, -1, None])
def test_pieces_do_not_depend_on_the_thread_count(n_jobs):
    assert run_ranges(lambda *piece: piece, 7, 3, n_jobs) == [(0, 3), (3, 6), (6, 7)]


def test_a_failure_stops_the_other_tasks():
    started, finished = threading.Event(), []

    def task(number):
        if number == 0:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        for _ in range(3000):
            checkpoint()
            time.sleep(0.01)
        finished.append(number)

    with pytest.raises(KeyboardInterrupt):
        run_tasks(task, range(4), n_jobs=2)
    assert not finished


def test_an_inner_call_takes_the_threads_that_fall_idle_and_no_more():
    both, at_work, most = threading.Barrier(2, timeout=30), [], []

    def inner(number):
        at_work.append(number)
        most.append(len(at_work))
        time.sleep(0.002)
        at_work.remove(number)
        return threading.get_ident()

    def outer(count):
        both.wait()
        return set(run_tasks(inner, range(count), n_jobs=8))

    assert len(run_tasks(outer, [100, 0], n_jobs=2)[0]) >= 2
    assert max(most) == 2


def test_results_are_freed_without_the_cycle_collector():
    gc.disable()
    try:
        result = weakref.ref(run_tasks(np.zeros, [1, 2, 3], n_jobs=2)[0])
        assert result() is None
    finally:
        gc.enable()


@pytest.mark.parametrize("n_jobs", [0, 1.5, "two"])
def test_a_bad_thread_count_is_refused(n_jobs):
    with pytest.raises(InputError, match="number of jobs"):
        run_tasks(str, [1], n_jobs)
