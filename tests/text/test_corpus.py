from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.text.corpus import Corpus, term_names
from textkin.text.counting import count_terms
from textkin.text.keys import KeyTable, frequent_keys
from textkin.text.options import TextOptions
from textkin.text.views import Views

TEXTS = st.lists(st.lists(st.sampled_from("abcde"), max_size=9).map(" ".join), max_size=8)


def ngrams(text, shortest, longest):
    words = text.split()
    lengths = range(shortest, longest + 1)
    return Counter(" ".join(words[i : i + n]) for n in lengths for i in range(len(words) - n + 1))


def named(corpus, counts):
    names = term_names(corpus.vocabulary, corpus.spellings, range(corpus.vocabulary.term_count))
    rows = counts.to_dense()[:, : len(names)]
    return [{names[term]: row[term] for term in np.flatnonzero(row)} for row in rows]


@given(TEXTS, TEXTS, st.sampled_from([(1, 1), (1, 2), (1, 3), (2, 3)]), st.integers(1, 3))
def test_counts_match_a_counter(texts, others, lengths, minimum):
    corpus = Corpus.read(texts, TextOptions(*lengths), minimum, minimum)
    totals = sum((ngrams(text, *lengths) for text in texts), Counter())
    for rows, counts in (
        (texts, corpus.counts),
        (others, count_terms(corpus.vocabulary, others).counts),
    ):
        every = [ngrams(text, *lengths).items() for text in rows]
        expected = [{term: n for term, n in row if totals[term] >= minimum} for row in every]
        assert named(corpus, counts.terms) == expected


def test_links_stop_words_and_sentence_ends_are_options():
    options = TextOptions(1, 2, stop_words=("the",), drop_links=True, within_sentences=True)
    text = "See the cat. Dogs, https://example.com/x bark"
    corpus = Corpus.read([text], options)
    expected = {"see", "cat", "dogs", "bark", "see cat", "dogs bark"}
    assert set(named(corpus, corpus.counts.terms)[0]) == expected
    assert count_terms(corpus.vocabulary, [text]).counts.terms.lengths.tolist() == [len(expected)]


@pytest.mark.parametrize("n_jobs", [1, 2, 4])
def test_frequent_keys_come_commonest_first(n_jobs):
    keys = np.random.default_rng(0).zipf(1.3, 700_000).astype(np.uint64)
    sizes = Counter(keys.tolist())
    expected = sorted((key for key in sizes if sizes[key] > 1), key=lambda key: (-sizes[key], key))
    assert frequent_keys(keys, 2, n_jobs).tolist() == expected


@pytest.mark.parametrize("size", [0, 1, 5_461])  # The last fills its table as far as any does.
def test_keys_are_found_as_a_dictionary_finds_them(size):
    wanted = np.random.default_rng(0).integers(0, 2**63, 3 * size + 9, dtype=np.uint64)
    keys = wanted[::3][:size].copy()
    places = {key: place for place, key in enumerate(keys.tolist())}
    assert KeyTable.of(keys).find(wanted).tolist() == [places.get(k, -1) for k in wanted.tolist()]


def test_each_view_has_length_one_and_stresses_its_own_end():
    corpus = Corpus.read(["first " + "middle " * 300 + "last"], TextOptions())
    norms = np.array([1, 2, 2], "f4")
    mixes = [alone.mixing(corpus.counts, norms, norms[:0]) for alone in Views.each_alone()]
    views = [step() or view for view, step in mixes]
    for view in views:
        assert (view.to_dense() ** 2 @ norms)[0] == pytest.approx(1)
    frequency, presence, first_words, _, ending = (named(corpus, r)[0] for r in views)
    assert frequency["middle"] > 6 * frequency["last"]
    assert presence["middle"] == presence["last"]
    assert first_words["first"] > 100 * first_words["last"]
    assert ending["last"] > 10 * ending["first"]
