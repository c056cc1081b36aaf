"""A model's link to its sentence encoder, if it has one."""

import os
import threading
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

import numpy as np

from textkin.encoder.embedding import Encoder
from textkin.encoder.files import address_of
from textkin.encoder.identity import Identity
from textkin.errors import InputError
from textkin.kernels.arrays import Floats


class EncoderLink:
    """Opens the encoder at first use, and refuses any but the one that `identity` names.

    `identity` is an `Identity` as text. The encoder is looked for where it was last found, and
    then under `name`.
    """

    def __init__(self, name: str | None, identity: str | None = None, width: int = 0) -> None:
        self.name, self.identity, self._width = name, identity, width
        self._encoder: Encoder | None = None
        self._opening = threading.Lock()
        self.known: Mapping[str, Floats] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return EncoderLink, (self.name, self.identity, self._width)

    def moved_to(self, place: str | PathLike[str]) -> "EncoderLink":
        if self.identity is None:
            raise InputError("This model was trained without an encoder. Leave it out.")
        name = address_of(os.fspath(place))
        identity = Identity.from_text(self.identity)._replace(address=name)
        return EncoderLink(name, identity.to_text(), self._width)

    def embed(self, texts: Sequence[str], n_jobs: int | None) -> Floats | None:
        if self.name is None:
            return None
        encoder = self._encoder or self._open(self.name)
        new = list(dict.fromkeys(text for text in texts if text not in self.known))
        if len(new) == len(texts):
            return encoder.embed(new, n_jobs)
        made = dict(zip(new, encoder.embed(new, n_jobs), strict=True))
        return np.array([(made if text in made else self.known)[text] for text in texts], "f4")

    def remembering(self, known: Mapping[str, Floats]) -> "EncoderLink":
        """The same encoder, which need not embed these texts again and remembers no others."""
        link = EncoderLink(self.name, self.identity, self._width)
        link._encoder, link.known = self._encoder, known
        return link

    def _open(self, name: str) -> Encoder:
        with self._opening:
            if self._encoder is None:
                found = self._find(name, self.identity) if self.identity else Encoder.open(name)
                self.identity, self._width = found.identity.to_text(), found.width
                self._encoder = found
            return self._encoder

    def _find(self, name: str, identity: str) -> Encoder:
        saved = Identity.from_text(identity)
        if os.path.isabs(saved.address):  # A folder that has gone is not to be sought on the Hub.
            name = os.path.abspath(name)
        failures = []
        for place in dict.fromkeys([saved.address, name]):
            try:
                encoder = Encoder.open(place, saved)
            except InputError as error:
                failures.append(f"{error} If it has moved, say where with --encoder.")
                continue
            if (encoder.identity.digest, encoder.width) == (saved.digest, self._width):
                return encoder
            failures.append(
                f"The encoder {place} is not the one that this model was trained with. "
                "Name that one with --encoder, or train again."
            )
        raise InputError(failures[0])


NO_ENCODER = EncoderLink(None)
