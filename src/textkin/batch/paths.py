"""Which files are inputs, and which may be written."""

import glob
import os
import re
import stat
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from textkin.data.writers.atomic import refuse_overwrite
from textkin.errors import InputError


def is_pattern(source: str) -> bool:
    return bool(re.search(r"[*?[]", source)) and not os.path.lexists(source)


def expand(sources: Sequence[str]) -> list[str]:
    """Each pattern's matches in sorted order, as a shell has them. An input counts once."""
    found: dict[str, str] = {}
    for source in sources:
        matches = [source]
        if is_pattern(source):
            matches = sorted(glob.glob(os.path.expanduser(source), recursive=True))
            if "**" in source:  # A folder would repeat the files that were matched inside it.
                matches = [match for match in matches if not os.path.isdir(match)]
        if not matches:
            raise InputError(f"No file matches {source}. Check the pattern.")
        for match in matches:
            found.setdefault(os.path.abspath(match), match)
    return list(found.values())


def names_a_folder(output: str, several: bool) -> bool:
    """
    >>> names_a_folder("out/", False), names_a_folder("out", True), names_a_folder("o.csv", True)
    (True, True, False)
    """
    if output.endswith(("/", os.sep)) or os.path.isdir(output):
        return True
    return several and output != "-" and not Path(output).suffix and not os.path.exists(output)


def refuse_overwrites(outputs: Iterable[Path], protected: Iterable[str | Path]) -> None:
    """`refuse_overwrite`, in time that grows with the number of files and not with its square."""
    by_inode: dict[int, list[str | Path]] = {}
    for path in protected:
        with suppress(OSError):
            by_inode.setdefault(_status(path).st_ino, []).append(path)
    for output in filter(os.path.isfile, outputs):
        refuse_overwrite(output, by_inode.get(output.stat().st_ino, ()))
        for folder in output.resolve().parents:
            if any(map(folder.samefile, by_inode.get(folder.stat().st_ino, ()))):
                raise InputError(f"{output} lies in an input folder. Choose a place outside it.")


def refuse_appending(protected: Iterable[str | Path]) -> None:
    """`predict a.csv >> a.csv` would read its own output until the disk was full."""
    for path in protected:
        with suppress(OSError):
            output = os.fstat(sys.stdout.fileno())
            if stat.S_ISREG(output.st_mode) and os.path.samestat(output, _status(path)):
                raise InputError(f"Standard output goes to the input {path}. Send it elsewhere.")


def _status(path: str | Path) -> os.stat_result:
    return os.stat(0 if path == "-" else path)
