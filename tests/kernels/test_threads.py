import builtins
import gc
import os
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest

from textkin import InputError
from textkin.kernels.threads import checkpoint, run_ranges, run_tasks, stream_tasks, thread_count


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


def test_the_default_keeps_within_a_containers_quota(tmp_path, monkeypatch):
    (tmp_path / "cpu.max").write_text("300000 100000")
    quota, exists, real_open = (
        {"/sys/fs/cgroup/cpu.max": tmp_path / "cpu.max"},
        os.path.exists,
        open,
    )
    thread_count(None)  # Imports what it needs while files are still what they seem.
    monkeypatch.setattr(os, "cpu_count", lambda: 32)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(32), raising=False)
    monkeypatch.setattr(os.path, "exists", lambda path: path in quota or exists(path))
    monkeypatch.setattr(builtins, "open", lambda path: real_open(quota.get(path, path)))
    counts = [thread_count(n_jobs) for n_jobs in (None, -1, -2, -9, 8)]
    monkeypatch.undo()
    assert counts == [3, 3, 2, 1, 8]


def test_small_predictions_do_not_pay_for_finding_the_quota(tickets_model, tickets_csv, tmp_path):
    tickets_model.save(tmp_path / "m.kin")
    script = (
        "import sys, textkin.cli\n"
        "assert textkin.cli.run(['predict', 'm.kin', sys.argv[1], '-o', 'out.csv']) == 0\n"
        "assert textkin.cli.run(['explain', 'm.kin', 'refund']) == 0\n"
        "assert 'joblib' not in sys.modules"
    )
    few_rows = tickets_csv.with_name("new-tickets.csv")
    subprocess.run([sys.executable, "-c", script, few_rows], cwd=tmp_path, check=True)


@pytest.mark.parametrize("n_jobs", [1, 3])
@pytest.mark.parametrize("count", [0, 1, 2, 40])
def test_a_stream_keeps_its_order_and_reads_only_a_few_items_ahead(n_jobs, count):
    taken = []
    items = (taken.append(item) or item for item in range(count))
    results = [(square, len(taken)) for square in stream_tasks(lambda n: n * n, items, n_jobs)]
    assert [square for square, _ in results] == [n * n for n in range(count)]
    assert all(read <= done + n_jobs + 2 for done, (_, read) in enumerate(results))


def test_a_stream_raises_a_failure_in_its_turn():
    stream = stream_tasks(lambda n: 1 // (3 - n), range(50), 2)
    assert [next(stream) for _ in range(3)] == [0, 0, 1]
    with pytest.raises(ZeroDivisionError):
        next(stream)
