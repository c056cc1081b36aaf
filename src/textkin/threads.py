"""The one way to use several cores.

Work is cut into pieces that do not depend on the thread count, so neither do results.
Threads live for one call, which keeps them safe after a fork and under concurrent callers.
"""

import itertools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError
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
    pending, turns = list(items), itertools.count()
    threads = min(thread_count(n_jobs), len(pending))
    results: dict[int, Result] = {}
    report = progress.reporter(stage, len(pending))

    def work() -> None:
        while (turn := next(turns)) < len(pending):
            checkpoint()
            results[turn] = task(pending[turn])
            report()

    if threads <= 1 or hasattr(_worker, "abandoned"):
        work()
    else:
        _share(work, threads)
    return [results[turn] for turn in range(len(pending))]


def run_ranges(
    task: Callable[[int, int], Result], count: int, step: int, n_jobs: int | None
) -> list[Result]:
    """`task(first, last)` over `range(count)`, cut into pieces of `step`."""
    firsts = range(0, count, step)
    return run_tasks(lambda first: task(first, min(first + step, count)), firsts, n_jobs)


def _share(work: Callable[[], None], threads: int) -> None:
    """The caller works too: it starts at once, and its memory is already mapped."""
    abandoned = threading.Event()
    failures: list[BaseException] = []

    def take_part() -> None:
        _worker.abandoned = abandoned
        try:
            work()
        except BaseException as failure:
            failures.append(failure)
            abandoned.set()
        finally:
            del _worker.abandoned

    helpers = [threading.Thread(target=take_part, name="textkin") for _ in range(threads - 1)]
    try:
        for helper in helpers:
            helper.start()
        take_part()
        for helper in helpers:
            helper.join()
    finally:
        abandoned.set()  # For an interrupt that came while the caller was waiting.
    if failures:
        raise failures[0]
