"""An id names one row for good, and is never one that the user could mean for another."""

import pytest

import textkin

FIX = ("sue you", "legal")


def texts_by_id():
    return textkin.load("m.kin").examples.texts_by_id()


def numbered(ids):
    return [(f"ticket {name} of {row}", "ab"[row % 2], name) for row, name in enumerate(ids)]


def test_ids_survive_a_second_file_that_has_none(user, rows):
    user.train("m.kin", numbered(range(10, 22)), rows)
    before = texts_by_id()
    assert list(before)[-5:] == ["21", "row-13", "row-14", "row-15", "row-16"]
    user.update("m.kin", remove=[12])
    assert before.items() - texts_by_id().items() == {("12", "ticket 12 of 2")}


def test_a_repeated_id_names_no_row_and_the_others_stay(front_ends):
    user, rows = front_ends["commands"], numbered([11, 11, *range(12, 24)])
    with pytest.raises(textkin.InputError, match="'11' names more than one row"):
        front_ends["library"].train("m.kin", rows)
    user.train("m.kin", rows)
    before = texts_by_id()
    with pytest.raises(textkin.TextkinError):
        user.update("m.kin", remove=[11])
    user.update("m.kin", remove=[12])
    assert before.items() - texts_by_id().items() == {("12", "ticket 12 of 2")}


def test_the_id_of_a_removed_row_is_not_given_again(user, rows):
    user.train("m.kin", rows)
    for last in 4, 5:
        user.update("m.kin", remove=[last])
        user.update("m.kin", [FIX])
    assert list(texts_by_id()) == ["1", "2", "3", "6"]


def test_nor_is_that_of_an_earlier_calibration_row(user, rows):
    user.train("m.kin", rows)
    user.calibrate("m.kin", [("a refund", "billing")])
    user.calibrate("m.kin", [("a password", "login")])
    assert list(texts_by_id())[4:] == ["calibration-6"]


def test_a_new_row_does_not_take_the_users_next_id(user):
    user.train("m.kin", numbered(range(1, 5)))
    user.update("m.kin", [FIX])
    user.update("m.kin", [("ticket 5", "a", 5), ("typed below it", "b", "")])
    assert list(texts_by_id())[4:] == ["row-5", "5", "row-6"]


def test_a_made_up_id_avoids_those_that_look_like_it(user, rows):
    user.train("m.kin", numbered(["row-3", "row-9"]), rows[:1])
    user.update("m.kin", remove=["row-12"])
    user.update("m.kin", [FIX])
    assert list(texts_by_id()) == ["row-3", "row-9", "row-13"]
