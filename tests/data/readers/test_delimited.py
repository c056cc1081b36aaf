import csv
import gzip
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from textkin.data import limits
from textkin.data.cells import unguarded
from textkin.data.readers import source
from textkin.data.readers.tables import open_table
from textkin.errors import InputError

ROWS = [
    ["text", "label"],
    ["refund my money, café", "billing"],
    ["refund is late", "billing"],
    ["reset my password", "login"],
    ["password expired", "login"],
]


def written(rows=ROWS, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        written().rstrip(),
        written(delimiter=";"),
        written(delimiter="\t"),
        written(delimiter="|"),
        written(lineterminator="\r"),
        written(quotechar="'"),
        written(quotechar="'", quoting=csv.QUOTE_ALL),
        written().encode("utf-8-sig"),
        written().encode("utf-16"),
        written().encode("utf-16-le"),
        written().encode("cp1252"),
        gzip.compress(written().encode()),
        "sep=;\n" + written(delimiter=";"),
        "Tickets for March\n\n" + written(),
        "Tickets,\nExported:,2024-03-01\n,\n" + written(),
        written().replace("\r\n", "\r\n\r\n,\r\n"),
        written(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    ],
)
@pytest.mark.parametrize("name", ["data.csv", "data"])
def test_ordinary_forms_read_like_the_clean_file(saved, rows_of, content, name):
    assert rows_of(saved(content, name)) == ROWS


cells = st.text(st.sampled_from("ab 7é猫,;|\t\"'\\\n\r\x1b\u2028"), max_size=12)
cells = cells.filter(lambda cell: unguarded([cell]) == [cell])  # The guard has its own tests.


@settings(max_examples=300)
@given(
    body=st.lists(st.tuples(cells, cells), max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_tables_in_random_dialects_read_back_the_same(
    saved, rows_of, body, delimiter, quoting, ending, encoding, pack
):
    rows = [["id", "text", "label"], *([f"00{n}", *row] for n, row in enumerate(body))]
    lines = [written([row], delimiter=delimiter, quoting=quoting)[:-2] for row in rows]
    assert rows_of(saved(pack(ending.join(lines).encode(encoding)))) == rows


@pytest.mark.parametrize("block", [16, 17, 31, 64])
def test_block_edges_cut_no_row_character_or_line_end(saved, rows_of, monkeypatch, block):
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    rows = [["id", "text"], *([str(n), f'猫 "{n}"\r\n' * n] for n in range(30))]
    assert rows_of(saved(written(rows)), encoding="utf-8") == rows


@pytest.mark.parametrize("delimiter", [",", "\t"])
@pytest.mark.parametrize("clean_rows", [0, 2_500])
def test_bare_quotes_lose_and_merge_no_row(saved, rows_of, delimiter, clean_rows):
    texts = ['27" monitor', '"never closed', "plain", '"Hello" she said', 'say "hi"', '"open again']
    rows = [["text", "label"], *[["fine", "a"]] * clean_rows, *([text, "b"] for text in texts)]
    assert rows_of(saved("\n".join(map(delimiter.join, rows)))) == rows


def test_two_bare_quotes_in_a_tsv_do_not_pair_up(saved, rows_of):
    rows = [["text", "label"], ['"it began', "a"], ["middle", "b"], ['it is 27"', "a"]]
    assert rows_of(saved("\n".join(map("\t".join, rows)), "data.tsv")) == rows


def test_a_stray_quote_leaves_the_quoted_cells_beside_it_alone(saved, rows_of):
    path = saved('text,label\n"Hello" she said,"a, b"\n"late, again" ,c\n')
    assert rows_of(path)[1:] == [['"Hello" she said', "a, b"], ["late, again", "c"]]


def test_backslash_escaped_quotes(saved, rows_of):
    assert rows_of(saved('text,label\n"say \\"hi\\", ok",a\n'))[1] == ['say "hi", ok', "a"]


def test_without_a_header_the_first_row_is_data(saved, rows_of):
    assert rows_of(saved(written(ROWS[1:]))) == [["column_1", "column_2"], *ROWS[1:]]


def test_a_label_that_is_a_usual_column_name_makes_no_header(saved, rows_of):
    rows = [["how do I pay", "question"], ["it crashes on start", "bug"]] * 2
    assert rows_of(saved(written(rows)))[1:] == rows


@pytest.mark.parametrize("header", [["a", "b"], ["what they said", "route"], ["0", "1"]])
def test_a_header_of_unusual_names_is_found(saved, rows_of, header):
    assert rows_of(saved(written([header, *ROWS[1:]])))[0] == header


def test_flags_overrule_the_header_guess(saved, rows_of):
    assert rows_of(saved(written()), header=False)[1:] == ROWS
    assert rows_of(saved(written(ROWS[1:])), header=True) == ROWS[1:]


def test_one_column_keeps_its_commas_and_its_empty_texts(saved, rows_of):
    path = saved('text\nlate, again\n\n"two\nlines"\nyes, \uffff\n\n')
    assert rows_of(path) == [["text"], ["late, again"], [""], ["two\nlines"], ["yes, \uffff"]]


@pytest.mark.parametrize(
    "lines",
    [
        ["refund, please", "reset it, now", "hello, question"],
        ["refund,please", "password,expired"],
        ["one line, one comma"],
        ["question", "", '"open', "last"],
        [f"where is my order,{n % 2}" for n in range(50)],
        ["[urgent] help", "{name} is wrong"],
    ],
)
def test_plain_lines_on_standard_input_stay_whole(piped, rows_of, lines):
    assert rows_of(piped("\n".join(lines) + "\n")) == [["text"], *([line] for line in lines)]


def test_a_table_on_standard_input_is_a_table(piped, rows_of):
    assert rows_of(piped(written())) == ROWS
    assert rows_of(piped(gzip.compress(written().encode()))) == ROWS


def test_a_ten_megabyte_cell_is_read_whole(saved, rows_of):
    rows = [["text", "label"], ["a line, of words\n" * 600_000, "a"], ["short", "b"]]
    assert rows_of(saved(written(rows))) == rows


def test_batches_are_bounded(saved):
    table = open_table(saved("text,label\n" + "some words,a\n" * 100_000))
    sizes = list(map(len, table.batches()))
    assert sum(sizes) == 100_000
    assert max(sizes) < 40_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\nfine,a\nlate, again,b\n", "line 3: 3 cells"),
        ('label,text\na,"one, two"\nb,"cut\nsho', "line 3: a quoted cell is not closed"),
        (gzip.compress(written().encode())[:-12], "cut short"),
        (bytes(range(256)) * 4, "does not look like text"),
        ("a," * limits.MAX_COLUMNS + "a\n", "columns, the limit"),
    ],
    ids=["extra cell", "open quote", "cut gzip", "binary", "wide"],
)
def test_a_broken_file_is_refused_with_its_cause(saved, rows_of, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(content))


def test_an_endless_line_and_a_packed_bomb_are_refused(saved, rows_of, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_CHARACTERS", 1_000)
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 1_000)
    with pytest.raises(InputError, match="limit for one document"):
        rows_of(saved("x" * 2_000))
    with pytest.raises(InputError, match="unpacks to over"):
        rows_of(saved(gzip.compress(b"a\n" * 5_000_000)))


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("banking77-train.csv", 10_003),
        ("github-issues-train.csv", 530),
        ("waimai_10k.csv", 11_987),
        ("agnews-test.csv", 3_850),
        ("germeval2018-test.txt", 3_532),
    ],
)
def test_public_files_have_their_row_counts(public_files, name, rows):
    assert sum(map(len, open_table(public_files / name).batches())) == rows


def test_spaces_after_separators_go_even_if_quoted_cells_have_none(saved, rows_of):
    path = saved('id, label, text\n1,"a, b", refund it\n2, c, reset it\n')
    assert rows_of(path)[1:] == [["1", "a, b", "refund it"], ["2", "c", "reset it"]]
