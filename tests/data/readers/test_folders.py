import pytest

from textkin.errors import InputError


def test_a_folder_has_one_subfolder_for_each_class(tmp_path, saved, rows_of):
    saved(
        "Die Rechnung für März ist zu hoch, bitte prüfen Sie das".encode("cp1252"),
        "billing/2024/a.txt",
    )
    saved("reset\nit", "login/b")
    saved(b"\x00\x01", "login/.DS_Store")
    saved(b"%PDF-1.4", "login/scan.pdf")
    (tmp_path / "login" / "loop").symlink_to(tmp_path)
    assert rows_of(tmp_path) == [
        ["id", "text", "label"],
        [
            "billing/2024/a.txt",
            "Die Rechnung für März ist zu hoch, bitte prüfen Sie das",
            "billing",
        ],
        ["login/b", "reset\nit", "login"],
        ["login/scan.pdf", "", "login"],
    ]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["train/pos/1.txt", "test/neg/1.txt"], "not classes"),
        (["part-1.csv", "part-2.csv"], "holds tables"),
        (["a/1.pdf", "b/2.pdf"], "plain text"),
    ],
)
def test_a_folder_of_something_else_is_refused(tmp_path, saved, rows_of, names, message):
    for name in names:
        saved("words", name)
    with pytest.raises(InputError, match=message):
        rows_of(tmp_path)
