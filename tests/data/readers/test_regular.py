"""Whatever a file holds, the kernels and the Python readers give the same outputs or errors."""

import csv
import io
import json
import random

import pytest

from textkin.data.readers import regular_records, regular_rows, row_parser, source
from textkin.data.readers.tables import open_table
from textkin.data.writers.output import open_writer
from textkin.errors import InputError

WORDS = ["late", "fee", " ", "", ",", ";", "\t", '"', "'", "\n", "\r", "\r\n", "猫", "=1+", "'=a"]
SLIPS = [*WORDS, *"{}[]:\\-.e01\0\x0b\xa0", "\n\n", "\\u12", "tru", "9" * 5000, "e" + "9" * 20]


def sentence(rng):
    return "".join(rng.choices(WORDS, [20, 20, 20, *[1] * 12], k=rng.randrange(5)))


def delimited(rng):
    header = rng.choice([["id", "text", "label"], ["text", "label"], ["text"]])
    file, delimiter = io.StringIO(), rng.choice(",,;\t|")
    style = {
        "delimiter": delimiter,
        "quotechar": rng.choice('"""\''),
        "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "lineterminator": rng.choice(["\r\n", "\r\n", "\n", "\r"]),
    }
    rows = [[sentence(rng) for _ in header] for _ in range(rng.randrange(40))]
    csv.writer(file, **style).writerows([header, *rows])
    return file.getvalue(), ".tsv" if delimiter == "\t" else ".csv"


def json_value(rng, depth):
    if depth and rng.random() < 0.1:
        return [json_value(rng, depth - 1) for _ in range(rng.randrange(3))]
    if depth and rng.random() < 0.05:
        return json_record(rng, depth - 1)
    scalars = [None, True, False, 0, -12, 1.5, -1e-7, float("nan"), "\ud800", "\0"]
    return rng.choice(scalars) if rng.random() < 0.4 else sentence(rng)


def json_record(rng, depth=3):
    keys = rng.choices(
        ["text", "id", "a", "a.id", "猫", "", "guess"], [50, 50, 20, 2, 2, 2, 1], k=3
    )
    return {key: json_value(rng, depth) for key in keys if depth == 3 or rng.random() < 0.7}


def json_lines(rng):
    marks, end = rng.choice([(",", ":"), (", ", ": "), (" ,\t", " : ")]), rng.choice(["\n", "\r\n"])
    lines = [
        json.dumps(json_record(rng), separators=marks, ensure_ascii=rng.random() < 0.8)
        for _ in range(rng.randrange(40))
    ]
    return end.join(lines) + end * rng.randrange(3), ".jsonl"


def damaged(text, rng):
    for _ in range(rng.choice([0, 0, 1, 1, 3])):
        place = rng.randint(0, len(text))
        text = text[:place] + rng.choice(SLIPS) + text[place + rng.randrange(2) :]
    return text


def outcome(path, output):
    try:
        table = open_table(path)
        with open_writer(output, [table], {"guess": str}) as write:
            for batch in table.batches():
                write(batch, {"guess": batch.strings("text")})
    except InputError as error:
        return str(error)
    if output.suffix == ".parquet":
        return [row for b in open_table(output).batches() for row in b.arrow.to_pylist()]
    return output.read_bytes(), table.notes


@pytest.mark.parametrize(
    ("make", "module"), [(delimited, regular_rows), (json_lines, regular_records)]
)
def test_kernels_change_no_byte_note_or_error(make, module, tmp_path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda _: None)
    monkeypatch.setattr(module, "MAX_BLOCK_LINES", 7)
    monkeypatch.setattr(source, "MAX_BLOCK_LINES", 7)
    monkeypatch.setattr(row_parser, "SAMPLE_ROWS", 0)
    refused = 0
    for seed in range(400):
        rng = random.Random(seed)
        text, suffix = make(rng)
        path = tmp_path / f"in{suffix}"
        path.write_bytes(damaged(text, rng).encode(errors="backslashreplace"))
        output = tmp_path / f"out{rng.choice([suffix, suffix, '.csv', '.jsonl', '.parquet'])}"
        monkeypatch.setattr(source, "BLOCK_BYTES", rng.choice([200, 1 << 20]))
        outcomes = []
        for least in (0, 1 << 30):
            monkeypatch.setattr(source, "KERNEL_CHARACTERS", least)
            outcomes.append(outcome(path, output))
        assert outcomes[0] == outcomes[1], seed
        refused += isinstance(outcomes[0], str)
    assert 10 < refused < 200


@pytest.mark.parametrize(
    ("name", "header", "line", "kind"),
    [
        ("a.csv", "id,text\r\n", '7,"late,\n ""猫"""\r\n', regular_rows.PackedBatch),
        ("a.csv", "text\n", '"late,\n ""猫"""\n', regular_rows.PackedBatch),
        (
            "a.jsonl",
            "",
            '{"a": [{"b": -1.5e3}, null], "text": "late,\\n \\"\\u732b\\""}\n',
            regular_records.ScannedBatch,
        ),
    ],
)
def test_a_kernel_takes_every_row_of_a_large_clean_file(saved, name, header, line, kind):
    batches = list(open_table(saved(header + line * 40_000, name)).batches())
    assert {type(batch) for batch in batches} == {kind}
    assert [text for b in batches for text in b.strings("text")] == ['late,\n "猫"'] * 40_000


def test_an_early_blank_line_does_not_shorten_the_sample(saved):
    table = open_table(saved("id,text\n1,first\n\n" + "2,a late fee\n" * 20_000))
    assert len(table.sample["text"]) == 1_000
