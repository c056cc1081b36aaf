"""The `.kin` file: a signature, a format version, a checksum, and then safetensors."""

import hashlib
import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np
import safetensors.numpy

from textkin.archive import Archive, MalformedError
from textkin.errors import InputError, ModelFileError
from textkin.model.storage import format_1
from textkin.model.storage.packing import pack, unpack
from textkin.model.trained import Trained

FORMAT_VERSION = 2

_SIGNATURE = b"\x89TEXTKIN"
# The version is followed by its complement, which tells a newer file from a damaged one.
_HEADER = struct.Struct("<8sHH32s")
_TABLE_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx", ".ods", ".txt", ".gz"}


class Saved(NamedTuple):
    trained: Trained
    examples_checksum: str | None


class Stamp(NamedTuple):
    """What a file's header says of it."""

    format_version: int
    checksum: str  # Its first twelve hex digits, which are enough to name a model.

    @classmethod
    def of(cls, format_version: int, checksum: bytes) -> "Stamp":
        return cls(format_version, checksum[:6].hex())


def write_model(saved: Saved, path: Path) -> Stamp:
    archive = Archive()
    saved.trained.save(archive)
    archive.put(examples_checksum=saved.examples_checksum)
    arrays, recipes = pack(archive.arrays)
    archive.put(packed=recipes)
    settings = json.dumps(archive.settings, separators=(",", ":")).encode()
    body = safetensors.numpy.save(arrays | {"settings": np.frombuffer(settings, np.uint8)})
    checksum = hashlib.sha256(body).digest()
    with path.open("wb") as file:
        file.write(_HEADER.pack(_SIGNATURE, FORMAT_VERSION, FORMAT_VERSION ^ 0xFFFF, checksum))
        file.write(body)
    return Stamp.of(FORMAT_VERSION, checksum)


def read_model(path: Path) -> tuple[Saved, Stamp]:
    with _reading(path):
        archive, stamp = _read_archive(path)
        return Saved(Trained.load(archive), _examples_checksum(archive)), stamp


def refuse_foreign(path: Path) -> None:
    """A model may replace only a model: `-o` names a table in other commands."""
    foreign = path.suffix.lower() in _TABLE_SUFFIXES
    if not foreign and path.suffix != ".kin" and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            foreign = file.read(len(_SIGNATURE)) not in (b"", _SIGNATURE)
    if foreign:
        raise InputError(f"{path} is not the name of a model. Give one such as model.kin.")


def read_examples_checksum(path: Path) -> str | None:
    """That which the model at `path` names, if there is one."""
    try:
        with _reading(path):
            return _examples_checksum(_read_archive(path)[0])
    except ModelFileError:
        return None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ModelFileError(
            f"Cannot read the model {path}: {error.strerror}. Give a file that `train` wrote."
        ) from error
    except MalformedError as error:
        raise _damaged(path, str(error)) from error
    except (safetensors.SafetensorError, KeyError, RecursionError, TypeError, ValueError) as error:
        raise _damaged(path, "its contents are not valid") from error


def _read_archive(path: Path) -> tuple[Archive, Stamp]:
    with path.open("rb") as file:
        stamp, body = _read_body(file, path)
    arrays = safetensors.numpy.load(body)
    if stamp.format_version == 1:
        return format_1.migrate(json.loads(arrays.pop("outline").tobytes()), arrays), stamp
    settings = dict(json.loads(arrays.pop("settings").tobytes()))
    return Archive(unpack(arrays, dict(settings["packed"])), settings), stamp


def _examples_checksum(archive: Archive) -> str | None:
    return archive.setting("examples_checksum", str) if archive.has("examples_checksum") else None


def _read_body(file: BinaryIO, path: Path) -> tuple[Stamp, bytes]:
    header = file.read(_HEADER.size)
    if not header.startswith(_SIGNATURE) or len(header) < _HEADER.size:
        if path.suffix.lower() in _TABLE_SUFFIXES:
            raise ModelFileError(f"{path} is data, not a model. Name the model first: model.kin.")
        raise _damaged(path, "it does not start as a textkin model does")
    _, version, complement, checksum = _HEADER.unpack(header)
    if version ^ complement != 0xFFFF or version < 1:
        raise _damaged(path, "its format version is not valid")
    if version > FORMAT_VERSION:
        raise ModelFileError(
            f"{path} has format version {version}, and this textkin reads up to version "
            f"{FORMAT_VERSION}. Upgrade textkin."
        )
    body = file.read()
    if hashlib.sha256(body).digest() != checksum:
        raise _damaged(path, "its checksum does not match")
    return Stamp.of(version, checksum), body


def _damaged(path: Path, cause: str) -> ModelFileError:
    return ModelFileError(
        f"{path} is damaged, or is not a model: {cause}. Restore it from a copy, or train again."
    )
