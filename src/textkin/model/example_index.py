"""What a model file knows of its training rows: all but their texts."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.errors import ModelFileError
from textkin.kernels.arrays import Bytes, Hashes, Mask, Offsets
from textkin.kernels.sparse import Sparse
from textkin.text.keys import KeyTable


class ExampleIndex(NamedTuple):
    """Rows are in the order of the classifier's neighbour index."""

    ids: Bytes  # A JSON list, which only `explain` and `update` need to decode.
    fingerprints: Hashes
    targets: Sparse
    pins: KeyTable  # The fingerprints of pinned texts,
    pinned_targets: Sparse  # and their labels.

    @classmethod
    def of(
        cls, ids: Sequence[str], fingerprints: Hashes, targets: Sparse, pinned: Mask, order: Offsets
    ) -> "ExampleIndex":
        names = json.dumps([ids[row] for row in order.tolist()], separators=(",", ":"))
        pins = np.flatnonzero(pinned & (fingerprints != 0))
        return cls(
            np.frombuffer(bytearray(names.encode()), np.uint8),
            fingerprints[order],
            targets.take(order),
            KeyTable.of(fingerprints[pins]),
            targets.take(pins),
        )

    @property
    def size(self) -> int:
        return len(self.fingerprints)

    @property
    def has_pins(self) -> bool:
        return len(self.pins.keys) > 0

    def read_ids(self) -> list[str]:
        with suppress(ValueError, TypeError, RecursionError):
            ids = list(map(str, json.loads(self.ids.tobytes())))
            if len(ids) == self.size:
                return ids
        raise ModelFileError("The model's ids are damaged. Restore it from a copy, or train again.")

    def save(self, archive: Archive) -> None:
        archive.put(ids=self.ids, fingerprints=self.fingerprints, labels=self.targets)
        archive.put(pins=self.pins.keys, pinned_labels=self.pinned_targets)

    @classmethod
    def load(cls, archive: Archive, class_count: int) -> "ExampleIndex":
        fingerprints, pins = archive.array("fingerprints", "u8"), archive.array("pins", "u8")
        return cls(
            archive.array("ids", np.uint8),
            fingerprints,
            archive.sparse("labels", len(fingerprints), class_count),
            KeyTable.of(pins),
            archive.sparse("pinned_labels", len(pins), class_count),
        )
