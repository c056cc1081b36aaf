import pytest
from hypothesis import given
from hypothesis import strategies as st

from textkin.model.explanation import Contribution
from textkin.server.highlights import segments
from textkin.text.options import TextOptions


@pytest.mark.parametrize(
    ("text", "term", "marked"),
    [
        ("card cards, CARD", "card", ["card", "CARD"]),
        ("my bill, my card", "my card", ["my", "card"]),
        ("😂 İyi Straße CAFE\u0301!", "café", ["CAFE\u0301"]),
        ("ﬁne Straße", "strasse", ["Straße"]),
        ("ＲＥＦＵＮＤ now", "refund", ["ＲＥＦＵＮＤ"]),
        ("我的猫和猫粮", "的 猫", ["的", "猫"]),
        ("मेरा कार्ड खो गया", "कार्ड", ["कार्ड"]),
        ("\ud83d don’t", "don’t", ["don’t"]),
    ],
)
def test_a_term_marks_the_words_that_spell_it(text, term, marked):
    pieces = segments(text, [Contribution(term, 1.0)], TextOptions())
    assert [piece for piece, weight in pieces if weight] == marked


def test_a_phrase_is_found_across_stop_words_and_after_links():
    options = TextOptions(stop_words=("the",), drop_links=True)
    pieces = segments("www.a.test pay the bill", [Contribution("pay bill", 1.0)], options)
    assert [piece for piece, weight in pieces if weight] == ["pay", "bill"]


@given(
    st.lists(st.sampled_from(["my card", " ", "Refund", "½"]) | st.text(max_size=4)).map("".join)
)
def test_the_pieces_make_up_the_text_and_the_weights(tickets_model, text):
    words = tickets_model.explain(text, neighbors=0).words
    pieces = segments(text, words, tickets_model.trained.settings.text)
    assert "".join(piece for piece, _ in pieces) == text
    assert sum(weight for _, weight in pieces) == pytest.approx(sum(w.weight for w in words))
