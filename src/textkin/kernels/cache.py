"""Keeps compiled kernels on disk."""

import hashlib
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile

_PACKAGE = Path(__file__).parent.parent


class KernelCache(FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _Files(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, target_context: Any) -> Any:
        """Without first setting up the compiler, which imports much of SciPy.

        Only code that uses Numba's runtime would need it.
        """
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, target_context)


class _Files(IndexDataCacheFile):  # type: ignore[misc]
    """A file's name stands for all that it was made from, so there is no index to race for.

    Numba's own cache looks only at a kernel's file, and misses a change to a helper in another.
    """

    def load(self, key: Any) -> Any:
        with suppress(OSError):
            return self._load_data(self._name(key))
        return None

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), data)
        for path in Path(self._cache_path).glob("*.kernel"):
            if _sources_digest() not in path.name:
                with suppress(OSError):
                    path.unlink()

    def _name(self, key: Any) -> str:
        own = _digest(repr((key, self._source_stamp, self._version)).encode())
        return f"{self._index_name.removesuffix('.nbi')}.{_sources_digest()}.{own}.kernel"


@cache
def _sources_digest() -> str:
    """Of every file that may hold a kernel, or a helper, a constant or a record that one uses."""
    sources = (path.read_bytes() for path in sorted(_PACKAGE.rglob("*.py")))
    return _digest(b"".join(s for s in sources if b"textkin.kernels" in s or b"numba" in s))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
