"""A model's link to its sentence encoder, if it has one."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from textkin.arrays import Floats
from textkin.errors import InputError
from textkin.model.examples import Examples
from textkin.model.fused import Fused
from textkin.model.settings import Settings
from textkin.model.trained import Trained

if TYPE_CHECKING:
    from textkin.text.encoder import Encoder


class Meaning:
    """Opens the encoder at first use, and refuses any but the one that `identity` names."""

    def __init__(self, name: str | None, identity: str | None = None, width: int = 0) -> None:
        self.name, self.identity, self._width = name, identity, width
        self._encoder: Encoder | None = None
        self._known: Mapping[str, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Meaning, (self.name, self.identity, self._width)

    @classmethod
    def of(cls, trained: Trained, moved_to: str | PathLike[str] | None) -> "Meaning":
        fused = trained.classifier
        if not (isinstance(fused, Fused) and fused.meaning):
            if moved_to is not None:
                raise InputError("This model was trained without an encoder. Leave it out.")
            return cls(None)
        name = trained.settings.encoder if moved_to is None else str(moved_to)
        return cls(name, trained.encoder_identity, fused.meaning.shape[0])

    def embed(self, texts: Sequence[str], n_jobs: int | None) -> Floats | None:
        if self.name is None:
            return None
        encoder = self._encoder or self._open(self.name)
        new = list(dict.fromkeys(text for text in texts if text not in self._known))
        vectors = {**self._known, **dict(zip(new, encoder.embed(new, n_jobs), strict=True))}
        return np.array([vectors[text] for text in texts], np.float32).reshape(-1, encoder.width)

    def for_update(
        self, trained: Trained, settings: Settings, examples: Examples | None
    ) -> "Meaning":
        """One that need not embed `examples` again, if they are the model's own."""
        if settings.encoder != trained.settings.encoder:
            return Meaning(settings.encoder)
        meaning, fused = self.for_use(), trained.classifier
        if examples and isinstance(fused, Fused) and fused.voters.meanings:
            texts = dict(zip(examples.ids, examples.texts, strict=True))
            vectors = fused.voters.meanings.postings.to_dense().T
            names = trained.roster.read_ids()
            meaning._known = {texts[name]: row for name, row in zip(names, vectors, strict=True)}
        return meaning

    def for_use(self) -> "Meaning":
        """The same encoder, with no texts remembered."""
        meaning = Meaning(self.name, self.identity, self._width)
        meaning._encoder = self._encoder
        return meaning

    def _open(self, name: str) -> "Encoder":
        from textkin.text.encoder import Encoder

        encoder = Encoder.open(name)
        if self.identity and (self.identity, self._width) != (encoder.identity, encoder.width):
            raise InputError(
                f"The encoder {name} is not the one that this model was trained with. "
                "Name that one with --encoder, or train again."
            )
        self._encoder, self.identity, self._width = encoder, encoder.identity, encoder.width
        return encoder
