import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textkin.data.columns.choice import ColumnChoice
from textkin.data.columns.labelled import read_labelled
from textkin.errors import InputError

TEXTS = ["refund my money", "refund is late", "reset my password", "password expired"]


@pytest.fixture
def read(saved):
    def labelled(records, name="data.jsonl", **choice):
        if name.endswith(".jsonl"):
            records = "\n".join(map(json.dumps, records))
        content = records if isinstance(records, str) else json.dumps(records)
        return read_labelled([saved(content, name)], ColumnChoice(**choice))

    return labelled


def annotation(*choices, name="topic", kind="choices", **fields):
    result = [{"from_name": name, "type": kind, "value": {kind: list(choices)}}]
    return {"result": result if choices else [], "was_cancelled": False, **fields}


def tasks(*annotations):
    return [
        {"id": n, "data": {"text": TEXTS[n]}, "annotations": own, "predictions": [annotation("x")]}
        for n, own in enumerate(annotations)
    ]


def test_label_studio_gives_what_was_submitted_and_never_a_prediction(read):
    records = tasks([annotation("a")], [annotation("b")], [annotation("a", was_cancelled=True)], [])
    data = read(records, "data.json")
    assert (data.texts, data.labels, data.ids) == (TEXTS, ["a", "b", None, None], list("0123"))
    flagged = read(records, "data.json", text=("text",), label="topic", empty_label="no-tag")
    assert flagged.labels == data.labels


def test_label_studio_annotators_must_agree_unless_one_is_the_ground_truth(read):
    a, b = annotation("a"), annotation("b")
    data = read(tasks([a, a], [a, b], [a, annotation("b", ground_truth=True)]), "data.json")
    assert data.labels == ["a", None, "b"]
    assert any("disagree" in note and "refund is late" in note for note in data.notes)


def test_label_studio_choosing_nothing_is_no_tag_only_where_several_can_be_chosen(read):
    assert read(tasks([annotation("a", "b")], [annotation()])).labels == [["a", "b"], []]
    with pytest.raises(InputError, match="--empty-label"):
        read(tasks([annotation("a")], [annotation()]))


def test_label_studio_taxonomies_and_several_questions(read):
    both = annotation(["money", "refund"], kind="taxonomy")
    both["result"] += annotation("high", name="urgency")["result"]
    with pytest.raises(InputError, match="--label topic or --label urgency"):
        read(tasks([both]))
    assert read(tasks([both]), label="topic").labels == ["money > refund"]


@pytest.mark.parametrize("name", ["min.json", "flat.csv"])
def test_label_studio_flat_exports(read, table, name):
    columns = {
        "annotation_id": [1, 2, 3, 4, 5, 6, None],
        "annotator": [1, 2, 1, 1, 2, 1, None],
        "id": [1, 1, 2, 3, 3, 4, 5],
        "lead_time": [1.5] * 7,
        "text": [TEXTS[0], TEXTS[0], TEXTS[1], TEXTS[2], TEXTS[2], TEXTS[3], "not seen yet"],
        "area": [{"choices": ["a", "b"]}, {"choices": ["b", "a"]}, "a", "a", "b", None, None],
    }
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    data = read(records, name) if name == "min.json" else read_labelled([table(name, **columns)])
    assert (data.labels, data.ids) == ([["a", "b"], ["a"], None, [], None], list("12345"))


def test_label_studio_csv_without_its_own_columns(table):
    path = table(text=TEXTS[:3], topic=[{"choices": ["a", "b"]}, "a", ""])
    assert read_labelled([path]).labels == [["a", "b"], ["a"], None]


def verdicts(*rows):
    return [{"text": TEXTS[n], "label": label, "answer": answer} for n, label, answer in rows]


def test_prodigy_never_teaches_a_rejected_label(read):
    rows = [(0, "a", "accept"), (0, "b", "reject"), (1, "a", "reject"), (2, "b", "accept")]
    data = read(verdicts(*rows, (3, "b", "ignore")))
    assert (data.texts, data.labels) == (TEXTS, ["a", None, "b", None])
    assert read(verdicts(*rows, (2, "a", "accept"))).labels == [["a"], None, ["b", "a"]]


def test_prodigy_about_one_label_teaches_no_tag_and_reports_disagreement(read):
    rows = [(0, "a", "accept"), (1, "a", "reject"), (2, "a", "accept"), (2, "a", "reject")]
    data = read(verdicts(*rows))
    assert data.labels == [["a"], [], None]
    assert any("disagree" in note for note in data.notes)
    assert read(verdicts(*rows), label="answer").labels == [answer for *_, answer in rows]


@pytest.mark.parametrize(
    ("style", "labels"),
    [("single", ["Billing", "b", None, None]), ("multiple", [["Billing"], ["b"], None, []])],
)
def test_prodigy_choices(read, style, labels):
    fields = {"options": [{"id": 0, "text": "Billing"}, {"id": "b", "text": "B"}]}
    fields["config"] = {"choice_style": style}
    answers = [([0], "accept"), (["b"], "accept"), (["b"], "reject"), ([], "accept")]
    records = [
        {"text": text, "accept": accept, "answer": answer, **fields}
        for text, (accept, answer) in zip(TEXTS, answers, strict=True)
    ]
    assert read(records).labels == labels


def doccano(*labels):
    return [
        {"id": n, "text": TEXTS[n], "label": own, "Comments": []} for n, own in enumerate(labels)
    ]


def test_doccano_asks_what_an_empty_list_means(read):
    records = doccano(["a"], ["b"], [])
    with pytest.raises(InputError, match=r"row 3.*--empty-label no-tag.*--empty-label skip"):
        read(records)
    assert read(records, empty_label="skip").labels == ["a", "b", None]
    assert read(records, empty_label="no-tag").labels == [["a"], ["b"], []]


def test_doccano_csv_asks_for_its_separator(read):
    content = "id,text,Comments,label\n1,refund it,[],a#b\n2,reset it,[],c\n"
    with pytest.raises(InputError, match="--label-separator"):
        read(content, "data.csv")
    assert read(content, "data.csv", label_separator="#").labels == [["a", "b"], ["c"]]


def test_doccano_files_of_two_annotators_must_agree(saved):
    files = {"one.json": doccano(["a"], ["a"], []), "two.json": doccano(["a"], ["b"], ["b"])}
    paths = [saved(json.dumps(records), name) for name, records in files.items()]
    data = read_labelled(paths, ColumnChoice(empty_label="skip"))
    assert (data.labels, data.ids) == (["a", None, "b"], ["0", "1", "2"])


def test_spacy_gives_one_label_a_row_only_if_every_row_has_one(read, tmp_path):
    cats = [{"a": 1.0, "b": 0.0}, {"a": False, "b": True}, {}, {"a": 0, "b": 0}]
    records = [{"text": text, "cats": own} for text, own in zip(TEXTS, cats, strict=True)]
    assert read(records[:3]).labels == ["a", "b", None]
    assert read(records).labels == [["a"], ["b"], None, []]
    pairs = [[record["text"], {"cats": record["cats"]}] for record in records[:2]]
    assert read(pairs, "pairs.json").labels == ["a", "b"]
    pq.write_table(pa.Table.from_pylist(records[:1]), tmp_path / "cats.parquet")
    assert read_labelled([tmp_path / "cats.parquet"]).labels == ["a"]


CLASSES = {"_type": "ClassLabel", "names": ["a", "b"]}


def hugging_face(path, feature, labels):
    metadata = {"huggingface": json.dumps({"info": {"features": {"label": feature}}})}
    pq.write_table(pa.table({"text": TEXTS[:3], "label": labels}, metadata=metadata), path)
    return read_labelled([path]).labels


def test_hugging_face_labels_get_their_names(tmp_path):
    path, several = tmp_path / "data.parquet", {"_type": "List", "feature": CLASSES}
    assert hugging_face(path, CLASSES, [1, 0, -1]) == ["b", "a", None]
    assert hugging_face(path, several, [[0, 1], [], None]) == [["a", "b"], [], None]
    with pytest.raises(InputError, match="record 3"):
        hugging_face(path, CLASSES, [1, 0, 2])


@pytest.mark.parametrize(
    "records",
    [
        tasks([annotation("a")], "none"),
        tasks([annotation("a")], [{"result": [{"type": "choices"}]}]),
        tasks([annotation("a")], [annotation([["deep"]])]),
        verdicts((0, "a", "accept"), (1, "a", "maybe"), (2, "a", "accept")),
        doccano(["a"], [[0, 5, "span"]]),
        [{"text": "one", "cats": {"a": 1}}, {"text": "two", "cats": {"a": 0.5}}],
        [{"text": "one", "cats": {"a": 1}}, {"text": "two", "cats": "a"}],
    ],
)
def test_a_malformed_record_is_named(read, records):
    with pytest.raises(InputError, match="record 2: not a valid"):
        read(records)
