"""What a neighbour rule learns from its training rows."""

from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.errors import InputError
from textkin.kernels.arrays import Doubles, Floats, Offsets
from textkin.kernels.jit import inlined, kernel
from textkin.kernels.sparse import Sparse, blank, entries
from textkin.kernels.transpose import transposed
from textkin.neighbors.index import Index

_TIE = 1e-6  # Summed similarities this close, as a share, differ only by rounding.


class Memory(NamedTuple):
    """Plain arrays throughout. The last two fields are empty until `with_medoids`."""

    documents: Index
    targets: Sparse
    class_sizes: Offsets
    medoids: Index  # One document for each class.
    centrality: Sparse  # Like `targets`; holds each row's similarity to its class's medoid.

    @classmethod
    def build(cls, documents: Sparse, targets: Sparse, n_jobs: int | None = 1) -> "Memory":
        """From rows of length 1 and their labels."""
        if documents.height != targets.height or not len(targets.columns):
            raise InputError(
                f"There are {documents.height} rows and {len(targets.columns)} labels. "
                "Give some rows, and a label for each."
            )
        return cls._without_medoids(Index.build(documents, n_jobs), targets)

    @classmethod
    def _without_medoids(cls, documents: Index, targets: Sparse) -> "Memory":
        nothing = blank(np.zeros(1, np.int64), 0)
        return cls(documents, targets, targets.column_sizes(), Index(nothing), nothing)

    @property
    def has_medoids(self) -> bool:
        return self.centrality.height > 0

    def with_medoids(self, documents: Sparse) -> "Memory":
        """Adds what the medoid rule needs, from the rows that built this memory."""
        if self.has_medoids:
            return self
        members = transposed(self.targets)
        medoids = np.zeros(members.height, np.int64)
        _find_medoids(documents, members, np.zeros(documents.width), medoids)
        return self._replace(
            medoids=Index.build(documents.take(medoids)), centrality=transposed(members)
        )

    def medoid_similarities(self, queries: Sparse) -> Floats:
        """Queries by classes; 0 in place of a negative similarity."""
        classes = self.targets.width
        found = self.medoids.search(queries, classes, n_jobs=1)
        similarities = np.zeros((queries.height, classes + 1), np.float32)  # Row -1 lands last.
        np.put_along_axis(similarities, found.rows, found.similarities, axis=1)
        return similarities[:, :classes].copy()

    def commonest_class(self) -> int:
        """Of equally large classes, the one met first, so that their names play no part."""
        labels = self.targets.columns
        return int(labels[self.class_sizes[labels].argmax()])

    def save(self, archive: Archive) -> None:
        """All but the `targets`, which a model keeps elsewhere."""
        self.documents.save(archive.section("index"))
        if self.has_medoids:
            self.medoids.save(archive.section("medoids"))
            archive.put(centrality=self.centrality)

    @classmethod
    def load(cls, archive: Archive, terms: int, targets: Sparse, with_medoids: bool) -> "Memory":
        index = Index.load(archive.section("index"), terms, targets.height)
        memory = cls._without_medoids(index, targets)
        if not with_medoids:
            return memory
        centrality = archive.sparse("centrality", targets.height, targets.width)
        archive.require("centrality", (centrality.lengths == 1).all())
        medoids = Index.load(archive.section("medoids"), terms, targets.width)
        return memory._replace(medoids=medoids, centrality=centrality)


@kernel
def _find_medoids(documents: Sparse, members: Sparse, vector: Doubles, medoids: Offsets) -> None:
    """Also writes each member's similarity to its medoid into `members`."""
    for label in range(len(medoids)):
        # A row's summed similarity to its class is its product with the class's sum.
        for member in entries(members, label):
            _add_row(documents, members.columns[member], vector)
        largest = -np.inf
        for member in entries(members, label):
            summed = _product(documents, members.columns[member], vector)
            if summed - largest > _TIE * abs(summed):
                largest, medoids[label] = summed, members.columns[member]
        for member in entries(members, label):
            _clear_row(documents, members.columns[member], vector)
        medoid = np.uint32(medoids[label])
        _add_row(documents, medoid, vector)
        for member in entries(members, label):
            members.values[member] = max(_product(documents, members.columns[member], vector), 0.0)
        _clear_row(documents, medoid, vector)


@inlined
def _add_row(documents: Sparse, row: np.uint32, vector: Doubles) -> None:
    for entry in entries(documents, int(row)):
        vector[documents.columns[entry]] += documents.values[entry]


@inlined
def _clear_row(documents: Sparse, row: np.uint32, vector: Doubles) -> None:
    for entry in entries(documents, int(row)):
        vector[documents.columns[entry]] = 0


@inlined
def _product(documents: Sparse, row: np.uint32, vector: Doubles) -> float:
    product = 0.0
    for entry in entries(documents, int(row)):
        product += vector[documents.columns[entry]] * documents.values[entry]
    return product
