"""What Prometheus is told. Nothing here holds a text."""

import collections
from collections.abc import Sequence

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    generate_latest,
)

from textkin.calibration.drift import Drift
from textkin.classifiers.label_modes import Label
from textkin.model.predictions import REASONS, Predictions

WINDOW_ROWS = 1_000
_CLASSES_FROM_ZERO = 1_000  # Any rarer class gets its series with its first answer.
_NO_TAG = "[]"
_PATHS = ("/", "/health", "/predict", "/explain", "/model", "/metrics", "/openapi.json")
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    """Call `set_model` and `count_reload` from any thread, and the rest from the event loop."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(f"textkin_{name}", meaning, labels, registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"textkin_{name}", meaning, registry=registry)

        self._seconds = Histogram(
            "textkin_request_seconds",
            "Requests, and how long they took.",
            ["path", "status"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._model = Info("textkin_model", "The model that is served.", registry=registry)
        self._texts = counter("texts", "Texts sent to /predict.")
        self._answers = counter("answers", "Texts answered with each class.", "class")
        self._abstentions = counter("abstentions", "Texts left unanswered.", "reason")
        self._windows = counter("drift_windows", "Windows of texts tested.", "drift")
        self._reloads = counter("reloads", "Attempts to load the model again.", "outcome")
        self._reload_failed = gauge("reload_failed", "1 if the last reload failed.")
        self._abstention_rate = gauge("abstention_rate", "The share of recent texts unanswered.")
        self._drift_rate = gauge("drift_rate", "The share of this model's windows that drifted.")
        self._drift = gauge("drift", "1 if recent texts are unlike the calibration rows.")
        # A series that starts at its first event would hide that event.
        for metric, values in [
            (self._abstentions, REASONS),
            (self._windows, ("true", "false")),
            (self._reloads, ("ok", "failed")),
        ]:
            for value in values:
                metric.labels(value)
        self._timers: dict[tuple[str, int], Histogram] = {}
        self._recent = _RecentTraffic(None)

    def set_model(self, checksum: str | None, classes: Sequence[Label]) -> None:
        self._model.info({"model": checksum or ""})
        for label in classes[:_CLASSES_FROM_ZERO]:
            self._answers.labels(label)
        if checksum != self._recent.checksum:
            self._recent = _RecentTraffic(checksum)

    def count_reload(self, failed: bool) -> None:
        self._reload_failed.set(failed)
        self._reloads.labels("failed" if failed else "ok").inc()

    def count_request(self, path: str, status: int, seconds: float) -> None:
        path = path if path in _PATHS else "other"
        if (path, status) not in self._timers:
            self._timers[path, status] = self._seconds.labels(path, status)
        self._timers[path, status].observe(seconds)

    def count_texts(self, checksum: str | None, result: Predictions) -> None:
        rows, recent = len(result.reason), self._recent
        self._texts.inc(rows)
        for label, count in _count_answers(result.prediction).items():
            self._answers.labels(label).inc(count)
        if abstained := rows - result.reason.count(None):
            for reason, count in collections.Counter(filter(None, result.reason)).items():
                self._abstentions.labels(reason).inc(count)
        if checksum == recent.checksum:  # Otherwise the request outlasted its model.
            drifted = recent.add(rows, abstained, result.drift_evidence)
            if drifted is not None:
                self._windows.labels(str(drifted).lower()).inc()

    def render(self) -> bytes:
        recent = self._recent
        current, previous = recent.current, recent.previous
        rows = current.rows + previous.rows
        evidence = (
            current.evidence.plus(previous.evidence) if current.evidence else previous.evidence
        )
        self._abstention_rate.set((current.abstained + previous.abstained) / max(rows, 1))
        self._drift.set(bool(evidence and evidence.noticed))
        self._drift_rate.set(recent.outcomes[True] / max(recent.outcomes.total(), 1))
        return generate_latest(self._registry)


def _count_answers(predictions: Sequence[Label | None]) -> dict[Label, int]:
    """
    >>> _count_answers([["a", "b"], ["a"], [], None])
    {'a': 2, 'b': 1, '[]': 1}
    """
    counts: dict[Label, int] = {}
    for answer in predictions:
        if answer is not None:
            for label in (answer or [_NO_TAG]) if isinstance(answer, list) else [answer]:
                counts[label] = counts.get(label, 0) + 1
    return counts


class _Window:
    rows = abstained = 0
    evidence: Drift | None = None


class _RecentTraffic:
    """One model's last two windows: drift is measured against that model's calibration rows."""

    def __init__(self, checksum: str | None) -> None:
        self.checksum = checksum
        self.current, self.previous = _Window(), _Window()
        self.outcomes: collections.Counter[bool] = collections.Counter()

    def add(self, rows: int, abstained: int, evidence: Drift) -> bool | None:
        """If these rows close the window, whether it showed drift."""
        window = self.current
        window.rows += rows
        window.abstained += abstained
        window.evidence = evidence.plus(window.evidence)
        if window.rows < WINDOW_ROWS:
            return None
        self.outcomes[window.evidence.noticed] += 1
        self.current, self.previous = _Window(), window
        return window.evidence.noticed
