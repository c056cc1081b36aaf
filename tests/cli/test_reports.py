"""A report page says what the terminal and the JSON say."""

import json
from pathlib import Path

import pytest

import textkin


def squeezed(lines):
    return {" ".join(line.split()) for line in lines}


def assert_page_repeats(page, out):
    """Each figure on the page is a line of the terminal's, and each offer there is on the page."""
    lines = squeezed(out.splitlines())
    tiles = squeezed(page.locator(".tile").all_inner_texts())
    assert [tile.split()[0] for tile in tiles - lines] == ["Calibration"]
    offers = {line for line in lines if line.startswith("--")}
    assert squeezed(page.locator(".offer").all_inner_texts()) == offers != set()


@pytest.fixture
def fresh_csv(tickets_csv):
    return tickets_csv.with_name("fresh-tickets.csv")


@pytest.fixture
def tagged(tickets):
    """The name of a file in which only two classes are tags."""
    tags = ([label] if label in ("billing", "login") else [] for label in tickets[1])
    rows = [json.dumps({"text": t, "label": tag}) for t, tag in zip(tickets[0], tags, strict=True)]

    def write(name, part):
        Path(name).write_text("\n".join(rows[part]), encoding="utf-8")
        return name

    return write


def test_a_precision_can_be_chosen_from_the_page_of_train(cli, tickets_csv, phone):
    out = cli("train", tickets_csv, "--report", "page.html").out
    page, model = phone("page.html"), textkin.load("model.kin")
    assert_page_repeats(page, out)
    highest = model.promise(0.99).highest_supported
    assert f"0.99 is not supported yet: the highest supported is {highest:.2f}" in out
    points = page.locator("#curve circle title").all_text_contents()
    for percent in (90, 95, 99):
        assert f"Answered: {percent}%, {100 * model.promise(percent / 100).coverage:.4g}%" in points


@pytest.mark.parametrize(
    ("options", "warning"),
    [
        ("", "flatter it"),
        ("--precision 0.999", "cannot support 99.9% precision"),
        ("--precision 0.95 --per-class", "classes, so their rows abstain"),
        ("--shortlist 0.999", "every class is listed"),
    ],
)
def test_warnings_top_the_page_of_evaluate(cli, model_file, tickets_csv, phone, options, warning):
    command = ["evaluate", model_file, tickets_csv, *options.split()]
    ran, page = cli(*command, "--report", "page.html"), phone("page.html")
    notices = page.locator("main > .notice").all_inner_texts()
    assert notices == cli(*command, "--json").json["warnings"] == ran.err.splitlines()[1:-1]
    assert warning in page.locator("main > *").first.inner_text()
    assert_page_repeats(page, ran.out)


def test_shortlists_have_their_mean_length(cli, tickets_csv, tickets_model, fresh_csv):
    lists = tickets_model.estimate_at(shortlist=0.95).result.shortlist
    mean = sum(map(len, lists)) / len(lists)
    assert f"--shortlist 0.95 would list {mean:.2f} classes" in cli("train", tickets_csv).out
    command = ["evaluate", "model.kin", fresh_csv, "--precision", 0.95, "--shortlist", 0.95]
    found, lines = (
        cli(*command, "--json").json["shortlist"],
        squeezed(cli(*command).out.split("\n")),
    )
    assert f"Mean length {found['mean_length']:.2f} classes, on {found['rows']} rows" in lines
    assert (
        f"Right class listed, if abstained {found['abstained_coverage']:.1%} of those rows" in lines
    )


def test_too_few_rows_for_shortlists_are_said_to_be(cli, tiny):
    assert "0.95 is not supported. Shortlists at 95% need" in cli("train", "tiny.csv").out


def test_no_tag_is_counted(cli, tagged, tickets, phone):
    untagged = [label not in ("billing", "login") for label in tickets[1]]
    trained = cli("train", tagged("train.jsonl", slice(360)), "--json").json
    assert trained["no_tag_rows"] == sum(untagged[:360])
    assert "several labels" in trained["shortlist"]["shortfall"]
    command = ["evaluate", "model.kin", tagged("test.jsonl", slice(360, None))]
    out = cli(*command, "--report", "page.html").out
    assert f"of {sum(untagged[360:])} rows with no tag are guessed so" in out
    assert_page_repeats(phone("page.html"), out)
    assert "several labels" in cli(*command, "--shortlist", 0.9).error


def test_pinned_rows_are_counted_apart(cli, tiny, write_csv):
    cli("update", tiny, write_csv("fix.csv", [("sue you", "legal")]))
    out = cli("evaluate", tiny, "fix.csv", "tiny.csv", "--precision", 0.95).out
    assert "Pinned 20.0% 1 row: answered by a correction" in squeezed(out.splitlines())


def test_the_page_of_two_models_opens_with_the_verdict(cli, tiny, model_file, fresh_csv, phone):
    out = cli("evaluate", model_file, fresh_csv, "--against", tiny, "--report", "page.html").out
    page = phone("page.html")
    assert page.locator("main > *").first.inner_text() == out.splitlines()[0]
    classes = page.locator(".changes", has_text="Classes that gained").locator("tbody tr")
    assert squeezed(out.splitlines()) >= squeezed(classes.all_inner_texts()) != set()
