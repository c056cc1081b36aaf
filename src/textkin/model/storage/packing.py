"""Packs arrays into fewer bytes without loss, by steps that NumPy undoes quickly.

A packed array is a section of parts, as docs/storage.md describes. A step is taken where it pays.
"""

from typing import Any

import numpy as np

from textkin.archive import Archive

Arrays = dict[str, np.ndarray]

_FEWEST = 2048  # Items that are worth packing.
_WORTHWHILE = 0.8  # A step must leave less than this share of the bytes.
_WORTH_A_MASK = 0.65  # Less, since a mask is the slowest step to undo.
_ESCAPE = 255  # Stands for the next of the `large` numbers.
_TYPES = ("bool", "float32", "int8", "int32", "int64", "uint8", "uint16", "uint32")
_PARTS = ("dictionary", "large", "unusual", "numbers")
_SAMPLE = 4096  # Items looked at to find the usual one.
_BLOCK = 1 << 16  # Items looked up at a time, since NumPy first widens their codes.


def pack(arrays: Arrays) -> tuple[Arrays, dict[str, Any]]:
    """The arrays to store, and a recipe for each one that was packed."""
    stored: Arrays = {}
    recipes = {}
    for name, array in arrays.items():
        parts, recipe = _pack(array)
        if parts and sum(part.nbytes for part in parts.values()) < _WORTHWHILE * array.nbytes:
            stored |= {f"{name}.{part}": values for part, values in parts.items()}
            recipes[name] = recipe
        else:
            stored[name] = array
    return stored, recipes


def unpack(stored: Arrays, recipes: dict[str, Any]) -> Arrays:
    """Raises KeyError, TypeError or ValueError for what `pack` cannot have written."""
    plain, unpacked = dict(stored), {}
    for name, recipe in recipes.items():
        parts = {part: plain.pop(key) for part in _PARTS if (key := f"{name}.{part}") in plain}
        entries = {f"{name}.{key}": value for key, value in dict(recipe).items()}
        section = Archive(stored, entries).section(name)
        for part, values in parts.items():
            section.require(part, values.ndim == 1)
            section.require(part, part == "dictionary" or values.dtype.kind == "u")
        unpacked[name] = _unpack(parts, section)
    return plain | unpacked


def _pack(array: np.ndarray) -> tuple[Arrays, dict[str, Any]]:
    if len(array) < _FEWEST or array.dtype.name not in _TYPES:
        return {}, {}
    parts: Arrays = {}
    recipe: dict[str, Any] = {"type": array.dtype.name, "length": len(array)}
    numbers = array.view(f"u{array.itemsize}")
    if array.dtype.kind == "f":
        if (numbers & 0xFFFF).any():  # They were not rounded.
            return {}, {}
        parts["dictionary"], numbers = _as_codes(numbers)
    numbers = numbers.astype(np.min_scalar_type(numbers.max()), copy=False)
    if numbers.itemsize > 1:
        differences = np.diff(numbers, prepend=numbers.dtype.type(0))  # A fall wraps around.
        rising = np.count_nonzero(differences >= _ESCAPE) < np.count_nonzero(numbers >= _ESCAPE)
        chosen = differences if rising else numbers
        large = chosen[chosen >= _ESCAPE]
        if len(chosen) + large.nbytes < _WORTHWHILE * numbers.nbytes:
            parts["large"], recipe["differences"] = large, bool(rising)
            numbers = np.minimum(chosen, _ESCAPE).astype(np.uint8)
    if numbers.itemsize == 1:
        usual = int(np.bincount(numbers[:: 1 + len(numbers) // _SAMPLE]).argmax())
        unusual = numbers != usual
        rest = numbers[unusual]
        rest = rest[:1] if (rest == rest[:1]).all() else rest
        if len(numbers) / 8 + len(rest) < _WORTH_A_MASK * len(numbers):
            parts["unusual"], recipe["usual"], numbers = np.packbits(unusual), usual, rest
    return parts | {"numbers": numbers}, recipe


def _as_codes(bits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct floats, and each item's place among them. Only their upper halves differ."""
    halves = (bits >> 16).astype(np.uint16)
    used = np.zeros(2**16, np.bool_)
    used[halves] = True
    dictionary = (np.flatnonzero(used).astype(np.uint32) << 16).view(np.float32)
    return dictionary, _look_up((used.cumsum() - 1).astype(np.uint16), halves)


def _unpack(parts: Arrays, recipe: Archive) -> np.ndarray:
    kind, length = recipe.setting("type", str), recipe.setting("length", int)
    recipe.require("type", kind in _TYPES)
    numbers = parts["numbers"]
    if "unusual" in parts:
        usual, mask = recipe.setting("usual", int), parts["unusual"]
        recipe.require("unusual", usual <= 255 and len(mask) == -(-length // 8))
        rest, numbers = numbers, np.full(length, usual, np.uint8)
        numbers[np.unpackbits(mask, count=length).view(np.bool_)] = rest
    recipe.require("numbers", len(numbers) == length)
    if "large" in parts:
        escapes = np.flatnonzero(numbers == _ESCAPE)
        numbers = numbers.astype(parts["large"].dtype)
        numbers[escapes] = parts["large"]
        if recipe.setting("differences", bool):
            np.cumsum(numbers, dtype=numbers.dtype, out=numbers)
    if "dictionary" not in parts:
        return numbers.astype(kind, copy=False)
    recipe.require("numbers", numbers.max(initial=0) < len(parts["dictionary"]))
    return _look_up(parts["dictionary"], numbers)


def _look_up(table: np.ndarray, codes: np.ndarray) -> np.ndarray:
    found = np.empty(len(codes), table.dtype)
    for first in range(0, len(codes), _BLOCK):
        table.take(codes[first : first + _BLOCK], out=found[first : first + _BLOCK], mode="clip")
    return found
