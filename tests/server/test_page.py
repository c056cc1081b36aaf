import textkin

MARKUP = "<img src=x onerror=alert(1)>"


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
    assert page.text_content("#marked") == text
    assert "CHARGED" in page.locator("#marked mark.for").all_inner_texts()
    assert page.locator("#examples p").all_text_contents() == [e.text for e in expected.neighbors]
    page.get_by_label("Text").fill("zzzqx")
    page.get_by_text("Abstained: nothing known").wait_for()
    assert all(url.startswith(served.url) for url in requested)
    assert complaints == []


def test_the_page_takes_a_token_and_keeps_markup_as_text(serve, page):
    token = "a-token-for-these-tests"
    model = textkin.train([f"我的猫 {MARKUP}", "狗 dog"], [MARKUP, "dog"], ids=[MARKUP, "2"])
    page.goto(serve(model, token=token).url)
    page.get_by_label("Text").fill(f"猫和 {MARKUP}")
    page.get_by_label("Token").fill("wrong")
    page.get_by_text("That is not the token.").wait_for()
    page.get_by_label("Token").fill(token)
    page.wait_for_selector("#answer")
    assert page.inner_text("#decision") == MARKUP
    assert page.locator("#marked mark").first.inner_text() == "猫"
    assert page.locator("img").count() == 0
