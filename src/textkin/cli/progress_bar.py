"""Shows progress on standard error: a bar on a terminal, elsewhere a line now and then."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from textkin.data.display import printable

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BEFORE_BAR = 0.7
SECONDS_BETWEEN_FRAMES = 0.1
SECONDS_BETWEEN_LINES = 15.0


class Step(NamedTuple):
    stage: str
    done: int
    total: int | None

    @property
    def counter(self) -> str:
        if self.total:
            return f"{self.done:,} of {self.total:,}"
        return f"{self.done:,}" if self.done else ""


class ProgressBar:
    """Draws from its own thread: reporting costs nothing, and quick work never imports Rich."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._step: Step | None = None
        self._bar: Progress | None = None
        self._started = 0.0

    def report(self, stage: str, done: int, total: int | None) -> None:
        self._step = Step(printable(stage), done, total)

    def end(self) -> None:
        with self.hidden():
            self._step = None

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with self._lock:
            bar, self._bar = self._bar, None
            if bar:
                with suppress(OSError):
                    bar.stop()
            yield

    @contextmanager
    def running(self) -> Iterator[None]:
        finished, self._started = threading.Event(), time.monotonic()
        threading.Thread(target=self._show_until, args=[finished], daemon=True).start()
        try:
            yield
        finally:
            finished.set()
            self.end()

    def _show_until(self, finished: threading.Event) -> None:
        on_terminal = sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        pause = SECONDS_BEFORE_BAR if on_terminal else SECONDS_BETWEEN_LINES
        while not finished.wait(pause):
            with self._lock, suppress(OSError):
                if step := self._step:
                    (self._draw if on_terminal else self._print)(step)
            if on_terminal:
                pause = SECONDS_BETWEEN_FRAMES

    def _print(self, step: Step) -> None:
        print(f"{step.stage} {step.counter}".rstrip(), self._elapsed(), file=sys.stderr, flush=True)

    def _draw(self, step: Step) -> None:
        bar = self._bar = self._bar or _new_bar()
        for task in bar.task_ids:  # A task's total cannot be made unknown again.
            bar.remove_task(task)
        note = f"{step.counter} {self._elapsed()}".lstrip()
        bar.add_task(step.stage, total=step.total or None, completed=step.done, note=note)

    def _elapsed(self) -> str:
        return f"({time.monotonic() - self._started:.0f} s)"


def _new_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    bar = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(30),
        TextColumn("{task.fields[note]}", markup=False),
        console=Console(file=sys.stderr),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    bar.start()
    return bar
