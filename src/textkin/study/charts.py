"""Line charts and box plots, as inline SVG.

Places are percentages of the plot, so a chart fits any width while its text keeps its size.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from markupsafe import Markup

from textkin.study.pages import render

Point = tuple[float, float]

_TICKS = 5


class Axis(NamedTuple):
    """`low` and `high` follow the data unless given. A `log` axis takes only values above zero."""

    name: str
    low: float | None = None
    high: float | None = None
    percent: bool = False
    log: bool = False

    def spanning(self, values: Iterable[float]) -> "Axis":
        """With round ends that enclose `values`, for several charts to share."""
        scale = _Scale(self, list(filter(math.isfinite, values)))
        return self._replace(low=scale.low, high=scale.high)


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
    across = _Scale(x, [point[0] for point in everything])
    up = _Scale(y, [point[1] for point in everything], upward=True)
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
    scale = _Scale(axis, [value for box in boxes.values() for value in box])
    return render("box_plot.html", boxes=boxes, x=scale)


class _Scale:
    """Places an axis's values from 0 to 100, counted from the left or from the top."""

    def __init__(self, axis: Axis, values: Sequence[float], upward: bool = False) -> None:
        self.axis, self._upward = axis, upward
        low = min(values, default=1) if axis.low is None else axis.low
        high = max(values, default=1) if axis.high is None else axis.high
        ticks = (_log_ticks if axis.log else _even_ticks)(low, high)
        self.low = ticks[0] if axis.low is None else low
        self.high = ticks[-1] if axis.high is None or high <= self.low else high
        self.ticks = [tick for tick in ticks if self.low <= tick <= self.high]

    def place(self, value: float) -> float:
        points = self.low, value, self.high
        low, value, high = map(math.log, points) if self.axis.log else points
        return round(100 * (high - value if self._upward else value - low) / (high - low), 2)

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
