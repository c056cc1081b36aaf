"""Lets a front end watch long work. Without a watcher, nothing is shown."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import count

Watcher = Callable[[str, int, int | None], None]
"""Receives a stage's name, the steps done, and the steps in all where that is known."""

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching(watcher: Watcher | None) -> Iterator[None]:
    """Send the progress of the enclosed work to `watcher`; None hides it."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def report(stage: str, done: int = 0, total: int | None = None) -> None:
    if watcher := _watcher.get():
        watcher(stage, done, total)


def reporter(stage: str | None, total: int) -> Callable[[], None]:
    """Starts a stage, if it has a name. Any thread may call the result after each step."""
    watcher = _watcher.get()
    if stage is None or watcher is None:
        return lambda: None
    done, turn = count(), threading.Lock()

    def report_step() -> None:
        with turn:
            watcher(stage, next(done), total)

    report_step()
    return report_step
