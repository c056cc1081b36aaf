import os
import re

import pytest

TEXT = "I was charged twice for my parcel"


def test_it_shows_the_decision_its_words_their_sum_and_the_examples(cli, model_file, tickets_model):
    told = cli("explain", model_file, TEXT, "--neighbors", 2, "--json").json
    expected = tickets_model.explain(TEXT, neighbors=2)
    assert told == expected.as_dict()
    out = cli("explain", model_file, TEXT, "--neighbors", 2).out
    lines = [line.split() for line in out.splitlines()]
    assert ["Decision", expected.guess] in lines
    assert ["Runner-up", expected.runner_up] in lines
    strongest = (expected.words[0], expected.words[-1])
    assert " ".join(f"{word.term} {word.weight:+.2f}" for word in strongest).split() in lines
    *parts, total = out.split("log odds:\n")[1].split("\n\n")[0].splitlines()
    assert total.split() == ["Total", f"{expected.score:+.2f}"]
    assert sum(float(part.split()[-1]) for part in parts) == pytest.approx(expected.score, abs=0.03)
    assert f"(id {expected.neighbors[0].id}," in out
    assert " ".join(expected.neighbors[0].text.split())[:40] in out


def test_the_text_may_come_from_standard_input(cli, model_file):
    piped = cli("explain", model_file, "-", "--json", stdin=f"{TEXT}\n".encode("utf-16"))
    assert piped.json == cli("explain", model_file, TEXT, "--json").json


def test_the_model_file_alone_is_enough(cli, tiny):
    os.remove("tiny.examples.parquet")
    ran = cli("explain", tiny, "money")
    assert "billing (id 1," in ran.out
    assert "refund" not in ran.out
    assert "no texts are shown" in ran.err


@pytest.mark.parametrize(("text", "reason"), [("", "empty"), ("volcano zebra", "nothing known")])
def test_a_text_with_no_evidence_gets_a_reason_and_no_argument(cli, model_file, text, reason):
    out = cli("explain", model_file, text).out
    assert f"abstain: {reason}" in out
    assert "log odds" not in out
    assert "Nearest" not in out


def test_a_precision_can_make_it_abstain(cli, tiny):
    told = cli("explain", tiny, "refund", "--precision", 0.99, "--json").json
    assert (told["guess"], told["prediction"]) == ("billing", None)


@pytest.mark.parametrize("method", ["knn", "medoid", "svm"])
def test_other_methods_are_explained(cli, write_csv, four_rows, method):
    cli("train", write_csv("t.csv", four_rows), "--method", method)
    assert "The lead of login over billing" in cli("explain", "model.kin", "password").out


def test_several_labels_get_their_own_words_and_no_tag_has_a_name(cli, tags_model):
    tags_model.save("tags.kin")
    out = cli("explain", "tags.kin", "invoice password").out
    assert re.search(r"For billing +Against billing *\ninvoice ", out)
    assert re.search(r"For login +Against login *\npassword ", out)
    out = cli("explain", "tags.kin", "hello, thanks").out
    assert re.search(r"Decision +\[\] \(no tag\)\n", out)
    assert "[] (id " in out
    assert "several labels" in cli("explain", "tags.kin", "hello", "--shortlist", 0.9).error


def test_it_shows_a_shortlist(cli, model_file, tickets_model):
    expected = tickets_model.predict([TEXT], shortlist=0.99).shortlist[0]
    command = "explain", model_file, TEXT, "--shortlist", 0.99
    assert cli(*command, "--json").json["shortlist"] == expected
    assert re.search(f"Shortlist +{', '.join(expected)}\n", cli(*command).out)
