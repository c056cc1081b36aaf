"""Word n-grams and tf-idf as a scikit-learn transformer."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from textkin.data.values import as_texts
from textkin.errors import InputError
from textkin.estimators.base import TextEstimator
from textkin.kernels.arrays import Ints, Offsets
from textkin.kernels.sparse import Sparse
from textkin.kernels.threads import run_ranges, run_tasks
from textkin.text.corpus import Corpus, Spellings, term_names
from textkin.text.counting import count_terms
from textkin.text.options import TextOptions, parse_ngrams, parse_stop_words
from textkin.text.tfidf import inverse_frequencies, weigh
from textkin.text.vocabulary import Vocabulary, chunks_of

_ENTRIES_PER_TASK = 100_000


@dataclass(frozen=True)
class _Terms:
    """The terms of a vocabulary that have a column."""

    vocabulary: Vocabulary
    spellings: Spellings
    columns: Ints  # Of each term, or -1. One more -1 stands for every unknown word.
    width: int

    @classmethod
    def of(cls, corpus: Corpus, kept: Offsets) -> "_Terms":
        columns = np.full(corpus.vocabulary.term_count + 1, -1, np.int32)
        columns[kept] = np.arange(len(kept), dtype=np.int32)
        return cls(corpus.vocabulary, corpus.spellings, columns, len(kept))

    @cached_property
    def by_name(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.names())}

    def names(self) -> list[str]:
        return term_names(self.vocabulary, self.spellings, np.flatnonzero(self.columns >= 0))

    def narrow(self, counts: Sparse) -> Sparse:
        if counts.width == self.width:
            return counts
        columns = self.columns.take(counts.columns, mode="clip")
        return counts._replace(columns=columns.view(np.uint32), width=self.width).keep(columns >= 0)


class NgramVectorizer(TransformerMixin, TextEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Texts to tf-idf rows, with the parameters, defaults and formulas of `TfidfVectorizer`.

    The tokens are textkin's own. Columns run from words to longer phrases, the commonest first.

    >>> counter = NgramVectorizer(ngram_range=(1, 2), min_df=2, use_idf=False, norm=None)
    >>> counter.fit_transform(["Red red wine", "red wine"]).toarray().tolist()
    [[2.0, 1.0, 1.0], [1.0, 1.0, 1.0]]
    >>> counter.get_feature_names_out().tolist()
    ['red', 'wine', 'red wine']
    """

    def __init__(
        self,
        ngram_range: tuple[int, int] = (1, 1),
        *,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        stop_words: str | list[str] | None = None,
        binary: bool = False,
        use_idf: bool = True,
        smooth_idf: bool = True,
        sublinear_tf: bool = False,
        norm: Literal["l1", "l2"] | None = "l2",
        drop_links: bool = False,
        within_sentences: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.stop_words = stop_words
        self.binary = binary
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.drop_links = drop_links
        self.within_sentences = within_sentences
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> csr_matrix:
        counts = self._fit(X)

        def weigh_rows(first: int, last: int) -> Sparse:
            begin, end = counts.starts[first], counts.starts[last]
            arrays = counts.columns[begin:end], counts.values[begin:end]
            return self._weighted(
                Sparse(counts.starts[first : last + 1] - begin, *arrays, counts.width)
            )

        step = 1 + counts.height * _ENTRIES_PER_TASK // len(counts.values)
        return _to_csr(run_ranges(weigh_rows, counts.height, step, self.n_jobs))

    def transform(self, X: Any) -> csr_matrix:
        """Rows of 32-bit floats. Terms that `fit` did not keep are ignored."""
        check_is_fitted(self)
        vocabulary, chunks = self._terms.vocabulary, chunks_of(as_texts(X), self.n_jobs)
        parts = run_tasks(
            lambda chunk: self._weighted(count_terms(vocabulary, chunk).counts.terms),
            chunks,
            self.n_jobs,
        )
        return _to_csr(parts)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self._terms.names(), object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each term's column. It is made at first use, since fitting makes no strings."""
        check_is_fitted(self)
        return self._terms.by_name

    def _fit(self, X: Any) -> Sparse:
        texts, options = as_texts(X), self._options()
        min_df = max(1, int(np.ceil(_document_count("min_df", self.min_df, len(texts)))))
        max_df = _document_count("max_df", self.max_df, len(texts))
        # A term occurs at least as often as it has documents, so this loses none that counts.
        corpus = Corpus.read(texts, options, min_df, min_df, n_jobs=self.n_jobs)
        counts = corpus.counts.terms
        frequencies = counts.column_sizes()
        kept = np.flatnonzero((frequencies >= min_df) & (frequencies <= max_df))
        if not len(kept):
            raise InputError("No term is left. Check the texts, min_df, max_df and stop_words.")
        if self.max_features is not None:
            totals = frequencies if self.binary else np.bincount(counts.columns, counts.values)
            kept = np.sort(kept[np.argsort(-totals[kept], kind="stable")[: self.max_features]])
        self._terms, self.idf_ = _Terms.of(corpus, kept), np.ones(len(kept), np.float32)
        if self.use_idf:
            idf = inverse_frequencies(frequencies[kept], len(texts), self.smooth_idf)
            self.idf_ = idf if self.smooth_idf else idf + 1
        return counts

    def _options(self) -> TextOptions:
        if self.norm not in ("l1", "l2", None):
            raise InputError(f"norm must be 'l1', 'l2' or None, not {self.norm!r}.")
        limit = self.max_features
        if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
            raise InputError(f"max_features must be a whole number from 1 up, not {limit!r}.")
        return TextOptions(
            *parse_ngrams(self.ngram_range),
            stop_words=parse_stop_words(self.stop_words),
            drop_links=bool(self.drop_links),
            within_sentences=bool(self.within_sentences),
        )

    def _weighted(self, counts: Sparse) -> Sparse:
        rows = self._terms.narrow(counts)
        if self.binary:
            rows = rows.with_values(np.ones_like(rows.values))
        if self.use_idf or self.sublinear_tf:
            rows = weigh(rows, self.idf_, self.sublinear_tf)
        if self.norm == "l1":
            return rows.with_values(rows.values / np.repeat(rows.row_sums(), rows.lengths))
        return rows.unit_rows() if self.norm == "l2" else rows


def _document_count(name: str, limit: Any, total: int) -> float:
    """A whole number is a count of documents, and a float a share of them."""
    if isinstance(limit, Integral) and int(limit) >= 0:
        return int(limit)
    if isinstance(limit, Real) and 0 <= float(limit) <= 1:
        return float(limit) * total
    raise InputError(f"{name} must be a count of documents or a share from 0 to 1, not {limit!r}.")


def _to_csr(parts: list[Sparse]) -> csr_matrix:
    rows = Sparse.stack(parts)
    arrays = rows.values, rows.columns.view(np.int32), rows.starts
    return csr_matrix(arrays, shape=(rows.height, rows.width))
