import json

import pandas as pd
import pytest

from textkin.errors import InputError

ROWS = [["text", "label"], ["refund is late", "billing"], ["password expired", "login"]]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])
RECORDS = FRAME.to_dict("records")


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        json.dumps({"count": 2, "tickets": RECORDS}),
        json.dumps(FRAME.to_dict("list")),
        FRAME.to_json(),
        FRAME.to_json(orient="split"),
        FRAME.to_json(orient="records", lines=True),
        "\n".join(json.dumps(record, indent=1) for record in RECORDS),
    ],
)
@pytest.mark.parametrize("name", ["data.json", "data"])
def test_json_in_its_usual_shapes(saved, rows_of, content, name):
    assert rows_of(saved(content, name)) == ROWS


def test_nested_fields_are_columns_and_numbers_keep_their_digits(saved, rows_of):
    path = saved('{"fields": {"summary": "late"}, "label": 1.10}\n', "data.jsonl")
    assert rows_of(path) == [["fields.summary", "label"], ["late", "1.10"]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n\n{"text": "b\n', "line 3: not valid JSON"),
        ('{"text": "a"}\n{"text": "b"} {"text": "c"}\n', "line 2: several records"),
        ('{"a":' * 100 + "1" + "}" * 100, "nested"),
        ("[" * 100_000, "nested"),
    ],
    ids=["cut", "two on a line", "deep objects", "deep lists"],
)
def test_bad_json_is_refused(saved, rows_of, content, message):
    with pytest.raises(InputError, match=message):
        rows_of(saved(content, "data.jsonl"))
