import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.text.grams import grams_of
from textkin.text.tokens import tokenize


def spelled(text):
    tokens = tokenize([text])
    return [tokens.spelling(token) for token in range(len(tokens.hashes))]


def fnv(characters):
    state = 0xCBF29CE484222325
    for character in characters:
        state = (state ^ ord(character)) * 0x100000001B3 % 2**64
    return state


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("मेरा कार्ड खो गया", ["मेरा", "कार्ड", "खो", "गया"]),
        ("C++, C# and R", ["c++", ",", "c#", "and", "r"]),
        ("a+b #tag", ["a", "+", "b", "#", "tag"]),
        ("don't 'quote'", ["don't", "'", "quote", "'"]),
        ("我的猫cat", ["我", "的", "猫", "cat"]),
        ("がんばる", ["が", "ん", "ば", "る"]),
        ("น้ำดี", ["น้ํ", "า", "ดี"]),
        ("카드 분실", ["카드", "분실"]),
        ("ok😀😀", ["ok", "😀", "😀"]),
        ("wait!!!!? -----", ["wait", "!", "?", "-"]),
        ("__label__x", ["__label__x"]),
        ("a\0b\u200bc", ["a", "b", "c"]),
    ],
)
def test_tokens_are_pinned(text, tokens):
    assert spelled(text) == tokens


def test_hashes_are_pinned():
    tokens = tokenize(["Refund café 猫 !"])
    assert tokens.hashes.tolist() == [
        0x97A9883A3C74867E,
        0x8F210C759D041D56,
        0x5F214C990C9C0F94,
        0x5EC738990C02FF99,
    ]
    assert tokens.fingerprints().tolist() == [0x1B3389FD8EE87CD6]


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("refund\r\nlate", "refund late"),
        ("REFUND LATE", "refund late"),
        ("ｒｅｆｕｎｄ\u3000late", "refund late"),
        ("cafe\u0301", "café"),
        ("Vie\u0302\u0323t", "việt"),
        ("STRASSE", "straße"),
        ("İade", "iade"),
        ("KIRIK İADE", "kırık iade"),
        ("كِتَابٌ", "كتاب"),
        ("שָׁלוֹם", "שלום"),
        ("refund™ Acme® plan℠", "refund acme plan"),
        ("re\u00adfund", "refund"),
        ("don’t", "don't"),
        ("👍🏽 ❤\ufe0f", "👍 ❤"),
    ],
)
def test_forms_that_read_alike_hash_alike(text, plain):
    assert tokenize([text]).hashes.tolist() == tokenize([plain]).hashes.tolist()


def test_the_first_tokenizer_keeps_its_tokens():
    words = ["kırık", "كِتَابٌ", "שָׁלוֹם", "refundtm", "®"]
    expected = [2 * fnv(unicodedata.normalize("NFKD", word)) % 2**64 for word in words]
    assert tokenize(["kırık كِتَابٌ שָׁלוֹם refund™ ®"], tokenizer=1).hashes.tolist() == expected


PIECES = [*"azAZ09_ '+#.!@[`{/:\n", "Word ", "x" * 8, "Y" * 30, " " * 30]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join))
def test_ascii_matches_a_regular_expression(text):
    pattern = r"(\w(?:\w|'(?=\w)|[+#](?!\w))*)|(\S)\2*"
    found = re.findall(pattern, text.lower())
    expected = [(2 * fnv(word or mark) + bool(mark)) % 2**64 for word, mark in found]
    assert tokenize([text]).hashes.tolist() == expected


@given(st.lists(st.text(st.characters(), max_size=12), max_size=6))
def test_a_text_is_cut_alike_alone_and_among_others(texts):
    together = tokenize(texts)
    for row, text in enumerate(texts):
        own = together.hashes[together.starts[row] : together.starts[row + 1]]
        assert own.tolist() == tokenize([unicodedata.normalize("NFC", text)]).hashes.tolist()


def test_grams_are_four_characters_without_accents():
    tokens = tokenize(["Café a on " + "x" * 100])
    grams = grams_of(tokens.text, tokens.begins, tokens.ends)
    assert grams.starts.tolist() == [0, 3, 3, 4, 35]
    assert grams.hashes[:4].tolist() == [fnv(gram) for gram in (" caf", "cafe", "afe ", " on ")]


@given(st.lists(st.text("Aaİ. é\u0307\u0323’ßﬁ猫", max_size=12), max_size=8))
def test_a_long_text_has_the_tokens_of_its_short_parts(parts):
    parts = [f"{part} Word. " for part in parts]
    whole = tokenize([" " * 400 + "".join(parts)])
    assert whole.hashes.tolist() == tokenize(parts).hashes.tolist()
