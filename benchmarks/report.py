"""Results as Markdown on standard output and as JSON, both written row by row."""

import json
import os
import platform
import statistics
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

from benchmarks.corpora import MEANS_RULE, Corpus

Cell = str | int | float | None

PACKAGES = ("textkin", "numba", "numpy", "scikit-learn", "fasttext-community", "sparse-dot-topn")


class Report:
    """A series of tables. Call `table` to begin one, then `row` for each of its rows."""

    def __init__(self, suite: str, json_path: Path | None) -> None:
        self._json_path = json_path
        self._heading = {"suite": suite, "machine": _machine()}
        self._tables: dict[str, list[Mapping[str, Cell]]] = {}
        self._rows: list[Mapping[str, Cell]] = []
        self._failures: list[str] = []
        self._save()
        print(f"Suite `{suite}` on {self._heading['machine']}.", flush=True)

    def table(self, title: str, method: str = "") -> None:
        self._rows = self._tables[title] = []
        print(f"\n### {title}\n" + (f"\n{method}\n" if method else ""), flush=True)

    def row(self, cells: Mapping[str, Cell]) -> None:
        """Add a row, keyed by column heading. A table's first row sets its columns."""
        if not self._rows:
            print(f"| {' | '.join(cells)} |")
            rules = ("---" if isinstance(cell, str) else "--:" for cell in cells.values())
            print(f"|{'|'.join(rules)}|")
        self._rows.append(cells)
        shown = (_show(cells.get(column)) for column in self._rows[0])
        print(f"| {' | '.join(shown)} |", flush=True)
        self._save()

    def speed_ratios(self, ratios: Mapping[Corpus, Mapping[str, float]]) -> None:
        """A table of the peers' times over textkin's, ending in their geometric means."""
        columns = list(dict.fromkeys(column for row in ratios.values() for column in row))
        if not columns:
            return
        self.table("Times faster", f"The peer's time over textkin's, in this run. {MEANS_RULE}")
        for corpus, row in ratios.items():
            self.row({"Corpus": corpus.name} | {column: row.get(column) for column in columns})
        counted = [row for corpus, row in ratios.items() if corpus.in_means]
        means = {
            column: statistics.geometric_mean(row[column] for row in counted)
            for column in columns
            if counted and all(column in row for row in counted)
        }
        if means:
            self.row({"Corpus": f"Geometric mean of {len(counted)}", **means})

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        """Let a long run outlive one failed step. The failure is reported, and fails the run."""
        try:
            yield
        except Exception as error:
            traceback.print_exc()
            self._failures.append(f"{what}: {error!r}")
            self._save()

    def finish(self) -> int:
        """List the failures, and return the exit status."""
        for failure in self._failures:
            print(f"\n**Failed:** {failure}")
        return 1 if self._failures else 0

    def _save(self) -> None:
        if self._json_path is not None:
            results = {**self._heading, "tables": self._tables, "failures": self._failures}
            self._json_path.write_text(json.dumps(results, indent=1) + "\n", encoding="utf-8")


def _show(cell: Cell) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    return f"{cell:,.0f}" if isinstance(cell, int) or abs(cell) >= 99.95 else f"{cell:#.3g}"


def _machine() -> str:
    installed = {package.name: package.version for package in metadata.distributions()}
    versions = ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed)
    return (
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores; "
        f"Python {platform.python_version()}, {versions}"
    )
