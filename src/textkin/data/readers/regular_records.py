"""Finds the fields of well-formed JSON Lines at the speed of a kernel, and decodes none of them.

A block with any line that is not plainly an object is left to `json_records.py`.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from textkin.data import limits
from textkin.data.batches import Batch
from textkin.data.cells import texts_in
from textkin.data.readers.json_records import JsonBatch, Record, decoder, parse_lines
from textkin.data.readers.source import MAX_BLOCK_LINES
from textkin.kernels.arrays import Bytes, Ints
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.packed import CR, LF, QUOTE, Packed, PackedTexts, byte_set, join_rows

_MAX_KEYS = 200
_MAX_DEPTH = min(60, limits.MAX_NESTING)  # The open brackets are the bits of one integer.
_MAX_DIGITS = 100  # Python refuses numbers far longer than this.
_FAILED = -1

_OPEN_OBJECT, _CLOSE_OBJECT, _OPEN_LIST, _CLOSE_LIST = b"{}[]"
_COMMA, _COLON, _BACKSLASH, _SPACE, _TAB = b",:\\ \t"
_MINUS, _PLUS, _POINT, _ZERO, _NINE, _E, _U = b"-+.09eu"
_ENDS_STRING, _ESCAPES = byte_set('"\\\r\n'), byte_set('"\\/bfnrt')
_HEX_DIGITS = byte_set("0123456789abcdefABCDEF")
_WORDS = np.frombuffer(b"true false null NaN ", np.uint8)


class ScannedBatch(JsonBatch):
    """Decodes only the columns that are asked for, unless it takes whole records to tell them."""

    bodies: Packed
    lines = None

    def __init__(self, bodies: Packed, fields: dict[str, Packed], name: str) -> None:
        """In `fields`, a record that lacks a key has an empty span."""
        self.bodies, self._fields, self._name = bodies, fields, name
        self.size, self.keys, self._all_text = len(bodies.begins), set(fields), False

    @cached_property
    def _parsed(self) -> JsonBatch:
        return parse_lines([f"{{{body}}}" for body in self.bodies.strings()], 1, self._name)

    @property
    def records(self) -> list[Record]:  # type: ignore[override]
        return self._parsed.records

    @cached_property
    def columns(self) -> list[str]:  # type: ignore[override]
        return self._parsed.columns if self._object_keys else list(self._fields)

    def cells(self, column: str) -> list[Any]:
        if self._is_nested(column):
            return self._parsed.cells(column)
        if (values := self._fields.get(column)) is None:
            return [None] * self.size
        return _decoded(values)

    def texts(self, column: str) -> Sequence[str]:
        """A string with no escape is what stands between its quotes."""
        if column not in self._fields or self._is_nested(column):
            return self.strings(column)
        values = data, begins, ends = self._fields[column]
        escapes = np.flatnonzero(data == _BACKSLASH)
        is_plain = escapes.searchsorted(begins) == escapes.searchsorted(ends)
        others = np.flatnonzero(~(is_plain & (ends > begins) & (data[begins] == QUOTE)))
        if 4 * len(others) > self.size:
            return self.strings(column)
        # Half a character becomes "?", as it does when a model folds a string.
        decoded = texts_in(_decoded(values.take(others)))
        whole = [text.encode(errors="replace").decode() for text in decoded]
        return PackedTexts(Packed(data, begins + 1, ends - 1).replaced(others, whole))

    def _is_nested(self, column: str) -> bool:
        return any(column.startswith(f"{key}.") or column == key for key in self._object_keys)

    @cached_property
    def _object_keys(self) -> list[str]:
        return list(filter(self._has_objects, self._fields))

    def _has_objects(self, key: str) -> bool:
        data, begins, ends = self._fields[key]
        return bool(((data[begins] == _OPEN_OBJECT) & (ends > begins)).any())


def _decoded(values: Packed) -> list[Any]:
    missing = np.flatnonzero(values.begins == values.ends)
    items = join_rows([values.replaced(missing, ["null"] * len(missing))], line_end=_COMMA)
    cells: list[Any] = decoder.decode(f"[{str(items[:-1].data, 'utf-8')}]")
    return cells


def scan_regular_records(text: str, name: str) -> list[tuple[Batch, int]]:
    """Batches, each with the number of lines that it took. Empty if a line is irregular."""
    try:
        data = np.frombuffer(text.encode(), np.uint8)
    except UnicodeEncodeError:  # UTF-7 can hold half a surrogate pair.
        return []
    batches: list[tuple[Batch, int]] = []
    while len(data):
        line_ends = np.count_nonzero(data <= CR)
        capacity = min(MAX_BLOCK_LINES, int(line_ends))
        bodies, keys = np.empty((2, capacity), np.int32), np.empty((2, _MAX_KEYS), np.int32)
        values = np.empty((_MAX_KEYS, 2, capacity), np.int32)
        rows, key_count, used, lines = _scan(data, bodies, keys, values)
        if not rows or (used < len(data) and lines < capacity):
            return []
        spellings = Packed(data, *keys[:, :key_count].astype(np.int64)).strings()
        names = [decoder.decode(spelling) for spelling in spellings]
        if len(set(names)) < len(names):  # One key may be spelt in two ways.
            return []
        spans = values[:key_count, :, :rows].astype(np.int64)
        fields = {key: Packed(data, *span) for key, span in zip(names, spans, strict=True)}
        records = Packed(data, *bodies[:, :rows].astype(np.int64))
        batches.append((ScannedBatch(records, fields, name), lines))
        data = data[used:]
    return batches


@kernel
def _scan(data: Bytes, bodies: Ints, keys: Ints, values: Ints) -> tuple[int, int, int, int]:
    """Fill in the spans. Returns the records, their keys, and the bytes and lines they took."""
    rows = key_count = used = lines = 0
    if not len(data) or (data[-1] != LF and data[-1] != CR):  # Every loop stops at a line end.
        return rows, key_count, used, lines
    while used < len(data) and lines < bodies.shape[1]:
        place = _skip_space(data, used)
        known, is_record = key_count, data[place] == _OPEN_OBJECT
        mark, key = _COMMA if is_record else _CLOSE_OBJECT, -1
        if is_record:
            bodies[0, rows] = _skip_space(data, place + 1)
        while mark == _COMMA:
            key_begin = _skip_space(data, place + 1)
            key_end = _skip_string(data, key_begin)
            begin = _skip_colon(data, key_end)
            end = _FAILED if begin == _FAILED else _skip_value(data, begin)
            if end == _FAILED:
                return rows, key_count, used, lines
            key = _find_key(data, key_begin, key_end, keys, known, key + 1)
            if key == _MAX_KEYS:
                return rows, key_count, used, lines
            if key == known:
                keys[0, key], keys[1, key], known = key_begin, key_end, known + 1
                for row in range(values.shape[2]):
                    values[key, 0, row] = values[key, 1, row] = 0
            values[key, 0, rows], values[key, 1, rows], bodies[1, rows] = begin, end, end
            place = _skip_space(data, end)
            mark = data[place]
        if mark != _CLOSE_OBJECT:
            break
        place = _skip_space(data, place + is_record)
        if data[place] != LF and data[place] != CR:
            break
        used = place + 1 + (data[place] == CR and place + 1 < len(data) and data[place + 1] == LF)
        rows, key_count, lines = rows + is_record, known, lines + 1
    return rows, key_count, used, lines


@inlined
def _find_key(data: Bytes, begin: int, end: int, keys: Ints, known: int, likeliest: int) -> int:
    """The number of the key that is spelt like this, or else `known`."""
    for turn in range(known):
        key = likeliest + turn - known * (likeliest + turn >= known)
        shift, place = keys[0, key] - begin, begin
        if keys[1, key] - shift == end:
            while place < end and data[np.uint64(place)] == data[np.uint64(place + shift)]:
                place += 1
            if place == end:
                return key
    return known


@inlined
def _skip_value(data: Bytes, place: int) -> int:
    """Like the other `_skip` functions, it returns the place after, or `_FAILED`."""
    depth = in_object = 0
    while True:
        byte = data[np.uint64(place)]
        wants_item = False
        if byte in (_OPEN_OBJECT, _OPEN_LIST):
            depth, in_object = depth + 1, in_object << 1 | int(byte == _OPEN_OBJECT)
            place = _skip_space(data, place + 1)
            wants_item = data[place] != (_CLOSE_OBJECT if in_object & 1 else _CLOSE_LIST)
        else:
            place = _skip_string(data, place) if byte == QUOTE else _skip_scalar(data, place)
        if place == _FAILED or depth > _MAX_DEPTH:
            return _FAILED
        while not wants_item:
            if not depth:
                return place
            place = _skip_space(data, place)
            if data[place] == _COMMA:
                place, wants_item = _skip_space(data, place + 1), True
            elif data[place] == (_CLOSE_OBJECT if in_object & 1 else _CLOSE_LIST):
                place, depth, in_object = place + 1, depth - 1, in_object >> 1
            else:
                return _FAILED
        if in_object & 1:
            place = _skip_colon(data, _skip_string(data, place))
            if place == _FAILED:
                return _FAILED


@inlined
def _skip_space(data: Bytes, place: int) -> int:
    while data[np.uint64(place)] == _SPACE or data[np.uint64(place)] == _TAB:
        place += 1
    return place


@inlined
def _skip_colon(data: Bytes, place: int) -> int:
    if place == _FAILED:
        return _FAILED
    place = _skip_space(data, place)
    return _skip_space(data, place + 1) if data[np.uint64(place)] == _COLON else _FAILED


@inlined
def _skip_string(data: Bytes, place: int) -> int:
    if data[np.uint64(place)] != QUOTE:
        return _FAILED
    while True:
        place += 1
        while not _ENDS_STRING[data[np.uint64(place)]]:
            place += 1
        if data[np.uint64(place)] != _BACKSLASH:
            return place + 1 if data[np.uint64(place)] == QUOTE else _FAILED
        place += 1
        if data[place] == _U:
            for _ in range(4):
                place += 1
                if not _HEX_DIGITS[data[place]]:
                    return _FAILED
        elif not _ESCAPES[data[place]]:
            return _FAILED


@inlined
def _skip_scalar(data: Bytes, begin: int) -> int:
    first = begin + int(data[np.uint64(begin)] == _MINUS)
    place = _skip_digits(data, first, 1 if data[np.uint64(first)] == _ZERO else _MAX_DIGITS)
    if place == _FAILED:
        return _skip_word(data, begin)
    if data[np.uint64(place)] == _POINT:
        place = _skip_digits(data, place + 1, _MAX_DIGITS)
    if place != _FAILED and data[np.uint64(place)] | 0x20 == _E:
        is_signed = data[place + 1] == _PLUS or data[place + 1] == _MINUS
        place = _skip_digits(data, place + 1 + is_signed, 3)
    return place


@inlined
def _skip_digits(data: Bytes, begin: int, most: int) -> int:
    place = begin
    while _ZERO <= data[np.uint64(place)] <= _NINE:
        place += 1
    return place if 0 < place - begin <= most else _FAILED


@inlined
def _skip_word(data: Bytes, begin: int) -> int:
    place, matches = begin, True
    for letter in _WORDS:
        if letter == _SPACE:
            if matches:
                return place
            place, matches = begin, True
        elif matches:
            place, matches = place + 1, data[place] == letter
    return _FAILED
