"""The one way to use several cores.

No result may depend on how work is cut, and so none depends on the thread count.
Threads live for one call, which keeps them safe after a fork and under concurrent callers.
"""

import itertools
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral
from typing import TypeVar

from textkin import progress
from textkin.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Other = TypeVar("Other")

_WHOLE = (int, Integral)  # The first is the quicker test.
_worker = threading.local()


def check_jobs(n_jobs: int | None) -> None:
    if n_jobs is not None and (not isinstance(n_jobs, _WHOLE) or n_jobs == 0):
        raise InputError(f"{n_jobs!r} is not a number of jobs. Use 1 or more, or -1 for all cores.")


def thread_count(n_jobs: int | None, most: int = sys.maxsize) -> int:
    """The threads to use for work that can occupy at `most` that many.

    None and -1 mean every core that this process may use, within a container's CPU quota;
    -2 means all but one, and so on.
    """
    check_jobs(n_jobs)
    n_jobs = n_jobs or -1
    if most <= 1:  # Small work is spared the import below, and its reading of the quota.
        return 1
    if n_jobs > 0:
        return min(int(n_jobs), most)
    from joblib import cpu_count

    return max(1, min(int(cpu_count()) + 1 + int(n_jobs), most))


def checkpoint() -> None:
    """End a long task early once its caller has failed or been interrupted."""
    team = getattr(_worker, "team", None)
    if team is not None and team.failures:
        raise CancelledError


def run_tasks(
    task: Callable[[Item], Result],
    items: Iterable[Item],
    n_jobs: int | None,
    stage: str | None = None,
) -> list[Result]:
    """`task` of each item, in order. Inside another task, it takes only threads that fall idle."""
    pending = list(items)
    results: dict[int, Result] = {}
    report = progress.reporter(stage, len(pending))

    def run(turn: int) -> None:
        checkpoint()
        results[turn] = task(pending[turn])
        report()

    if thread_count(n_jobs, most=len(pending)) == 1:
        for turn in range(len(pending)):
            run(turn)
    elif hasattr(_worker, "team"):
        _worker.team.share(run, len(pending))
    else:
        try:
            _worker.team = _Team(thread_count(n_jobs))
            _worker.team.share(run, len(pending))
        finally:
            del _worker.team
    return [results[turn] for turn in range(len(pending))]


def run_ranges(
    task: Callable[[int, int], Result], count: int, step: int, n_jobs: int | None
) -> list[Result]:
    """`task(first, last)` over `range(count)`, cut into pieces of `step`."""
    firsts = range(0, count, step)
    return run_tasks(lambda first: task(first, min(first + step, count)), firsts, n_jobs)


def stream_tasks(
    task: Callable[[Item], Result], items: Iterable[Item], n_jobs: int | None
) -> Generator[Result, None, None]:
    """`task` of each item, in order. The caller's thread takes the items, only a few ahead."""
    rest = iter(items)
    first = list(itertools.islice(rest, 2))
    if len(first) < 2 or (threads := thread_count(n_jobs)) == 1:
        yield from map(task, itertools.chain(first, rest))
        return
    pool = ThreadPoolExecutor(threads, "textkin-task")
    try:
        running = deque([pool.submit(task, first.pop(0)) for _ in range(2)])
        for item in rest:
            running.append(pool.submit(task, item))
            if len(running) > threads + 1:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def run_both(
    one: Callable[[], Result], other: Callable[[], Other], n_jobs: int | None
) -> tuple[Result, Other]:
    first, second = run_tasks(lambda step: step(), [one, other], n_jobs)
    return first, second  # type: ignore[return-value]


class _Team:
    """The threads of one outermost call. Each that is at work holds a seat, the caller too."""

    def __init__(self, threads: int) -> None:
        self._seats = threading.Semaphore(threads - 1)
        self.failures: list[BaseException] = []

    def share(self, run: Callable[[int], None], count: int) -> None:
        helpers: list[threading.Thread] = []
        try:
            self._work(run, itertools.count(), count, helpers)
            for helper in helpers:
                helper.join()
            self._seats.acquire()
        except BaseException as interrupt:
            self.failures.append(interrupt)
        if self.failures:
            raise self.failures[0]

    def _work(
        self,
        run: Callable[[int], None],
        turns: Iterator[int],
        count: int,
        helpers: list[threading.Thread],
    ) -> None:
        _worker.team = self
        try:
            while (turn := next(turns)) < count:
                if turn + 1 < count and self._seats.acquire(blocking=False):
                    helper = threading.Thread(target=self._work, args=(run, turns, count, helpers))
                    helper.start()
                    helpers.append(helper)
                run(turn)
        except BaseException as failure:
            self.failures.append(failure)
        finally:
            self._seats.release()
