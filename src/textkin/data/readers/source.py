"""A file or pipe as blocks of bytes, text or lines, unpacked and decoded as it is read."""

import codecs
import io
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO

from textkin.data import limits
from textkin.data.readers.encodings import checked_encoding, detect_encoding, is_ascii_text
from textkin.errors import InputError

BLOCK_BYTES = 1 << 20
MAX_BLOCK_LINES = 32_768
KERNEL_CHARACTERS = 100_000
"""Less text is parsed in Python sooner than a kernel is loaded."""
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")

_COMPRESSION_MAGIC = {rb"\x1f\x8b\x08": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\x00": "lzma"}


def without_compression_suffix(path: Path) -> Path:
    """The name without a library's suffix."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED_SUFFIXES else path


class Source:
    """One input, which "-" makes standard input."""

    def __init__(self, source: str | Path, encoding: str | None = None) -> None:
        self.path = None if str(source) == "-" else Path(source)
        self.name = "standard input" if self.path is None else str(source)
        self.suffix = without_compression_suffix(self.path).suffix.lower() if self.path else ""
        self.rereadable = self.path is not None and self.path.is_file()
        self.compressed = False
        self.encoding = encoding and checked_encoding(encoding)
        self.notes: list[str] = []
        self._has_bom = False
        self._pipe = self._read()
        self._pipe_head: list[bytes] = []
        self._pipe_spent = False

    @property
    def is_plain_utf8(self) -> bool:
        """Whether what has been read so far is UTF-8 with no byte order mark."""
        return self.encoding in (None, "ascii", "utf-8") and not self._has_bom

    def blocks(self) -> Iterator[bytes]:
        """The bytes from the start. A pipe keeps its first blocks, so that they can be sampled."""
        if self.rereadable:
            yield from self._read()
            return
        if self._pipe_spent:
            raise InputError(f"{self.name} can be read only once. Save it to a file first.")
        yield from self._pipe_head
        for block in self._pipe:
            if len(self._pipe_head) * BLOCK_BYTES < 2 * limits.MAX_DOCUMENT_CHARACTERS:
                self._pipe_head.append(block)
            else:
                self._pipe_spent = True
            yield block

    def whole(self) -> bytes:
        held = io.BytesIO()
        for block in self.blocks():
            held.write(block)
            if held.tell() > limits.MAX_UNPACKED_BYTES:
                raise InputError(
                    f"{self.name} is over {limits.MAX_UNPACKED_BYTES:,} bytes, the limit for a "
                    "piped or compressed file of its kind. Save it as a plain file first."
                )
        return held.getvalue()

    def _read(self) -> Iterator[bytes]:
        faults: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error)
        try:
            with ExitStack() as stack:
                raw: Any = stack.enter_context(self.path.open("rb")) if self.path else None
                file = counted = _CountingReader(raw or sys.stdin.buffer)
                for magic, library in _COMPRESSION_MAGIC.items():
                    if re.match(magic, counted.head):
                        module, self.compressed = import_module(library), True
                        faults += (getattr(module, "LZMAError", OSError),)
                        file = stack.enter_context(module.open(counted))
                unpacked = 0
                while block := file.read(BLOCK_BYTES):
                    unpacked += len(block)
                    limits.check_unpacking(unpacked, counted.count, self.name)
                    yield block
        except FileNotFoundError:
            raise InputError(f"{self.name} does not exist. Check the path.") from None
        except faults as error:
            cause = getattr(error, "strerror", None) or f"it is damaged or cut short ({error})"
            raise InputError(f"Cannot read {self.name}: {cause}.") from error

    def text(self) -> Iterator[str]:
        """Decoded blocks. The encoding is detected at the first block that is not plain ASCII."""
        blocks, line = self.blocks(), 1
        for block in blocks if self.encoding is None else ():
            if is_ascii_text(block):
                line += block.count(b"\n")
                yield block.decode("ascii")
                continue
            ahead = [block, *islice(blocks, 1)]
            self.encoding = detect_encoding(b"".join(ahead), self.name, line)
            if not self.encoding.startswith("utf"):
                self.notes.append(f"Read {self.name} as {self.encoding}; --encoding overrides it.")
            blocks = chain(ahead, blocks)
            break
        decoder = codecs.getincrementaldecoder(self.encoding or "ascii")()
        try:
            for block in chain(blocks, [b""]):
                text = decoder.decode(block, final=not block)
                self._has_bom |= line == 1 and text.startswith("\ufeff")
                yield text.removeprefix("\ufeff") if line == 1 else text
                line += text.count("\n")
        except UnicodeError as error:
            line += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
            raise InputError(
                f"{self.name} is not valid {self.encoding} near line {line:,}. "
                "Name its encoding with --encoding, or save it again as UTF-8."
            ) from None

    def document(self) -> str:
        """All the text, within the limit for one document."""
        pieces, size = [], 0
        for text in self.text():
            pieces.append(text)
            size += len(text)
            limits.check_document(size, self.name)
        return "".join(pieces)

    def lines(self) -> Iterator[list[str]]:
        """Blocks of whole lines, with their ends: LF, CRLF or CR and nothing else."""
        return chain.from_iterable(map(line_blocks, self.passages()))

    def passages(self) -> Iterator[str]:
        """`text`, cut only at the ends of lines."""
        unfinished: list[str] = []
        for text in self.text():
            # A final CR may be half of a CRLF.
            end = text.rfind("\n") + 1
            if end := max(end, text.rfind("\r", end, -1) + 1):
                yield "".join([*unfinished, text[:end]])
                unfinished = []
            unfinished.append(text[end:])
            limits.check_document(sum(map(len, unfinished)), self.name)
        if last := "".join(unfinished):
            yield last


def line_blocks(text: str) -> Iterator[list[str]]:
    lines = split_lines(text)
    return (lines[at : at + MAX_BLOCK_LINES] for at in range(0, len(lines), MAX_BLOCK_LINES))


def split_lines(text: str) -> list[str]:
    if any(mark in text for mark in "\v\f\x1c\x1d\x1e\x85\u2028\u2029"):
        return io.StringIO(text, newline="").readlines()  # Slower, but it ignores these marks.
    return text.splitlines(keepends=True)


class _CountingReader:
    """A stream whose first bytes can be seen without seeking, and which counts what is read."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.head = file.read(16)
        self.count = 0

    def read(self, size: int) -> bytes:
        data = self.head[self.count : self.count + size]
        data += self._file.read(size - len(data))
        self.count += len(data)
        return data

    def seekable(self) -> bool:
        return False
