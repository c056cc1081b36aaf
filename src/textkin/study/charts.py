"""Line charts and box plots, as inline SVG."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textkin.study.pages import render

Point = tuple[float, float]

_TICKS = 5
_LEFT, _RIGHT, _TOP, _BOTTOM = 62, 450, 12, 262  # Of a line chart's plot, in a 480 by 310 box.
_BOX_WIDTH, _BOX_ROW = 720, 26
_LONGEST_NAME, _LETTER = 40, 7


class Axis(NamedTuple):
    """`low` and `high` follow the data unless given. A `log` axis takes only values above zero."""

    name: str
    low: float | None = None
    high: float | None = None
    percent: bool = False
    log: bool = False


def line_chart(
    series: Mapping[str, Iterable[Point]], x: Axis, y: Axis, guides: Iterable[Sequence[Point]] = ()
) -> Markup:
    """A line for each series, with a legend if there are several. `guides` are dashed lines.

    >>> "<polyline" in line_chart({"svm": [(10, 0.7), (100, 0.8)]}, Axis("Terms"), Axis("F1"))
    True
    """
    lines = {name: _finite(points) for name, points in series.items()}
    dashed = [_finite(points) for points in guides]
    everything = [point for points in (*lines.values(), *dashed) for point in points]
    across = _Scale(x, [point[0] for point in everything], _LEFT, _RIGHT)
    up = _Scale(y, [point[1] for point in everything], _BOTTOM, _TOP)
    return render("line_chart.html", lines=lines, guides=dashed, x=across, y=up)


def box_plot(groups: Mapping[str, Iterable[float]], axis: Axis) -> Markup:
    """A row for each group: its quartiles, with whiskers to its least and greatest values.

    >>> "<rect" in box_plot({"svm": [0.7, 0.8, 0.9]}, Axis("F1"))
    True
    """
    boxes = {
        name: np.quantile(finite, [0, 0.25, 0.5, 0.75, 1]).tolist()
        for name, values in groups.items()
        if (finite := list(filter(math.isfinite, values)))
    }
    left = 24 + _LETTER * min(max(map(len, boxes), default=0), _LONGEST_NAME)
    scale = _Scale(axis, [value for box in boxes.values() for value in box], left, _BOX_WIDTH - 20)
    sizes = {"width": _BOX_WIDTH, "step": _BOX_ROW, "longest": _LONGEST_NAME}
    return render("box_plot.html", boxes=boxes, x=scale, **sizes)


class _Scale:
    """Places an axis's values between two pixels."""

    def __init__(self, axis: Axis, values: Sequence[float], start: float, end: float) -> None:
        self.axis, self.start, self.end = axis, start, end
        low = min(values, default=1) if axis.low is None else axis.low
        high = max(values, default=1) if axis.high is None else axis.high
        ticks = (_log_ticks if axis.log else _even_ticks)(low, high)
        self._low = ticks[0] if axis.low is None else low
        self._high = ticks[-1] if axis.high is None or high <= self._low else high
        self.ticks = [tick for tick in ticks if self._low <= tick <= self._high]

    def place(self, value: float) -> float:
        points = self._low, value, self._high
        low, value, high = map(math.log, points) if self.axis.log else points
        return round(self.start + (value - low) / (high - low) * (self.end - self.start), 1)

    def spell(self, value: float) -> str:
        if self.axis.percent:
            return f"{value * 100:.4g}%"
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def _even_ticks(low: float, high: float) -> list[float]:
    """Round values that enclose the range."""
    if high - low < 1e-6:
        low -= 0.01 * max(abs(low), 1)
    rough = (high - low) / _TICKS
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough * 0.8)
    numbers = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return [round(number * step, 12) for number in numbers]


def _log_ticks(low: float, high: float) -> list[float]:
    if low == high:
        low, high = low / 2, high * 2
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    steps = (1, 2, 5) if high / low <= 100 else (1,)
    ticks = [10.0**power * times for power in powers for times in steps]
    first = max(tick for tick in ticks if tick <= low)
    last = min(tick for tick in ticks if tick >= high)
    return [tick for tick in ticks if first <= tick <= last]


def _finite(points: Iterable[Point]) -> list[Point]:
    return [point for point in points if all(map(math.isfinite, point))]
