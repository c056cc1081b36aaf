import pytest

from textkin.errors import InputError

SENTENCES = [
    "Je n'ai pas reçu ma commande et je ne sais pas où elle est passée",
    "Le délai de livraison est dépassé",
    "Problème de connexion à mon compte",
    "J'aimerais être remboursé dès que possible",
    "La facture de février est erronée",
]
FRENCH = [["text", "label"], *([f"{SENTENCES[n % 5]} {n}", "a"] for n in range(150))]
CONTENT = "".join(f"{text},{label}\n" for text, label in FRENCH)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac_roman", "cp850"]
)
def test_a_file_reads_the_same_in_any_encoding(saved, rows_of, encoding):
    assert rows_of(saved(CONTENT.encode(encoding))) == FRENCH


@pytest.mark.parametrize("after", [b"", b",a\n", b",a\nmore,a\n"])
def test_utf8_that_is_cut_inside_a_character_is_refused_with_its_line(saved, rows_of, after):
    with pytest.raises(InputError, match=r"line 152.*--encoding"):
        rows_of(saved((CONTENT + "dépassé").encode()[:-1] + after))


def test_a_file_too_small_to_tell_is_refused_with_its_line(saved, rows_of):
    with pytest.raises(InputError, match=r"line 2.*--encoding"):
        rows_of(saved("text,label\nGröße,b\n".encode("mac_roman")))


@pytest.mark.parametrize("text", ["\x1b[31mred\x1b[0m", "a\x00b", "a ~{ab~} c", "caf\xe9\x07"])
def test_a_few_odd_characters_are_still_text(saved, rows_of, text):
    assert rows_of(saved(f"text,label\n{text},a\n"))[1] == [text, "a"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "mac_roman", "cp850"])
def test_the_encoding_is_found_past_a_long_ascii_head(saved, rows_of, encoding):
    content = "text,label\n" + ("plain words " * 100 + ",a\n") * 2_400 + CONTENT
    assert rows_of(saved(content.encode(encoding)))[-151:] == FRENCH


def test_one_line_in_a_code_page_is_not_guessed_at_in_a_long_file_either(saved, rows_of):
    content = "text,label\n" + ("plain words " * 100 + ",a\n") * 500 + "Größe für Müller,b\n"
    with pytest.raises(InputError, match=r"line 502.*--encoding"):
        rows_of(saved(content.encode("mac_roman")))


def test_ascii_that_is_cut_inside_its_only_other_character_is_refused(saved, rows_of):
    content = "label,text\n" + "a,my parcel is late again\n" * 150 + "b,café"
    with pytest.raises(InputError, match=r"line 152.*--encoding"):
        rows_of(saved(content.encode()[:-1]))


def test_a_named_encoding_wins_and_a_wrong_one_is_refused(saved, rows_of):
    path = saved("text,label\nok,a\nGröße,b\n".encode("mac_roman"))
    assert rows_of(path, encoding="mac_roman")[2] == ["Größe", "b"]
    with pytest.raises(InputError, match=r"line 3.*--encoding"):
        rows_of(path, encoding="utf-8")
