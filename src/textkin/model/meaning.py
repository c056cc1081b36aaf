"""A model's link to its sentence encoder, if it has one."""

import os
import threading
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from textkin.classifiers.ensemble import Fused
from textkin.classifiers.settings import Settings
from textkin.encoder.embedding import Encoder
from textkin.encoder.files import address_of
from textkin.errors import InputError
from textkin.kernels.arrays import Floats
from textkin.model.examples import Examples
from textkin.model.trained import Trained


class Meaning:
    """Opens the encoder at first use, and refuses any but the one that `identity` names.

    An identity is the encoder's hash, a space, and where it was last found: an absolute folder
    or a Hugging Face name with its commit. It is looked for there first, and then under `name`.
    """

    def __init__(self, name: str | None, identity: str | None = None, width: int = 0) -> None:
        self.name, self.identity, self._width = name, identity, width
        self._encoder: Encoder | None = None
        self._opening = threading.Lock()
        self._known: Mapping[str, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Meaning, (self.name, self.identity, self._width)

    @classmethod
    def of(cls, trained: Trained, moved_to: str | PathLike[str] | None) -> "Meaning":
        fused = trained.classifier
        if not (isinstance(fused, Fused) and fused.meaning and trained.encoder_identity):
            if moved_to is not None:
                raise InputError("This model was trained without an encoder. Leave it out.")
            return cls(None)
        name, identity = trained.settings.encoder, trained.encoder_identity
        if moved_to is not None:
            name = address_of(os.fspath(moved_to))
            identity = f"{identity.partition(' ')[0]} {name}"
        return cls(name, identity, fused.meaning.shape[0])

    def embed(self, texts: Sequence[str], n_jobs: int | None) -> Floats | None:
        if self.name is None:
            return None
        encoder = self._encoder or self._open(self.name)
        new = list(dict.fromkeys(text for text in texts if text not in self._known))
        if len(new) == len(texts):
            return encoder.embed(new, n_jobs)
        vectors = {**self._known, **dict(zip(new, encoder.embed(new, n_jobs), strict=True))}
        return np.array([vectors[text] for text in texts], np.float32)

    def for_update(
        self, trained: Trained, settings: Settings, examples: Examples | None
    ) -> "Meaning":
        """One that need not embed `examples` again, if they are the model's own."""
        if settings.encoder != trained.settings.encoder:
            return Meaning(settings.encoder)
        meaning, fused = self.for_use(), trained.classifier
        if examples and isinstance(fused, Fused) and fused.voters.meanings:
            texts = examples.texts_by_id()
            vectors = fused.voters.meanings.postings.to_dense().T
            names = trained.roster.read_ids()
            meaning._known = {texts[name]: row for name, row in zip(names, vectors, strict=True)}
        return meaning

    def for_use(self) -> "Meaning":
        """The same encoder, with no texts remembered."""
        meaning = Meaning(self.name, self.identity, self._width)
        meaning._encoder = self._encoder
        return meaning

    def _open(self, name: str) -> Encoder:
        with self._opening:
            if self._encoder is None:
                found = self._find(name, self.identity) if self.identity else Encoder.open(name)
                self.identity, self._width = f"{found.identity} {found.address}", found.width
                self._encoder = found
            return self._encoder

    def _find(self, name: str, identity: str) -> Encoder:
        digest, _, address = identity.partition(" ")
        if os.path.isabs(address):  # A folder that has gone is not to be sought on the Hub.
            name = os.path.abspath(name)
        failures = []
        for place in dict.fromkeys([address, name]):
            try:
                encoder = Encoder.open(place)
            except InputError as error:
                failures.append(f"{error} If it has moved, say where with --encoder.")
                continue
            if (encoder.identity, encoder.width) == (digest, self._width):
                return encoder
            failures.append(
                f"The encoder {place} is not the one that this model was trained with. "
                "Name that one with --encoder, or train again."
            )
        raise InputError(failures[0])
