import pytest

from textkin import InputError
from textkin.data.columns.classes import read_classes

NAMES = {"feedback": "", "card_arrival": "", "007": ""}
DESCRIBED = {"billing": "Bills", "login": "Cannot sign in, or has lost a password", "other": ""}
ROWS = 'billing,Bills\nlogin,"Cannot sign in, or has lost a password"\nother,\n'


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("c.txt", "feedback\ncard_arrival\n\n007\n", NAMES),
        ("c.txt", "name\nfeedback\ncard_arrival\n007\n", NAMES),
        ("c.csv", "feedback\ncard_arrival\n007\nfeedback \n", NAMES),
        ("c.csv", "Class name\r\nfeedback\r\ncard_arrival\r\n007", NAMES),
        ("c.csv", "id,category\n1,feedback\n2,card_arrival\n3,007\n", NAMES),
        ("c.json", '["feedback", "card_arrival", "007"]', NAMES),
        ("c.csv", ROWS, DESCRIBED),
        ("c.csv", "name,description\n" + ROWS, DESCRIBED),
        ("c.csv", "Our queues\n\nAbteilung,Beschreibung\n" + ROWS, DESCRIBED),
        ("c.csv", "description;owner;label\nBills;Ann;billing\n", {"billing": "Bills"}),
        ("c.txt", "billing\tBills\nlogin\tPasswords\n", {"billing": "Bills", "login": "Passwords"}),
    ],
)
def test_classes_are_read_as_people_list_them(tmp_path, name, content, expected):
    (tmp_path / name).write_bytes(content.encode())
    assert list(read_classes(tmp_path / name).items()) == list(expected.items())


@pytest.mark.parametrize(
    ("content", "message"),
    [("name,description\n", "names no class"), ("a,b,c\nd,e,f\n", "several columns")],
)
def test_an_unclear_list_is_refused(tmp_path, content, message):
    (tmp_path / "c.csv").write_text(content)
    with pytest.raises(InputError, match=message):
        read_classes(tmp_path / "c.csv")
