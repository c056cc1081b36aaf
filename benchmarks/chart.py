"""Draws the README's chart: `python -m benchmarks.chart peers.json > docs/peers.svg`."""

import json
import math
import sys
from html import escape
from pathlib import Path
from typing import Any

COLOURS = {"textkin": "#0b7a5b", "strong": "#c2571a", "fastText": "#5b5bd6"}
NAMES = {"strong": "scikit-learn, strong"}
LEFT, WIDTH, GAP, TOP, STEP = 110, 190, 30, 62, 19
# Each panel's heading, its column of the results, and its ticks, on a logarithmic scale.
PANELS = [
    ("Test errors, %", "Errors %", (1, 3, 10, 30)),
    ("Training, seconds", "Train s", (0.1, 1, 10, 100)),
    ("Prediction, seconds", "Predict s", (0.01, 0.1, 1, 10)),
]


def draw(results: dict[str, Any]) -> str:
    rows = [
        row | {"Errors %": max(100 - row["Accuracy %"], 0.5)}
        for row in results["tables"]["Each system on each corpus"]
        if row["System"] in COLOURS
    ]
    corpora = list(dict.fromkeys(row["Corpus"] for row in rows))
    heights = {corpus: TOP + STEP * number for number, corpus in enumerate(corpora)}
    parts = [_text(LEFT - 12, y + 4, corpus, "end") for corpus, y in heights.items()]
    x = 14
    for system, colour in COLOURS.items():
        name = NAMES.get(system, system)
        parts += [_dot(x, 14, colour), _text(x + 10, 18, name, "start")]
        x += 34 + 6 * len(name)
    for number, panel in enumerate(PANELS):
        parts += _panel(rows, heights, LEFT + number * (WIDTH + GAP), *panel)
    size = f'width="{LEFT + 3 * (WIDTH + GAP)}" height="{TOP + STEP * len(corpora) + 20}"'
    style = 'font-family="sans-serif" font-size="12" fill="#222"'
    body = "\n".join([f'<rect {size} fill="#fff"/>', *parts])
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>\n{body}\n</svg>'


def _panel(
    rows: list[Any],
    heights: dict[str, int],
    left: int,
    heading: str,
    column: str,
    ticks: tuple[float, ...],
) -> list[str]:
    values = [*ticks, *(row[column] for row in rows)]
    bottom = max(heights.values()) + 10

    def place(value: float) -> float:
        return left + WIDTH * math.log(value / min(values)) / math.log(max(values) / min(values))

    parts = [_text(left + WIDTH / 2, TOP - 20, heading, "middle")]
    parts += [f'<path d="M{left} {y}h{WIDTH}" stroke="#eee"/>' for y in heights.values()]
    for tick in ticks:
        parts.append(f'<path d="M{place(tick):.1f} {TOP - 10}V{bottom}" stroke="#ccc"/>')
        parts.append(_text(place(tick), bottom + 15, f"{tick:g}", "middle"))
    dots = (_dot(place(r[column]), heights[r["Corpus"]], COLOURS[r["System"]]) for r in rows[::-1])
    return [*parts, *dots]


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(text)}</text>'


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y}" r="4" fill="{colour}"/>'


if __name__ == "__main__":
    print(draw(json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))))
