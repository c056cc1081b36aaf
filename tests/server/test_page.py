import threading
from itertools import combinations

import pytest

import textkin

MARKUP = "<img src=x onerror=alert(1)>"
CARD = "My card was charged twice"


def test_typing_shows_the_decision_the_words_and_the_examples(serve, page, tickets_model):
    served, requested, complaints = serve(), [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", complaints.append)
    page.goto(served.url)
    text = "😂 My card was CHARGED twice"
    expected = tickets_model.explain(text)
    page.get_by_label("Text").fill(text)
    page.wait_for_selector("#answer")
    assert page.inner_text("#decision") == expected.prediction
    assert page.text_content(".marked") == text
    assert "CHARGED" in page.locator(".marked mark.for").all_inner_texts()
    assert page.locator("#examples p").all_text_contents() == [e.text for e in expected.neighbors]
    page.get_by_label("Text").fill("volcano zebra")
    page.get_by_text("Abstained: nothing known").wait_for()
    assert page.locator("mark, #examples li").count() == 0
    assert all(url.startswith(served.url) for url in requested)
    assert complaints == []


def test_the_page_takes_a_token_and_keeps_markup_as_text(serve, page):
    token = "a-token-for-these-tests"
    model = textkin.train([f"我的猫 {MARKUP}", "狗 dog"], [MARKUP, "dog"], ids=[MARKUP, "2"])
    page.goto(serve(model, token=token).url)
    page.get_by_label("Text").fill(f"猫和 {MARKUP}")
    page.get_by_label("Token").fill("wrong")
    page.locator("#token[aria-invalid=true] + :text('That is not the token.')").wait_for()
    page.get_by_label("Token").fill(token)
    page.wait_for_selector("#answer")
    assert (page.inner_text("#decision"), page.inner_text("#locked form")) == (MARKUP, "")
    assert page.locator(".marked mark").first.inner_text() == "猫"
    assert page.locator("img").count() == 0


def open_with(page, served, text):
    page.goto(served.url)
    page.get_by_label("Text").fill(text)
    page.wait_for_selector("#answer")


def test_an_open_page_follows_a_stop_and_a_restart_with_another_model(serve, page, tiny):
    served = serve(precision=0.9)
    open_with(page, served, "refund my money")
    assert page.text_content("#precision option:checked").startswith("90%: answers")
    served.stop()
    page.get_by_text("The service cannot be reached.").wait_for()
    assert page.is_hidden("#answer")
    serve(tiny, precision=0.8, port=served.port)
    page.get_by_text("Abstained: precision not supported").wait_for()
    assert page.text_content("#precision option:checked") == "80%: not supported (default)"
    assert "from 4 labelled rows" in page.inner_text("#about")


def test_an_open_page_follows_a_reload(serve, page, tiny):
    served = serve()
    open_with(page, served, "refund my money")
    served.service.swap(tiny)
    page.locator("#examples p:text-is('refund is late')").wait_for()
    assert page.locator("#precision option").all_text_contents()[1] == "90%: not supported"


def test_a_service_that_hangs_leaves_no_old_answer(serve, page, monkeypatch):
    served, released, text = serve(), threading.Event(), "I forgot my password"
    open_with(page, served, CARD)
    explain = served.service.responder.explain
    monkeypatch.setattr(
        served.service.responder, "explain", lambda *asked: released.wait(60) and explain(*asked)
    )
    page.get_by_label("Text").fill(text)
    page.locator("#notice:text-is('The service has not answered yet.')").wait_for()
    assert page.is_hidden("#answer")
    released.set()
    page.wait_for_selector("#answer")
    assert (page.text_content(".marked"), page.is_hidden("#notice")) == (text, True)


def test_several_labels_have_their_own_words_and_no_tag_has_a_name(serve, page, tags_model):
    open_with(page, serve(tags_model), "invoice password")
    for label, word in (("billing", "invoice"), ("login", "password")):
        block = page.locator(".evidence", has_text=f"For {label}")
        assert block.locator(".marked mark.for").all_inner_texts() == [word]
    page.get_by_label("Text").fill("hello, thanks")
    page.locator("#decision:text-is('[] (no tag)')").wait_for()


@pytest.mark.parametrize("share", [None, 0.99])
def test_a_text_that_abstains_gets_its_shortlist(serve, page, tickets_model, share):
    texts = [f"{a} {b}" for a, b in combinations(tickets_model.classes, 2)]
    text = texts[tickets_model.predict(texts).confidence.argmin()]
    expected = tickets_model.explain(text, 0.95, shortlist=share or 0.95)
    assert (expected.prediction, len(expected.shortlist) > 1) == (None, True)
    open_with(page, serve(precision=0.95, shortlist=share), text)
    assert page.locator("#choices li").all_inner_texts() == expected.shortlist
    page.get_by_label("Text").fill(CARD)
    page.locator("#status:text-is('Answered')").wait_for()
    assert page.is_hidden("#shortlist")
