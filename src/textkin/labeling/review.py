"""The review queue: the texts on which a model abstains, in the order of the data."""

import warnings
from pathlib import Path

from textkin.data.display import shell_quoted
from textkin.labeling.embeddings import Embeddings
from textkin.labeling.session import Session
from textkin.labeling.sheet import likeliest
from textkin.labeling.worker import SUGGESTED_CLASSES, Progress
from textkin.model.model import Model

_CHUNK = 256


class Reviewer:
    """The model stays as it is, so the queue is just what `predict` hands over."""

    def __init__(
        self,
        session: Session,
        model: Model,
        precision: float,
        embeddings: Embeddings,
        paths: tuple[Path, Path],
    ) -> None:
        """`paths` are those of the model and of the table of labels."""
        self._session, self._precision, self._embeddings = session, precision, embeddings
        self._model = model.remembering(embeddings.vectors)
        self._command = f"textkin update {' '.join(map(shell_quoted, paths))}"
        self._shortfall = model.promise(precision).shortfall
        self._keys, self._checked = list(session.texts.by_key), 0

    def step(self) -> bool:
        session, keys = self._session, self._keys[self._checked : self._checked + _CHUNK]
        if not keys:
            return False
        texts = [session.texts.by_key[key] for key in keys]
        self._embeddings.add(texts)
        with warnings.catch_warnings(action="ignore"):  # The page shows the shortfall.
            answers = self._model.predict(texts, self._precision).prediction
        rows = [row for row, answer in enumerate(answers) if answer is None]
        likely = likeliest(self._model, [texts[row] for row in rows], SUGGESTED_CLASSES)
        found = dict(zip((keys[row] for row in rows), likely, strict=True))
        session.offer([*session.queue, *found], found)
        self._embeddings.vectors.clear()
        self._checked += len(keys)
        return True

    def finish(self) -> list[str]:
        return [f"To teach them to the model, run: {self._command}"]

    def progress(self) -> Progress:
        checked, searching = self._checked, self._checked < len(self._keys)
        return Progress(
            self._precision,
            f"At {self._precision * 100:g}% precision, the model hands over "
            f"{len(self._session.queue):,} of {'the first ' * searching}{checked:,} texts.",
            self._shortfall or f"When you have finished, run: {self._command}",
            supported=False,
            searching=searching,
        )
