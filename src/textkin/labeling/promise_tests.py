"""Tests the promise only at preset counts of random rows, which share its risk.

People stop labelling when the figure looks good. Tested after every label, a false promise would
pass sooner or later. Here the risks of all tests add up to that of one (the union bound), so the
promise holds whenever the person stops.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from hashlib import sha256
from itertools import count
from typing import NamedTuple

import numpy as np

from textkin.calibration.promise import RISK, fewest_rows
from textkin.kernels.arrays import taken
from textkin.labeling.outputs import Outputs
from textkin.labeling.session import Decision, Session
from textkin.labeling.store import Store
from textkin.labeling.texts import RANDOM
from textkin.model.model import Model

_GROWTH = 1.5  # Each test has this many times the rows of the last,
_RISK_SHARE = 0.15  # and takes this share of the risk that is left.
_FIRST_ROWS = 5  # Divided by the error rate allowed. Fewer could not pass even with no error.


class PromiseTest(NamedTuple):
    random_rows: int
    risk: float


class Passed(NamedTuple):
    precision: float
    random_rows: int
    labels: int
    digest: str  # Of the labels that the model was taught.
    promise: str


class PromiseKeeper:
    """Saves the model of the latest test that passed, so that it promises what the page says."""

    def __init__(
        self,
        precision: float,
        store: Store,
        outputs: Outputs,
        train: Callable[[Sequence[Decision]], Model | None],
    ) -> None:
        self.precision, self._store, self._outputs, self._train = precision, store, outputs, train
        self._failed: list[int] = store.get(f"failed tests at {precision}", [])
        saved = store.get("passed test")
        passed = Passed(*saved) if saved and outputs.has_own_model else None
        self._passed = passed if passed and passed.precision == precision else None

    @property
    def is_kept(self) -> bool:
        return self._passed is not None

    def run_tests(self, log: Sequence[Decision]) -> None:
        """A test that failed gets no second try. One that passed must pass on changed labels."""
        for test, rows in reversed(due_tests(log, self.precision)):
            if test.random_rows in self._failed:
                continue
            digest = sha256(ascii([(one.key, one.labels) for one in rows]).encode()).hexdigest()
            if (self._passed and self._passed.digest == digest) or self._run(test, rows, digest):
                return
            self._failed = [*self._failed, test.random_rows]
            self._store.put(f"failed tests at {self.precision}", self._failed)
        self._passed = None

    def save_without_promise(self, model: Model) -> None:
        """Its own calibration would be one more test, at a count that the person chose."""
        calibration = model.trained.calibration
        none = taken(calibration.outcomes, np.arange(0))
        self._save(model.with_calibration(calibration._replace(outcomes=none, rows=0)), None)

    def describe(self, session: Session) -> tuple[str, str]:
        """What the saved model promises, and what would change that."""
        wanted, passed, failed = f"{self.precision * 100:g}%", self._passed, self._failed
        drawn = [one for one in session.decided.values() if one.picked == RANDOM]
        have = sum(one.calibrates for one in drawn)
        done = max([*failed, passed.random_rows if passed else 0])
        due = next(test for test in schedule(self.precision) if test.random_rows > done).random_rows
        outlook = f"The next test is at {due:,} random rows; you have {have:,}."
        if have >= due:
            outlook = f"Testing it on your {have:,} random rows…"
        elif due > len(session.texts) + have:
            outlook = f"The next test needs {due:,} random rows, which is more than the data has."
        if skipped := len(drawn) - have:
            outlook += (
                f" It does not cover texts like the {skipped:,} random ones that you skipped."
            )
        if passed:
            learnt = f"It learnt your first {passed.labels:,} labels"
            return passed.promise, f"{learnt}, and is replaced when a later test passes. {outlook}"
        cause = f"The test at {done:,} random rows did not pass."
        if not failed:
            cause = f"It takes at least {fewest_rows(self.precision):,} random rows."
        return f"No promise of {wanted} precision yet.", f"{cause} {outlook}"

    def _run(self, test: PromiseTest, rows: Sequence[Decision], digest: str) -> bool:
        if (model := self._train(rows)) is None:
            return False
        model = model.with_calibration(model.trained.calibration._replace(risk=test.risk))
        promise = model.promise(self.precision)
        if np.isinf(promise.thresholds[0]):  # To answer only "no tag" is not yet a promise.
            return False
        words = (
            f"The saved model promises {self.precision * 100:g}% precision, and answers about "
            f"{promise.coverage:.0%} of {'labels' if model.trained.multilabel else 'rows'}."
        )
        words += ' It cannot answer "no tag" yet.' * bool(promise.shortfall)
        self._save(model, Passed(self.precision, test.random_rows, len(rows), digest, words))
        return True

    def _save(self, model: Model, passed: Passed | None) -> None:
        """In this order, a kill never leaves the store with the promise of another model."""
        self._store.put("passed test", None)
        self._outputs.write_model(model)
        self._store.put("passed test", passed)
        self._passed = passed


def schedule(precision: float) -> Iterator[PromiseTest]:
    """
    >>> from itertools import islice
    >>> [test.random_rows for test in islice(schedule(0.95), 6)]
    [100, 150, 225, 337, 506, 759]
    """
    for number in count():
        rows = round(_FIRST_ROWS / (1 - precision) * _GROWTH**number)
        yield PromiseTest(rows, RISK * _RISK_SHARE * (1 - _RISK_SHARE) ** number)


def due_tests(
    log: Sequence[Decision], precision: float
) -> list[tuple[PromiseTest, list[Decision]]]:
    """Each test whose count was reached, with the texts that had been labelled by then.

    They have their present labels, so that no promise rests on a label that was taken back.
    """
    latest = {one.key: one for one in log}
    tests, due = schedule(precision), []
    test, so_far, random_rows = next(tests), dict[str, Decision](), 0
    for one in log:
        random_rows += one.calibrates - (one.key in so_far and so_far[one.key].calibrates)
        so_far[one.key] = one
        if random_rows == test.random_rows:
            due.append((test, _as_labelled_now(so_far, latest)))
            test = next(tests)
    return due


def _as_labelled_now(then: Mapping[str, Decision], now: Mapping[str, Decision]) -> list[Decision]:
    kept = [key for key in then if then[key].labels is not None and now[key].labels is not None]
    return [then[key]._replace(labels=now[key].labels) for key in kept]
