import numpy as np
import pytest

import textkin

QUOTE = "To reset your password, open the login page.\nThen sign in with the new password."
FORMS = {
    "marked": "{}\n\nOn 3 May, Support wrote:\n> " + QUOTE.replace("\n", "\n> "),
    "outlook": "{}\n\nFrom: Support\nSent: 3 May 2026 10:02\nTo: Ann\n\n" + QUOTE,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_own_words_overrule_the_quote_and_are_what_is_explained(tickets_model, form):
    text = form.format("I was charged twice, please refund my card.")
    explanation = tickets_model.explain(text, 0.95)
    assert explanation.prediction == "billing"
    assert "password" not in [word.term for word in explanation.words]
    assert tickets_model.predict([form.format("Now I was charged twice.")], 0.95).prediction in (
        ["billing"],
        [None],
    )


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("own", ["See below.", "Any news?", "Thanks, Ann"])
def test_where_own_words_say_nothing_the_quote_decides(tickets_model, form, own):
    assert tickets_model.predict([form.format(own)], 0.9).prediction == ["login"]


def test_a_pin_matches_the_whole_text(tickets_model):
    own = "I was charged twice, please refund my card."
    model = tickets_model.update([FORMS["marked"].format(own)], ["product"])
    result = model.predict([FORMS["marked"].format(own), FORMS["outlook"].format(own), own])
    assert (result.pinned, result.guess) == ([True, False, False], ["product", *["billing"] * 2])


def replies(invent, count, seed, same_class):
    texts, labels = invent(count, seed, signal=0.5)
    others, their_labels = map(np.array, invent(count, seed + 1, signal=0.5))
    generator, quoted = np.random.default_rng(seed), []
    for text, label in zip(texts, labels, strict=True):
        thread = label if same_class else generator.choice(sorted({*labels} - {label}))
        lines = generator.choice(others[their_labels == thread], 4)
        quoted.append("\n> ".join([text, *lines]))
    return quoted, labels


@pytest.mark.parametrize("same_class", [True, False])
def test_the_rule_holds_when_training_rows_have_quotes_too(invent, same_class):
    model = textkin.train(*replies(invent, 1200, 0, same_class))
    figures = model.evaluate(*replies(invent, 400, 10, same_class=False), precision=0.95)
    assert figures.coverage * (1 - (figures.precision or 0)) <= 0.08
    assert figures.coverage > 0.5
    assert model.trained.scorer.replies.own_first != same_class
