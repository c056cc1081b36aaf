"""Exact top-k search by dot product, over an inverted index."""

from typing import NamedTuple

import numpy as np

from textkin.archive import Archive
from textkin.errors import InputError
from textkin.kernels.arrays import Floats, Ints, Matrix
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_ranges, thread_count
from textkin.kernels.transpose import transposed
from textkin.neighbors.heap import empty_heaps, unpack
from textkin.neighbors.scan import GROUP, scan

_FULL_SHARE = 0.1  # Past this share of documents, a vector loop over all beats a scatter.
_WORTH = 20_000_000  # Query terms times documents that are worth a thread.
_TASK = 512  # The most queries in a thread's task.


class Neighbors(NamedTuple):
    """Each query's neighbours, nearest first, padded with row -1 and similarity 0."""

    rows: Matrix[Ints]
    similarities: Matrix[Floats]

    def nearest(self, k: int) -> "Neighbors":
        """What a search for only `k` would have found."""
        if k >= self.rows.shape[1]:
            return self
        return Neighbors(self.rows[:, :k].copy(), self.similarities[:, :k].copy())


class Index(NamedTuple):
    """Terms by documents. A common term's row is stored in full, zeros included.

    >>> index = Index.build(Sparse.of([[1, 0], [3, 4], [0, 1]]).unit_rows())
    >>> index.search(Sparse.of([[1, 0]]), k=3).rows
    array([[ 0,  1, -1]], dtype=int32)
    """

    postings: Sparse

    @classmethod
    def build(cls, documents: Sparse, n_jobs: int | None = 1) -> "Index":
        """From rows of length 1, which make the dot product a cosine."""
        return cls(transposed(documents, _FULL_SHARE, n_jobs))

    def search(self, queries: Sparse, k: int, n_jobs: int | None = None) -> Neighbors:
        """The `k` nearest documents with a positive similarity; ties go to the earlier one."""
        postings, count = self.postings, queries.height
        if queries.width != postings.height:
            raise InputError(
                f"The queries have {queries.width} columns and the index has {postings.height}. "
                "Vectorise both in the same way."
            )
        if k < 1:
            raise InputError(f"Cannot search for {k} neighbours. Ask for 1 or more.")
        found = Neighbors(np.empty((count, k), np.int32), np.empty((count, k), np.float32))

        def search_range(first: int, last: int) -> None:
            heaps = empty_heaps(last - first, k)
            scan(postings, queries, first, heaps)
            unpack(heaps, found.rows[first:last], found.similarities[first:last])

        if count <= GROUP:
            search_range(0, count)
        else:
            threads = thread_count(n_jobs, 1 + len(queries.values) * postings.width // _WORTH)
            tasks = threads * -(-count // (threads * _TASK))
            run_ranges(search_range, count, -(-count // tasks), threads)
        return found

    def save(self, archive: Archive) -> None:
        archive.put(postings=self.postings)

    @classmethod
    def load(cls, archive: Archive, terms: int | None, documents: int) -> "Index":
        return cls(archive.sparse("postings", terms, documents))
