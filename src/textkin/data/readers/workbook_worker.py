"""Unpacks a workbook's cells in a process of its own, under a memory cap.

The library holds each sheet as a full grid and aborts when memory runs out, so a small file with
two distant cells could otherwise end the caller. This script imports nothing from textkin.
"""

import io
import pickle
import sys
from typing import Any

TOO_LARGE, DAMAGED, LOCKED = 1, 3, 4
"""Exit statuses. Any other failure is taken as a lack of memory."""


Sheet = tuple[list[list[Any]], int, int]
"""The used cells, and the row and column, from 0, at which they start."""


def sheets_of(content: bytes, wanted: str | None) -> dict[str, Sheet | None]:
    """Every sheet's name, with the rows of the one that is wanted, or else of each visible one."""
    import python_calamine as calamine

    book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = book.sheet_names
    if wanted is None:
        shown = [s for s in book.sheets_metadata if s.visible == calamine.SheetVisibleEnum.Visible]
        chosen = [sheet.name for sheet in shown if sheet.typ == calamine.SheetTypeEnum.WorkSheet]
    else:
        chosen = [name for name in names if name == wanted]
        chosen += [name for name in names if name.strip().casefold() == wanted.strip().casefold()]
        chosen += [name for position, name in enumerate(names, 1) if str(position) == wanted]
        del chosen[1:]
    return {name: _rows(book, name) if name in chosen else None for name in names}


def _rows(book: Any, name: str) -> Sheet:
    from python_calamine import MergedCellsNotSupported

    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merges = sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merges = book.get_sheet_by_name(name, load_merged_cells=False), []
    rows: list[list[Any]] = sheet.to_python()
    top, left = sheet.start or (0, 0)
    # A cell that is merged down a column speaks for each row that it spans.
    for (first, column), (last, right) in merges:
        if column == right and 0 <= first - top < len(rows) and 0 <= column - left < len(rows[0]):
            for row in rows[first - top + 1 : last - top + 1]:
                row[column - left] = rows[first - top][column - left]
    return rows, top, left


def main() -> int:
    content, wanted, memory, sys.path[:] = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":  # Elsewhere, the caller watches this process instead.
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        if not 0 <= resource.getrlimit(resource.RLIMIT_AS)[0] <= memory:
            resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    from python_calamine import CalamineError, PasswordError

    try:
        pickle.dump(sheets_of(content, wanted), sys.stdout.buffer)
    except PasswordError:
        return LOCKED
    except (CalamineError, OSError, ValueError, OverflowError) as error:
        return TOO_LARGE if "limit" in str(error) else DAMAGED
    return 0


if __name__ == "__main__":
    sys.exit(main())
