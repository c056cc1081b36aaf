"""What a model records of its encoder, so that it embeds texts the same way for good."""

import json
from typing import NamedTuple

from textkin.encoder.usage import Usage


class Identity(NamedTuple):
    digest: str  # A hash of the weights, the tokenizer and their usage, wherever the files lie.
    address: str  # Where it was last found: an absolute folder, or NAME@COMMIT.
    usage: Usage | None  # Format 1 recorded none, and took it from the encoder's own files alone.

    def to_text(self) -> str:
        return json.dumps(self._asdict() | {"usage": self.usage and self.usage._asdict()})

    @classmethod
    def from_text(cls, text: str) -> "Identity":
        if not text.startswith("{"):  # Format 1: the hash, a space and the address.
            digest, _, address = text.partition(" ")
            return cls(digest, address, None)
        fields = json.loads(text)
        usage = fields["usage"] and Usage(**fields["usage"])
        return cls(fields["digest"], fields["address"], usage)
