import pytest

import textkin


@pytest.fixture(scope="module")
def worked(tickets):
    """A model with training rows, calibration rows and a pin."""
    texts, labels = tickets
    model = textkin.train(texts[:300], labels[:300]).calibrate(texts[300:], labels[300:])
    return model.update(["volcano zebra"], ["billing"])


@pytest.mark.parametrize(
    "rename",
    [
        {"billing": "money"},
        {"billing": "login", "login": "billing"},
        {"billing": "login", "login": "access"},
    ],
)
def test_a_rename_changes_names_and_nothing_else(worked, tickets, tmp_path, rename):
    worked.save(tmp_path / "m.kin")
    renamed = textkin.load(tmp_path / "m.kin").update(rename=rename)
    renamed.save(tmp_path / "m.kin")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.examples.parquet", "m.kin"]
    assert renamed.examples.labels == [rename.get(one, one) for one in worked.examples.labels]
    assert renamed.examples.roles == worked.examples.roles
    texts = [*tickets[0], "volcano zebra"]
    before, after = (model.predict(texts, 0.9).prediction for model in (worked, renamed))
    assert after == [rename.get(one, one) for one in before]
    assert not any("New classes" in note for note in renamed.notes)


def test_a_merge_is_the_model_of_the_merged_labels(tickets, tickets_model):
    texts, labels = tickets
    rename = {"returns": "orders", "delivery": "orders", "subscription": "billing"}
    merged = tickets_model.update(rename=rename)
    expected = textkin.train(texts, [rename.get(one, one) for one in labels])
    assert (merged.predict(texts).confidence == expected.predict(texts).confidence).all()
    assert "Merged 'billing', 'subscription' into 'billing'." in merged.notes


def test_several_labels_a_row_are_merged_within_the_row(tiny_rows):
    model = textkin.train(tiny_rows[0], [["a", "b"], ["b"], ["c"], ["c", "a"]])
    assert model.update(rename={"a": "b"}).examples.labels == [["b"], ["b"], ["c"], ["c", "b"]]


def test_rows_given_with_a_rename_use_the_new_names_or_a_retired_one(tiny):
    rename = {"billing": "login", "login": "access"}
    model = tiny.update(["pay", "charge", "locked"], ["billing", "login", "access"], rename=rename)
    assert model.examples.labels[4:] == ["login", "login", "access"]


@pytest.mark.parametrize(
    ("rename", "cause"),
    [
        ({"biling": "a"}, "no class 'biling'"),
        ({"billing": ""}, "one new label"),
        ({"billing": ["a"]}, "one new label"),
        ({"billing": "login"}, "only one class"),
        ({"billing": 1}, "several types"),
        ("billing=a", "mapping"),
    ],
)
def test_a_bad_rename_is_refused(tiny, rename, cause):
    with pytest.raises(textkin.InputError, match=cause):
        tiny.update(rename=rename)
