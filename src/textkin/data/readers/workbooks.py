"""Reads one sheet of an Excel or OpenDocument workbook."""

import io
import pickle
import subprocess
import sys
import threading
import time
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from textkin.data import limits, names
from textkin.data.batches import SAMPLE_ROWS, Batch, CsvStyle, ReadOptions, Table
from textkin.data.cells import texts_in
from textkin.data.display import excerpt, listed, shell_quoted
from textkin.data.profile import Profile
from textkin.data.readers import workbook_worker
from textkin.data.readers.cell_formats import SheetBatch, SheetFormats
from textkin.data.readers.header import find_layout
from textkin.data.readers.source import Source
from textkin.errors import InputError

Grid = list[list[Any]]

_BATCH_ROWS = 5_000
_WORKER_LIMITS_ITSELF = sys.platform == "linux"  # Windows lacks RLIMIT_AS, and macOS refuses it.


def read_workbook(source: Source, options: ReadOptions) -> Table:
    content, expected = source.whole(), options.expected_names
    _check_unpacked_size(content, source.name)
    sheets = _sheets(content, options.sheet, source.name)
    loaded = {name: sheet for name, sheet in sheets.items() if sheet is not None}
    if not loaded:
        raise InputError(
            f"{source.name} has no sheet {options.sheet or 'that is visible'!r} "
            f"(found: {listed(list(sheets))}). Give --sheet one of these."
        )
    sheet = _likeliest_sheet(
        {name: each[0] for name, each in loaded.items()}, expected, source.name
    )
    grid, top, left = loaded[sheet]
    layout = find_layout(_as_text(grid[:SAMPLE_ROWS]), source.name, options.header, expected)
    rows = list(range(layout.first_row, len(grid)))
    if len(layout.columns) > 1:
        rows = [row for row in rows if any(cell != "" for cell in grid[row])]

    has_formats = b"xl/workbook.xml" in content  # Not ODS, xls or xlsb.

    def read() -> Iterator[Batch]:
        formats = SheetFormats(content, source.name, sheet, range(left, left + len(layout.columns)))
        for start in range(0, len(rows), _BATCH_ROWS):
            some = rows[start : start + _BATCH_ROWS]
            columns = map(_typed, zip(*(grid[row] for row in some), strict=True))
            cells = dict(zip(layout.columns, columns, strict=True))
            yield (
                SheetBatch(cells, formats.of_rows([top + row for row in some]))
                if has_formats
                else Batch(cells)
            )

    format = "ods" if b"opendocument" in content[:200] else "xlsx"
    table = Table(source.name, format, layout.columns, read, layout.notes, layout.has_header)
    table.row_count, table.repeats, table.csv_style = len(rows), layout.repeats, CsvStyle(bom=True)
    if options.sheet is None and len(sheets) > 1:
        table.note(f"Read the sheet '{excerpt(sheet)}' of {source.name}; --sheet chooses another.")
    return table


def _typed(cells: Sequence[Any]) -> list[Any]:
    """A workbook stores every number as a float, and shows the whole ones without a point."""
    return [
        int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 1e21 else cell
        for cell in cells
    ]


def _as_text(grid: Grid) -> list[list[str]]:
    return [texts_in(_typed(row)) for row in grid]


def _check_unpacked_size(content: bytes, name: str) -> None:
    # Old .xls files are not archives, and the worker reports damage.
    with suppress(zipfile.BadZipFile, NotImplementedError, UnicodeError):
        parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
        if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
            raise InputError(
                f"{name} unpacks to over {limits.MAX_UNPACKED_BYTES:,} bytes, the limit for a "
                "workbook. Save the sheet as CSV."
            )


def _sheets(
    content: bytes, wanted: str | None, name: str
) -> dict[str, workbook_worker.Sheet | None]:
    request = pickle.dumps((content, wanted, limits.MAX_WORKBOOK_MEMORY, sys.path))
    worker = _run_worker(request)
    if worker.returncode == workbook_worker.LOCKED:
        raise InputError(f"{name} has a password. Save a copy without one.")
    if worker.returncode == workbook_worker.DAMAGED:
        raise InputError(
            f"{name} is damaged or is not a workbook. If it is a zip archive, unpack it first."
        )
    if worker.returncode:
        raise InputError(
            f"{name} is damaged, or needs over {limits.MAX_WORKBOOK_MEMORY:,} bytes of memory, "
            "the limit. Clear stray cells far from the table, or save the sheet as CSV."
        )
    sheets: dict[str, workbook_worker.Sheet | None] = pickle.loads(worker.stdout)
    return sheets


def _run_worker(request: bytes) -> subprocess.CompletedProcess[bytes]:
    command, pipe = [sys.executable, "-I", "-S", workbook_worker.__file__], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as worker:
        try:
            if not _WORKER_LIMITS_ITSELF:
                threading.Thread(target=_kill_past_memory_limit, args=[worker], daemon=True).start()
            output, _ = worker.communicate(request)
        finally:
            worker.kill()
    return subprocess.CompletedProcess(command, worker.returncode, output)


def _kill_past_memory_limit(worker: subprocess.Popen[bytes]) -> None:
    import psutil

    with suppress(psutil.Error):
        while worker.returncode is None:
            started = psutil.Process(worker.pid)
            # In a virtual environment on Windows, python.exe only launches the real interpreter.
            for process in [started, *started.children()]:
                if process.memory_info().rss > limits.MAX_WORKBOOK_MEMORY:
                    process.kill()
            time.sleep(0.05)


def _likeliest_sheet(sheets: dict[str, Grid], expected: Sequence[str], name: str) -> str:
    """The one sheet that is most like a table of texts; covers and notes rank below it."""
    ranks = {sheet: _rank(grid, expected) for sheet, grid in sheets.items()}
    best = [sheet for sheet, rank in ranks.items() if rank == max(ranks.values())]
    if len(best) > 1 and sheets[best[0]]:
        raise InputError(
            f"{name} has several sheets of data: {listed(best)}. "
            f"Choose with --sheet {shell_quoted(excerpt(best[0]))}, for example."
        )
    return best[0]


def _rank(grid: Grid, expected: Sequence[str]) -> tuple[bool, ...]:
    rows = _as_text(grid[:100])
    columns = find_layout(rows, "A sheet", None, expected).columns
    wanted = set(map(names.key_of, expected))
    named = any(
        names.is_named(column, names.BODY_NAMES | names.TITLE_NAMES)
        or names.key_of(column) in wanted
        for column in columns
    )
    has_text = named or any(Profile.of(cells).is_prose for cells in zip(*rows, strict=True))
    return len(grid) > 1, has_text, named or len(grid) > 10, len(columns) > 1, bool(grid)
