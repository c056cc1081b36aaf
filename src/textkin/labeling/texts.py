"""The texts to label, and the order in which the random ones are drawn."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from hashlib import blake2b

RANDOM, CHOSEN = "random", "chosen"
ONE_IN = 5  # One row in so many is drawn at random.
_KEY_BYTES = 12


def key_of(text: str) -> str:
    """Names a text, wherever it stands in a file and however it is spaced or composed.

    >>> key_of("late\\r\\ncafe\\u0301 ") == key_of("late café")
    True
    """
    plain = unicodedata.normalize("NFC", " ".join(text.split()))
    return blake2b(plain.encode(), digest_size=_KEY_BYTES).hexdigest()


class Texts:
    """The distinct texts of some rows, by key. Nothing but `by_key` depends on the rows' order."""

    def __init__(self, texts: Sequence[str], ids: Sequence[str] | None = None) -> None:
        self.by_key: dict[str, str] = {}
        self.ids: dict[str, list[str]] = defaultdict(list)
        copies: Counter[str] = Counter()
        for text, id in zip(texts, ids or [""] * len(texts), strict=True):
            if text.strip():
                key = key_of(text := _storable(text))
                self.by_key.setdefault(key, text)
                copies[key] += 1
                if id:
                    self.ids[key].append(_storable(id))
        self.random_order = sorted(copies, key=lambda key: _waiting_time(key) / copies[key])

    def __len__(self) -> int:
        return len(self.by_key)

    @cached_property
    def choosable(self) -> list[str]:
        """All but the first to be drawn. Choosing takes hard rows, and would leave easy ones."""
        return self.random_order[math.ceil(len(self) / ONE_IN) :][::-1]

    def id_of(self, key: str) -> str:
        """That of the text's first row, if it has one."""
        return self.ids[key][0] if key in self.ids else ""


def _waiting_time(key: str) -> float:
    """Exponentially distributed, so that a text is drawn in proportion to its copies."""
    return -math.log((int(key, 16) + 1) / 256**_KEY_BYTES)


def _storable(text: str) -> str:
    """SQLite refuses half a character, which JSON can hold."""
    return text if text.isascii() else text.encode(errors="replace").decode()
