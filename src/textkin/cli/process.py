"""What the command changes in a process of its own: the standard streams and the signals."""

import errno
import io
import os
import signal
import stat
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

_STOPS = (signal.SIGINT, signal.SIGTERM)

_received: list[int] = []


@contextmanager
def owned() -> Iterator[None]:
    _prepare_streams()
    for number in _STOPS:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _unwind)
    try:
        yield
    except BaseException:
        # A library that is interrupted may raise an error of its own instead.
        if _received:
            raise SystemExit(128 + _received[0]) from None
        raise
    finally:
        _drop_unwritable_output()


def _unwind(number: int, frame: Any) -> None:
    """Unwinding removes draft files, which dying at once would leave behind."""
    _received.append(number)
    raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)


@contextmanager
def abandonable(*leftovers: Path) -> Iterator[None]:
    """For work that writes no file: Ctrl-C removes `leftovers`, and ends the process at once.

    Python runs a handler only between kernels, and not until one has finished compiling.
    A thread that waits on the wake-up socket hears of the signal straight away.
    """
    import socket

    handled = [number for number in _STOPS if signal.getsignal(number) is _unwind]
    if not handled:
        yield
        return
    heard, told = socket.socketpair()

    def exit_at_signal() -> None:
        from textkin.cli import console

        with heard:
            while numbers := heard.recv(1):
                if numbers[0] in handled:
                    console.end_progress()
                    for path in leftovers:
                        with suppress(OSError):
                            path.unlink()
                    os._exit(128 + numbers[0])

    listener = threading.Thread(target=exit_at_signal, daemon=True)
    listener.start()
    told.setblocking(False)
    earlier = signal.set_wakeup_fd(told.fileno())
    try:
        for number in handled:
            signal.signal(number, lambda *_: None)
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        told.close()
        for number in handled:
            signal.signal(number, _unwind)
        listener.join()


@contextmanager
def reloading_on_sighup(reload: Callable[[], None]) -> Iterator[None]:
    """A terminal that closes sends the same signal, and that still stops the process."""
    sighup = getattr(signal, "SIGHUP", None)  # Windows has none.
    if sighup is None:
        yield
        return
    had_terminal = os.isatty(2)

    def handle(number: int, frame: Any) -> None:
        if had_terminal and not os.isatty(2):
            signal.raise_signal(signal.SIGTERM)
        else:
            reload()

    earlier = signal.signal(sighup, handle)
    try:
        yield
    finally:
        signal.signal(sighup, earlier)


class _WindowsPipe(io.FileIO):
    """Windows reports a pipe whose reader has gone as an invalid argument."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from error
            raise


def _prepare_streams() -> None:
    if sys.platform == "win32" and sys.stdout and stat.S_ISFIFO(os.fstat(1).st_mode):
        pipe = io.BufferedWriter(_WindowsPipe(1, "w", closefd=False))
        sys.stdout = io.TextIOWrapper(pipe, sys.stdout.encoding)
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        stream = getattr(sys, name)
        if stream is None:  # The caller closed it.
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
        elif mode == "w" and isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def _drop_unwritable_output() -> None:
    """Otherwise Python tries again as it exits, and prints its own complaint."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
