import pytest

import textkin
from textkin.cli.renames import parse_renames


@pytest.mark.parametrize(
    ("arguments", "classes", "expected"),
    [
        ([" Billing = money "], ["billing", "login"], {"billing": "money"}),
        (["a=b", "b=a"], ["a", "b"], {"a": "b", "b": "a"}),
        (["a=p=1"], ["a", "b"], {"a": "p=1"}),
        ([r"a\=b=c"], ["a", "a=b"], {"a=b": "c"}),
        ([r"a=b\=c"], ["a", "a=b"], {"a": "b=c"}),
        (["007=7"], ["007", "8"], {"007": "7"}),
        (["1=2", "3=40"], [1, 2, 3], {1: 2, 3: 40}),
        (["1.5=2.5"], [1.5, 2.0], {1.5: 2.5}),
        (["1=spam"], [0, 1], {0: "0", 1: "spam"}),
        (["1=007"], [0, 1], {0: "0", 1: "007"}),
        (["true=False", "false=True"], [True, False], {True: False, False: True}),
    ],
)
def test_names_are_read_as_the_model_has_them(arguments, classes, expected):
    assert repr(parse_renames(arguments, classes)) == repr(expected)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a"], "needs OLD=NEW"),
        (["a= "], "needs OLD=NEW"),
        (["z=a"], "no class 'z'. Its classes are a, a=b"),
        (["a=b=c"], "several ways"),
        (["a=x", "a=y"], "two new names"),
        (["a=x;y"], "label separator"),
    ],
)
def test_an_unclear_rename_is_refused(arguments, cause):
    with pytest.raises(textkin.InputError, match=cause):
        parse_renames(arguments, ["a", "a=b"], ";")


def test_pins_follow_and_nothing_is_set_aside(cli, tiny, write_csv, snapshot):
    cli("update", tiny, write_csv("t.csv", [("sue you", "legal")]))
    files = snapshot().keys()
    ran = cli("update", tiny, "--rename", "legal=Law", "--rename", "login=billing")
    assert "Renamed 'legal' to 'Law'." in ran.out
    assert snapshot().keys() == files
    model = textkin.load(tiny)
    assert (model.classes, model.predict(["sue you"]).prediction) == (["billing", "Law"], ["Law"])
