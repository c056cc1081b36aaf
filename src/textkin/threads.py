"""The one way to use several cores.

Work is cut into pieces that do not depend on the thread count, so neither do results.
A pool lives for one call, which keeps it safe after a fork and under concurrent callers.
"""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from textkin import progress
from textkin.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_worker = threading.local()


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean every core that this process may use, -2 all but one, and so on."""
    if n_jobs is None:
        n_jobs = -1
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"{n_jobs!r} is not a number of jobs. Use 1 or more, or -1 for all cores.")
    if n_jobs > 0:
        return int(n_jobs)
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, (usable or 1) + 1 + int(n_jobs))


def checkpoint() -> None:
    """End a long task early once its caller has failed or been interrupted."""
    abandoned = getattr(_worker, "abandoned", None)
    if abandoned is not None and abandoned.is_set():
        raise CancelledError


def run_tasks(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None,
    stage: str | None = None,
) -> list[Result]:
    """`task` of each item, in order. Called from inside another task, it uses no more threads."""
    pending = list(items)
    threads = min(thread_count(n_jobs), len(pending))

    def run(item: Item) -> Result:
        checkpoint()
        return task(item)

    if threads <= 1 or hasattr(_worker, "abandoned"):
        return _collect(map(run, pending), len(pending), stage)
    abandoned = threading.Event()
    pool = ThreadPoolExecutor(threads, "textkin", setattr, (_worker, "abandoned", abandoned))
    try:
        return _collect(pool.map(run, pending), len(pending), stage)
    finally:
        abandoned.set()
        pool.shutdown(cancel_futures=True)


def run_ranges(
    task: Callable[[int, int], Result], count: int, step: int, n_jobs: int | None
) -> list[Result]:
    """`task(first, last)` over `range(count)`, cut into pieces of `step`."""
    firsts = range(0, count, step)
    return run_tasks(lambda first: task(first, min(first + step, count)), firsts, n_jobs)


def _collect(results: Iterable[Result], total: int, stage: str | None) -> list[Result]:
    if stage is None:
        return list(results)
    collected = []
    progress.report(stage, 0, total)
    for result in results:
        collected.append(result)
        progress.report(stage, len(collected), total)
    return collected
