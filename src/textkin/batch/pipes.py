"""Reads standard input as it comes, so that lines written slowly are answered promptly."""

import os
import re
import select
import stat
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from textkin.data.batches import ReadOptions, Table
from textkin.data.readers.delimited import read_delimited
from textkin.data.readers.json_records import is_json_line, read_json_lines
from textkin.data.readers.lines import looks_like_fasttext, read_lines
from textkin.data.readers.source import BLOCK_BYTES, Source
from textkin.data.readers.tables import open_table

_PATIENCE_MILLISECONDS = 300
_FULL_PIPE_BYTES = 4_096 if sys.platform == "win32" else 16_384
_NOT_TEXT = re.compile("[\x00-\x08\x0e-\x1a\ufffd]")
_JSON_START = re.compile(r'\s*(\{|\[\s*([{\["]|$))')
_HEADER_LIKE = re.compile(r'\t|"[,;|]|^\S*[,;|]\S')


class _LivePipe(Source):
    """Ends at `head` while its form is being found, and consumes nothing until it is `flowing`."""

    def __init__(self, head: bytes, encoding: str | None) -> None:
        super().__init__("-", encoding or "utf-8")
        self.head, self.flowing = head, False

    def blocks(self) -> Iterator[bytes]:
        if not self.flowing:
            return iter([self.head])
        return iter(lambda: sys.stdin.buffer.read1(BLOCK_BYTES), b"")  # type: ignore[union-attr]


def open_input(source: str, options: ReadOptions, expected: Sequence[str]) -> Table:
    """Like `open_table`, which waits for a whole block of a pipe before it gives a row."""
    is_live = source == "-" and _trickles(patient=options.format not in ("lines", "jsonl"))
    live = _open_live(options, expected) if is_live else None
    return live or open_table(source, options, expected=expected)


def _trickles(patient: bool) -> bool:
    """Whether standard input is, a moment after its first bytes, neither closed nor full."""
    if sys.stdin is None or not _is_stream():
        return False
    if not patient or sys.stdin.isatty():
        return True
    for _ in range(_PATIENCE_MILLISECONDS // 10):
        if _is_closed_or_full():
            return False
        time.sleep(0.01)
    return True


if sys.platform == "win32":
    import _winapi
    import msvcrt

    def _is_stream() -> bool:
        with suppress(OSError):  # Windows calls a pipe seekable.
            return sys.stdin.isatty() or stat.S_ISFIFO(os.fstat(sys.stdin.fileno()).st_mode)
        return False

    def _is_closed_or_full() -> bool:
        """Waits for the first bytes. Windows tells that a pipe is closed only once it is empty."""
        head = sys.stdin.buffer.peek()  # type: ignore[union-attr]
        try:
            waiting = _winapi.PeekNamedPipe(msvcrt.get_osfhandle(sys.stdin.fileno()))[-2]
        except OSError:
            return True
        return len(head) + waiting >= _FULL_PIPE_BYTES

else:
    import fcntl
    import termios

    def _is_stream() -> bool:
        return not sys.stdin.seekable()

    def _is_closed_or_full() -> bool:
        """Waits for the first bytes."""
        select.select([sys.stdin], [], [])
        closing = select.poll()
        closing.register(sys.stdin, select.POLLHUP)
        waiting = int.from_bytes(fcntl.ioctl(sys.stdin, termios.FIONREAD, bytes(4)), sys.byteorder)
        return waiting >= _FULL_PIPE_BYTES or bool(closing.poll(0))


def _open_live(options: ReadOptions, expected: Sequence[str]) -> Table | None:
    """None unless the lines that have come so far settle how to read the rest."""
    head: bytes = sys.stdin.buffer.peek()  # type: ignore[union-attr]
    pipe = _LivePipe(head[: head.rfind(b"\n") + 1], options.encoding)
    text = pipe.head.decode(pipe.encoding or "utf-8", "replace").removeprefix("\ufeff")
    if not text.strip() or _NOT_TEXT.search(text):
        return None
    table = _table_of(pipe, text.strip("\r\n").splitlines(), options, expected)
    if table is not None:
        table.sample  # noqa: B018 (it is taken from the head, and cached)
        table.rereadable, pipe.flowing = False, True
    return table


def _table_of(
    pipe: Source, lines: list[str], options: ReadOptions, expected: Sequence[str]
) -> Table | None:
    format = options.format or ("jsonl" if is_json_line(lines[0]) else None)
    if format in ("jsonl", "lines"):
        return (read_json_lines if format == "jsonl" else read_lines)(pipe, options)
    if format not in (None, "csv", "tsv") or _JSON_START.match(lines[0]):
        return None
    if looks_like_fasttext(lines):
        return None
    table = read_delimited(pipe, replace(options, expected_columns=tuple(expected)))
    if table.format != "lines":
        return table if table.has_header or options.header is False else None
    return None if _HEADER_LIKE.search(lines[0]) else table
