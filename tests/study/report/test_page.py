import numpy as np
import pytest

import textkin
from textkin.study.report.findings import ModelFindings, RowFindings
from textkin.study.report.page import write_report

FOUR = ["refund my money", "refund is late", "reset my password", "password expired"]
MARKUP = '</td><script>document.title="run"</script><img src="x.png"> {{ 7 * 7 }}'


@pytest.fixture
def show(phone, tmp_path):
    def show(model, evaluation=None, title="A report"):
        findings = RowFindings(model, evaluation) if evaluation else ModelFindings(model)
        write_report(findings, tmp_path / "report.html", title)
        return phone(tmp_path / "report.html")

    return show


def cells(page, table):
    script = "rows => rows.map(row => [...row.cells].map(cell => cell.innerText.trim()))"
    return page.locator(f"{table} tbody tr:visible").evaluate_all(script)


def test_the_figures_are_those_of_the_rows(show, tickets):
    texts, labels = tickets
    model = textkin.train(texts[::2], labels[::2])
    evaluation = model.evaluate(texts[1::2], labels[1::2], 0.8)
    result, truth, page = evaluation.result, np.array(labels[1::2]), show(model, evaluation)
    right = np.array(result.guess) == truth
    assert page.locator(".tile strong").first.inner_text() == f"{right.mean():.1%}"

    sure = np.array([reason is None for reason in result.reason])
    points = page.locator("#curve circle title").all_text_contents()
    assert f"Answered: 80%, {100 * sure.mean():.4g}%" in points
    assert f"Answers that are right: 80%, {100 * right[sure].mean():.4g}%" in points

    answered = np.array(result.prediction) == "billing"
    billing = next(row for row in cells(page, "#classes") if row[0] == "billing")
    assert billing[5:7] == [str(answered.sum()), f"{right[answered].mean():.1%}"]

    guesses = page.locator(".matrix thead bdi").all_inner_texts()
    for name, *counts in cells(page, ".matrix"):
        given = np.array(result.guess)[truth == name]
        assert [int(count or 0) for count in counts] == [(given == g).sum() for g in guesses]

    worst = np.where(right, -1, result.confidence).argmax()
    assert cells(page, "#errors")[0][2:4] == [truth[worst], result.guess[worst]]


def test_users_text_stays_text(show):
    model = textkin.train(FOUR, [MARKUP, MARKUP, "login", "login"])
    texts = [f"reset my password {MARKUP}\u202e", "refund"]
    evaluation = model.evaluate(texts, [MARKUP, f"new {MARKUP}"], ids=[MARKUP, "2"])
    page = show(model, evaluation, MARKUP)
    assert page.title() == MARKUP
    assert page.locator("script, img").count() == 0
    shown = [MARKUP, f"reset my password {MARKUP}\\u202e", MARKUP, "login"]
    assert shown in [row[:4] for row in cells(page, "#errors")]
    assert f"new {MARKUP[:30]}" in page.locator(".notice").first.inner_text()


def test_many_classes_fold_away_and_confusions_become_a_list(show):
    texts, labels = [f"word{number}" for number in range(150)], list(range(150))
    truth = [*labels[:110], *labels[111:], labels[110]]
    model = textkin.train(texts * 2, labels * 2)
    page = show(model, model.evaluate(texts, truth))
    assert page.locator(".matrix").count() == 0
    assert all(int(true) != int(guess) for true, guess, *_ in cells(page, "#confusions"))
    assert len(cells(page, "#classes")) == len(cells(page, "#confusions")) == 15
    page.locator("#classes summary").click()
    assert len(cells(page, "#classes")) == 150


def test_several_labels_a_row_show_every_label_and_no_shortlist(show, tickets):
    texts, labels = tickets
    tagged = [[label] + ["question"] * ("?" in text) for text, label in zip(*tickets, strict=True)]
    page = show(textkin.train(texts, tagged))
    assert "this model gives several labels" in page.locator(".offer").last.inner_text()
    assert {row[0] for row in cells(page, "#classes")} == {*labels, "question"}
    assert page.locator(".notice").count() == 0


def test_undefined_figures_are_dashes_when_nothing_is_answered(show):
    model = textkin.train(FOUR, ["a", "a", "b", "b"])
    page = show(model, model.evaluate(["", "volcano"], ["a", "b"]))
    assert page.locator(".tile", has_text="Precision").locator("strong").inner_text() == "-"
    reasons = page.locator(".tile", has_text="Abstained").locator("small").all_inner_texts()
    assert reasons == ["1 row: empty", "1 row: nothing known"]
