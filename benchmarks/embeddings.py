"""An encoder that embeds each text once, and can keep the vectors between runs."""

import hashlib
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

SAVE_BATCH_SIZE = 1000


class CachingEncoder:
    def __init__(self, name: str, cache: Path | None) -> None:
        from textkin.encoder.embedding import Encoder

        self._encoder = encoder = Encoder.open(name)
        self.identity, self.address, self.width = encoder.identity, encoder.address, encoder.width
        self._folder = cache and cache / self.identity.digest
        self._vectors: dict[str, Any] = {}
        self.asked = 0  # Texts, whether it had them or not.
        if self._folder:
            self._folder.mkdir(parents=True, exist_ok=True)
            for path in self._folder.glob("*.npz"):
                with np.load(path) as saved:
                    self._vectors.update(zip(saved["keys"].tolist(), saved["vectors"], strict=True))

    def embed(self, texts: Sequence[str], n_jobs: int | None) -> Any:
        self.asked += len(texts)
        keys = [hashlib.sha256(text.encode()).hexdigest()[:32] for text in texts]
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in self._vectors}
        pending = list(new)
        for first in range(0, len(pending), SAVE_BATCH_SIZE):
            some = pending[first : first + SAVE_BATCH_SIZE]
            vectors = self._encoder.embed([new[key] for key in some], n_jobs)
            self._vectors.update(zip(some, vectors, strict=True))
            if self._folder:
                draft = self._folder / uuid.uuid4().hex
                with draft.open("wb") as file:
                    np.savez(file, keys=some, vectors=vectors)
                draft.rename(draft.with_suffix(".npz"))
        return np.array([self._vectors[key] for key in keys], np.float32).reshape(-1, self.width)

    @contextmanager
    def standing_in(self) -> Iterator[None]:
        """Have textkin use this one, whichever encoder it is asked to open."""
        with mock.patch.object(type(self._encoder), "open", return_value=self):
            yield
