"""Writes a file whole or not at all."""

import errno
import os
import re
import stat
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from textkin.errors import InputError, TextkinError

_REPLACE_ATTEMPTS = 20


@contextmanager
def replacing(path: str | Path, like: Path | None = None, rescue: bool = True) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, which takes its place if the block succeeds.

    A new file that is made from another, `like`, gets its permissions and counts as its draft.
    If another program holds `path` open, `rescue` keeps the finished file under a new name.
    """
    path = Path(path)
    try:
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, "")
        if path.exists() and not path.is_file():
            yield path  # A device or a pipe cannot be renamed over, and has nothing to lose.
            return
        target = Path(os.path.realpath(path))
        original = Path(os.path.realpath(like or path))
        draft = target.with_name(f".{_draft_stem(original)}.{os.urandom(6).hex()}.tmp")
        try:
            _create_like(draft, original)
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            _put_in_place(draft, target, rescue)
        finally:
            with suppress(OSError):
                draft.unlink()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error(str(path), error) from error


def _put_in_place(draft: Path, target: Path, rescue: bool) -> None:
    """Windows cannot replace an open file. Most readers soon let go, but Excel does not."""
    for _ in range(_REPLACE_ATTEMPTS):
        with suppress(PermissionError):
            os.replace(draft, target)
            return
        time.sleep(0.1)
    cause = f"Cannot replace {target}: it is open in another program, such as Excel, or protected."
    if not rescue:
        raise TextkinError(f"{cause} Close it, and run the command again.")
    stem, dot, suffixes = target.name.partition(".")
    names = (target.with_name(f"{stem}-{number}{dot}{suffixes}") for number in count(2))
    kept = draft.rename(next(name for name in names if not os.path.lexists(name)))
    raise TextkinError(f"{cause} The finished file was saved as {kept.name} beside it instead.")


def clear_drafts(outputs: Iterable[Path]) -> None:
    """Remove what `replacing` left of these outputs when its process was killed.

    The caller must hold a lock on them, or it may remove the draft of a process that is alive.
    """
    stems: dict[Path, set[str]] = {}
    for output in map(Path, map(os.path.realpath, outputs)):
        stems.setdefault(output.parent, set()).add(_draft_stem(output))
    for folder, own in stems.items():
        for draft in folder.glob(".*.tmp"):
            match = re.fullmatch(r"\.(.*)\.[0-9a-f]{12}\.tmp", draft.name, re.DOTALL)
            if match and match[1] in own:
                with suppress(OSError):
                    draft.unlink()


def _draft_stem(target: Path) -> str:
    """Short enough for any file system, and different for each name."""
    from hashlib import sha256  # Imported here, because every command loads this module.

    name = target.name
    return name if len(name) <= 40 else name[:30] + sha256(os.fsencode(name)).hexdigest()[:11]


def _create_like(draft: Path, target: Path) -> None:
    """A private file stays private, even while its replacement is being written."""
    if target.exists() and not os.access(target, os.W_OK):
        raise PermissionError(errno.EACCES, "")
    draft.touch(exist_ok=False)
    with suppress(OSError):
        draft.chmod(stat.S_IMODE(target.stat().st_mode))


def write_error(name: str, error: OSError) -> TextkinError:
    cause = {
        errno.ENOENT: "its folder does not exist. Create the folder first",
        errno.EISDIR: "it is a folder. Give a file name",
        errno.ENOSPC: "the disk is full. Free some space or choose another place",
        errno.EACCES: "permission denied. Choose another place",
    }.get(error.errno or 0, f"{error.strerror or error}. Choose another place")
    return TextkinError(f"Cannot write {name}: {cause}.")


def refuse_overwrite(output: str | Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse an output that is one of the inputs, under whatever name or link."""
    if output is None or not os.path.isfile(output):
        return
    for source in inputs:
        with suppress(OSError):
            read = os.fstat(0) if str(source) == "-" else os.stat(source)
            if os.path.samestat(read, os.stat(output)):
                raise InputError(f"{output} is also an input. Choose another output name.")
