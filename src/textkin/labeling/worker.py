"""The background thread, which keeps the table, the suggestions and the model up to date."""

import threading
from collections.abc import Sequence
from typing import NamedTuple, Protocol

from textkin.errors import TextkinError
from textkin.labeling.curve import Point
from textkin.labeling.outputs import Outputs
from textkin.labeling.session import Decision, Session

SUGGESTED_CLASSES = 5


class Progress(NamedTuple):
    precision: float
    promise: str  # What the saved model promises, in words.
    outlook: str  # What would change that.
    supported: bool
    curve: Sequence[Point] = ()
    searching: bool = False  # Whether more texts may yet join the queue.


class Job(Protocol):
    def step(self) -> bool:
        """Does a little work. Returns whether more is waiting, even with no new decision."""

    def finish(self) -> list[str]:
        """Brings its files up to date. Returns what to tell the user."""

    def progress(self) -> Progress:
        """Any thread may ask."""


class Worker:
    def __init__(self, session: Session, job: Job, outputs: Outputs) -> None:
        self.session, self.job, self.outputs = session, job, outputs
        self._job_problem: str | None = None
        self._table_problem: str | None = None
        self._written: list[Decision] | None = None
        self._writing, self._stopping = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None

    @property
    def problem(self) -> str | None:
        return self._table_problem or self._job_problem

    def start(self) -> None:
        if self._thread and self._thread.is_alive():
            return
        self._stopping.clear()
        self._thread = threading.Thread(target=self._run, name="textkin label", daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self.session.changed.set()
        if self._thread:
            self._thread.join()

    def finish(self) -> list[str]:
        """The table comes first, since the user may not wait for the model."""
        self._write_table()
        self.stop()
        count, table = len(self.session.labelled), self.outputs.paths.table
        if not count:
            return ["No text has a label yet."]
        return [f"Wrote {table}: {count:,} labelled text{'s' * (count > 1)}.", *self.job.finish()]

    def _run(self) -> None:
        more = True
        while (more or self.session.changed.wait()) and not self._stopping.is_set():
            self.session.changed.clear()
            try:
                if not self._table_problem:  # Each try at a file open in Excel leaves a copy.
                    self._write_table()
            except (TextkinError, OSError) as error:
                self._table_problem = f"{error} Your labels are safe, and Finish tries again."
            try:
                more, self._job_problem = self.job.step(), None
            except Exception as error:  # Labelling goes on, and the next decision tries again.
                cause = error if isinstance(error, TextkinError | OSError) else f"{error!r}."
                more, self._job_problem = False, f"The model is out of date: {cause}"
            more |= self._stopping.is_set()  # The call to wake up may have been cleared.

    def _write_table(self) -> None:
        with self._writing:
            log = self.session.log
            if log is not self._written and (log or self.outputs.paths.table.exists()):
                self.outputs.write_table(self.session.table())
            self._written, self._table_problem = log, None
