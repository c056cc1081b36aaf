"""What Prometheus is told. Nothing here holds a text or a label."""

import collections

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from textkin.calibration.drift import Drift
from textkin.model.predictions import REASONS

WINDOW_ROWS = 1_000
_PATHS = ("/", "/health", "/predict", "/explain", "/model", "/metrics", "/openapi.json")
_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10)


class Metrics:
    """Call it from the event loop alone."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._seconds = Histogram(
            "textkin_request_seconds",
            "Requests, and how long they took.",
            ["path", "status"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._texts = Counter("textkin_texts", "Texts sent to /predict.", registry=registry)
        self._abstentions = Counter(
            "textkin_abstentions", "Texts left unanswered.", ["reason"], registry=registry
        )
        self._windows = Counter(
            "textkin_drift_windows", "Windows of texts tested.", ["drift"], registry=registry
        )
        self._abstention_rate = Gauge(
            "textkin_abstention_rate", "The share of recent texts unanswered.", registry=registry
        )
        self._drift_rate = Gauge(
            "textkin_drift_rate", "The share of windows that drifted.", registry=registry
        )
        self._drift = Gauge(
            "textkin_drift", "1 if recent texts are unlike the calibration rows.", registry=registry
        )
        for reason in REASONS:  # A series that starts at its first event would hide that event.
            self._abstentions.labels(reason)
        for outcome in ("true", "false"):
            self._windows.labels(outcome)
        self._timers: dict[tuple[str, int], Histogram] = {}
        self._outcomes: collections.Counter[bool] = collections.Counter()
        self._current, self._previous = _Window(), _Window()

    def count_request(self, path: str, status: int, seconds: float) -> None:
        path = path if path in _PATHS else "other"
        if (path, status) not in self._timers:
            self._timers[path, status] = self._seconds.labels(path, status)
        self._timers[path, status].observe(seconds)

    def count_texts(self, reasons: list[str | None], evidence: Drift) -> None:
        self._texts.inc(len(reasons))
        if abstained := len(reasons) - reasons.count(None):
            for reason, count in collections.Counter(filter(None, reasons)).items():
                self._abstentions.labels(reason).inc(count)
        window = self._current
        window.rows += len(reasons)
        window.abstained += abstained
        window.evidence = evidence.plus(window.evidence)
        if window.rows >= WINDOW_ROWS:
            self._outcomes[window.evidence.noticed] += 1
            self._windows.labels(str(window.evidence.noticed).lower()).inc()
            self._current, self._previous = _Window(), window

    def render(self) -> bytes:
        current, previous = self._current, self._previous
        rows = current.rows + previous.rows
        evidence = (
            current.evidence.plus(previous.evidence) if current.evidence else previous.evidence
        )
        self._abstention_rate.set((current.abstained + previous.abstained) / max(rows, 1))
        self._drift.set(bool(evidence and evidence.noticed))
        self._drift_rate.set(self._outcomes[True] / max(self._outcomes.total(), 1))
        return generate_latest(self._registry)


class _Window:
    rows = abstained = 0
    evidence: Drift | None = None
