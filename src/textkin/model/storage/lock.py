"""Lets one writer at a time change a model. Readers take no lock."""

import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from threading import get_ident

from textkin import progress
from textkin.data.writers.atomic import clear_drafts, write_error
from textkin.model.storage.paths import examples_path, is_device

_NO_LOCKS = (errno.ENOLCK, errno.EOPNOTSUPP)  # As some network file systems answer.

_held: set[tuple[int, int, Path]] = set()


def lock_path(model: Path) -> Path:
    model = Path(os.path.realpath(model))
    return model.parent / f".{model.name.removesuffix('.kin')}.lock"


@contextmanager
def locked(model: Path) -> Iterator[None]:
    """Wait for any other writer, and clear the drafts of one that was killed. It may be nested."""
    holder = (os.getpid(), get_ident(), lock_path(model))
    if holder in _held or is_device(model):
        yield
        return
    with ExitStack() as stack:
        try:
            _acquire(lock_path(model), stack)
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise write_error(str(model), error) from error
        _held.add(holder)
        stack.callback(_held.discard, holder)
        clear_drafts([model, examples_path(model)])
        yield


def _acquire(path: Path, stack: ExitStack) -> None:
    from filelock import FileLock, Timeout

    path.parent.stat()  # filelock would create a folder that is missing.
    lock = FileLock(path, mode=0o666)  # A colleague can take over one that a kill left behind.
    try:
        lock.acquire(blocking=False)
    except Timeout:
        progress.report("Waiting for another textkin")
        lock.acquire()
    stack.callback(lock.release)
    stack.callback(_remove, path)


def _remove(path: Path) -> None:
    """This is safe while the lock is held: filelock tries again if it locks an unlinked file.

    Windows refuses, and there filelock removes the file on release.
    """
    with suppress(OSError):
        path.unlink()
