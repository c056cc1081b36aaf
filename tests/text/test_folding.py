import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.kernels.packed import Packed
from textkin.text.folding import fold_all, fold_by_table
from textkin.text.letters import fold

# Marks of several combining classes, letters that hold marks, and characters that grow.
AWKWARD = "aI \0ıİßǅ™½ﬁﷺ㍿한\u0301\u0323\u0345\u0651\u064e\u0f73ḍṩ😀𝐀\U0002f800\U000e0067"


def by_table(texts, tokenizer):
    folded = fold_by_table(Packed.of(texts), texts, tokenizer)
    return [text.encode().lower() for text in folded.strings()]


@pytest.mark.parametrize("tokenizer", [1, 2])
def test_every_character_is_folded_as_python_folds_it(tokenizer):
    texts = [chr(point) for point in range(0x21000) if not 0xD800 <= point < 0xE000]
    assert by_table(texts, tokenizer) == [fold(text, tokenizer).lower() for text in texts]


@settings(max_examples=500)
@given(st.lists(st.lists(st.sampled_from([*AWKWARD, "Plain " * 10]), max_size=9).map("".join)))
def test_characters_side_by_side_are_folded_as_python_folds_them(texts):
    assert by_table(texts, 2) == [fold(text, 2).lower() for text in texts]


def test_a_text_is_folded_alike_among_few_and_among_many():
    texts = ["Plain", "half \ud83d a character", AWKWARD, ""]
    few, many = (fold_all(texts * times, 2).strings()[:4] for times in (1, 2_000))
    assert [text.lower() for text in few] == [text.lower() for text in many]
