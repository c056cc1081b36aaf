"""Loads the service's model again, when asked to or when its files change."""

import os
import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from textkin.errors import TextkinError
from textkin.model.model import Model, load
from textkin.model.storage.paths import find_examples
from textkin.server.service import Service

POLL_SECONDS = 0.25


class Reloader:
    """It polls, because file events miss network drives and links that are pointed elsewhere."""

    def __init__(
        self, path: Path, encoder: str | None, watch: bool, log: Callable[[str], None]
    ) -> None:
        self._path, self._encoder, self._watch, self._log = path, encoder, watch, log
        self._wake_ups: queue.SimpleQueue[None] = queue.SimpleQueue()
        self._loaded_version: object = None
        self._stopped = False

    def load(self) -> Model:
        self._loaded_version = self._version()
        return load(self._path, self._encoder)

    def request(self) -> None:
        """Safe to call from a signal handler."""
        self._wake_ups.put(None)

    @contextmanager
    def reloading(self, service: Service) -> Iterator[None]:
        thread = threading.Thread(target=self._run, args=[service], name="textkin-reload")
        thread.start()
        try:
            yield
        finally:
            self._stopped = True
            self.request()
            thread.join()

    def _run(self, service: Service) -> None:
        while self._wait_until_due():
            while (error := self._swap(service)) and self._is_being_written():
                pass
            service.metrics.count_reload(failed=error is not None)
            serving = service.responder.description
            if error:
                cause = error if isinstance(error, TextkinError) else repr(error)
                self._log(f"The reload failed, so model {serving['model']} still serves. {cause}")
            else:
                shortfall = serving.get("shortfall", "")
                self._log(f"Reloaded {self._path}: model {serving['model']}. {shortfall}".strip())

    def _wait_until_due(self) -> bool:
        """False once stopped. Requests that have piled up need only one reload."""
        while not (self._watch and self._has_changed()):
            with suppress(queue.Empty):
                self._wake_ups.get(timeout=POLL_SECONDS if self._watch else None)
                break
        while not self._wake_ups.empty():
            self._wake_ups.get()
        return not self._stopped

    def _swap(self, service: Service) -> Exception | None:
        try:
            service.swap(self.load())
        except Exception as error:  # Whatever is wrong with the new model, the old one serves on.
            return error
        return None

    def _is_being_written(self) -> bool:
        """A file that is still being copied is not damaged."""
        time.sleep(POLL_SECONDS)
        return self._has_changed() and not self._stopped

    def _has_changed(self) -> bool:
        return self._version() != self._loaded_version

    def _version(self) -> object:
        """The examples count too, since they may be copied after their model."""
        versions = []
        with suppress(OSError):
            for path in (self._path, find_examples(self._path)):
                found = os.stat(path)
                versions.append((found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns))
        return versions
