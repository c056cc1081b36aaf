"""Embeds each text of a session once, also across restarts."""

from collections.abc import Iterable

from textkin.encoder.identity import Identity
from textkin.encoder.link import EncoderLink
from textkin.kernels.arrays import Floats
from textkin.labeling.store import Store
from textkin.labeling.texts import key_of


class Embeddings:
    """The link's encoder must be open. If it has none, `vectors` stays empty."""

    def __init__(self, link: EncoderLink, store: Store, n_jobs: int | None = None) -> None:
        self.vectors: dict[str, Floats] = {}
        self.link, self._store, self._n_jobs = link.remembering(self.vectors), store, n_jobs

    def add(self, texts: Iterable[str]) -> None:
        missing = {text: key_of(text) for text in texts if text not in self.vectors}
        if not missing or self.link.name is None:
            return
        encoder = Identity.from_text(str(self.link.identity)).digest
        found = self._store.embeddings(encoder, list(missing.values()))
        new = [text for text, key in missing.items() if key not in found]
        if new and (rows := self.link.embed(new, self._n_jobs)) is not None:
            made = {missing[text]: row for text, row in zip(new, rows, strict=True)}
            self._store.add_embeddings(encoder, made)
            found |= made
        self.vectors.update({text: found[key] for text, key in missing.items()})
