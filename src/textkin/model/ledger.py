"""A model's examples, with what must be remembered of the rows that have left them."""

import re
from hashlib import sha256
from typing import NamedTuple

from textkin.model.examples import TRAINING, Examples, highest_number, label_key, text_key
from textkin.model.hints import Hints

_NUMBER = re.compile(r"(?:row-|calibration-)?([0-9]{1,18})")
_PREFIXED_NUMBER = re.compile(r"(?:row-|calibration-)([0-9]{1,18})")


class Ledger(NamedTuple):
    rows: Examples
    numbered: bool
    """No id is the user's own, so that a bare number cannot be mistaken for one."""
    last_number: int = 0
    """No id is made from this number or a lower one, even if its row has gone."""
    origin: str | None = None
    """The checksum of the file that these rows descend from."""
    tombstones: frozenset[str] = frozenset()
    """Withdrawn rows, each as a hash of its id and of the checksum of a file that held it."""
    withdrawn: frozenset[str] = frozenset()
    """The same as hashes of their contents, which match in any file. These are never saved."""
    hints: Hints = Hints()

    def naming(self, new: Examples, prefix: str | None = None) -> tuple["Ledger", Examples]:
        """Give each row of `new` that lacks an id one that no row has ever had.

        >>> ledger = Ledger(Examples.given(["a", "b"], [0, 1], ids=["T-7", None]), numbered=False)
        >>> ledger.naming(Examples.additions(["c", "d"], [0, 1], ids=[None, 8]))[1].ids
        ['row-3', '8']
        """
        numbered = self.numbered and not any(new.ids)
        if prefix is None:
            prefix = "" if numbered else "row-"
        used = highest_number(self.rows.ids, _NUMBER if self.numbered else _PREFIXED_NUMBER)
        last = max(self.last_number, used, highest_number(new.ids, _PREFIXED_NUMBER))
        ids = [name or f"{prefix}{(last := last + 1)}" for name in new.ids]
        return self._replace(numbered=numbered, last_number=last), new.with_ids(ids)

    def withdrawing(self, rows: Examples) -> "Ledger":
        """Note that the user removed or relabelled `rows`, so that no save sets them aside."""
        rows = rows.where(~rows.has_role(TRAINING))
        tombstones = {_tombstone(self.origin, name) for name in rows.ids if self.origin}
        return self._replace(
            tombstones=self.tombstones | tombstones, withdrawn=self.withdrawn.union(_digests(rows))
        )

    def has_withdrawn(self, rows: Examples, checksum: str) -> list[bool]:
        """For each of `rows`, which are in the file that has this checksum."""
        return [
            digest in self.withdrawn or _tombstone(checksum, name) in self.tombstones
            for name, digest in zip(rows.ids, _digests(rows), strict=True)
        ]


def _tombstone(checksum: str | None, name: str) -> str:
    return _digest(checksum, text_key(name))


def _digests(rows: Examples) -> list[str]:
    columns = zip(rows.ids, rows.texts, rows.labels, strict=True)
    return [_digest(text_key(id), text_key(text), label_key(label)) for id, text, label in columns]


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:20]
