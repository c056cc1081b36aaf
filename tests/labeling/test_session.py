import random
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

import textkin
from textkin.errors import InputError
from textkin.labeling.session import Session
from textkin.labeling.store import Store
from textkin.labeling.texts import Texts, key_of

TEXTS = [f"text {number}" for number in range(50)]


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path / "a.db")) as store:
        yield store


def label_all(session, count=None, random_only=False):
    shown = []
    while len(shown) != count and (item := session.next_item(random_only)):
        session.decide(item.key, ["a"], item.picked)
        shown.append(item)
    return shown


def test_every_text_is_shown_once_and_one_in_five_at_random_without_suggestions(store):
    texts = Texts([*TEXTS, "text  1 ", "", " "])
    session = Session(store, texts, {})
    session.offer(texts.choosable[::-1], {key: [("a", 0.9)] for key in texts.by_key})
    shown = label_all(session)
    assert sorted(item.text for item in shown) == sorted(TEXTS)
    assert [item.picked for item in shown] == ["random", *["chosen"] * 4] * 10
    assert [bool(item.suggestions) for item in shown] == [False, *[True] * 4] * 10
    assert session.item(shown[0].key).suggestions == []


def test_the_random_rows_do_not_depend_on_what_was_chosen(store):
    session = Session(store, Texts(TEXTS), {})
    session.offer(session.texts.choosable[::-1], {})
    shown = label_all(session, 20) + label_all(session, 21, random_only=True)
    drawn = [item.key for item in shown if item.picked == "random"]
    assert drawn == session.texts.random_order[:25]
    assert session.table()["picked"].count("random") == 25


def test_a_text_is_drawn_in_proportion_to_its_copies():
    firsts = [Texts([f"rare {n}", *[f"common {n}"] * 3]).random_order[0] for n in range(1000)]
    assert 700 < sum(key == key_of(f"common {n}") for n, key in enumerate(firsts)) < 800


@given(st.lists(st.sampled_from(["a", "b", "skip", "undo", "change", "restart"]), max_size=25))
def test_no_history_loses_or_misplaces_a_decision(tmp_path_factory, actions):
    texts, generator, made = list(TEXTS), random.Random(0), []
    with closing(Store(tmp_path_factory.mktemp("history") / "a.db")) as store:
        session = Session(store, Texts(texts), {})
        for action in actions:
            if action == "restart":
                generator.shuffle(texts)
                session = Session(store, Texts([f"{text}\r\n" for text in texts]), {})
            elif action == "undo" and made:
                assert session.undo(session.log[-1].number).text.strip() == made.pop()[0]
            else:
                changing = action == "change" and made
                item = session.item(key_of(made[0][0])) if changing else session.next_item()
                session.decide(item.key, None if action == "skip" else [action], item.picked)
                made.append((item.text.strip(), action))
        table = Session(store, Texts(texts[:3]), {}).table()
    expected = {text: label for text, label in dict(made).items() if label != "skip"}
    assert dict(zip(map(str.strip, table["text"]), table["label"], strict=True)) == expected


def test_a_stale_undo_takes_back_nothing(store):
    session = Session(store, Texts(TEXTS), {})
    first, _ = label_all(session, 2)
    session.decide(first.key, ["b"], "chosen")
    with pytest.raises(InputError, match="another tab"):
        session.undo(1)
    assert (session.table()["label"], session.table()["picked"][0]) == (["b", "a"], "random")


def test_classes_keep_one_spelling_and_a_mistyped_one_goes_with_its_undo(store):
    session = Session(store, Texts(TEXTS), {"Billing": "money"})
    session.decide(key_of("text 1"), [" billing", "BILLING"], "chosen")
    session.decide(key_of("text 2"), ["logn"], "chosen")
    assert session.table()["label"] == ["Billing", "logn"]
    session.undo(2)
    assert session.classes == {"Billing": "money"}
    for unreadable in ("", "nan", '["a"]', "a\nb"):
        with pytest.raises(InputError, match="Rename"):
            session.decide(key_of("text 2"), [unreadable], "chosen")


def test_the_table_has_lists_once_a_text_has_no_tag_and_a_row_for_each_id(store):
    session = Session(store, Texts(["x", "y \ud83d", "x"], ["1", "2", "3"]), {})
    session.decide(key_of("x"), ["a"], "chosen")
    session.decide(key_of("y ?"), [], "chosen")
    table = session.table()
    assert (table["id"], table["label"]) == (["1", "3", "2"], [["a"], ["a"], []])


def test_a_label_that_the_model_could_not_learn_is_refused(store, tiny_rows):
    model = textkin.train(tiny_rows[0], [1, 1, 2, 2])
    session = Session(store, Texts(["x"]), {"1": "", "2": ""}, model)
    for labels, message in [([], "one label"), (["1", "2"], "one label"), (["new"], "not names")]:
        with pytest.raises(InputError, match=message):
            session.decide(key_of("x"), labels, "chosen")
    assert store.decisions() == []
