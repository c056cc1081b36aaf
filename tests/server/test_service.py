from concurrent.futures import ThreadPoolExecutor

import jsonschema
import pytest

import textkin

TEXTS = ["My card was charged twice", "", None, "zzzqx vvwk", "parcel or refund", "cut \ud83d card"]


def rows_of(result):
    columns = result.columns()
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


@pytest.mark.parametrize("copies", [0, 1, 1_500])
def test_the_answers_are_those_of_the_library(serve, tickets_model, copies):
    texts = TEXTS * copies
    expected = {"model": tickets_model.checksum, "results": rows_of(tickets_model.predict(texts))}
    assert serve()("/predict", {"texts": texts}).json == expected


def test_callers_at_once_each_get_their_own_answers(serve, tickets_model, tickets):
    call, batches = serve(), [tickets[0][n : n + (1, 200)[n % 2]] for n in range(24)]
    with ThreadPoolExecutor(6) as callers:
        replies = list(callers.map(lambda texts: call("/predict", {"texts": texts}), batches))
    for texts, reply in zip(batches, replies, strict=True):
        assert reply.json["results"] == rows_of(tickets_model.predict(texts))


def test_the_default_precision_holds_unless_a_request_gives_one(serve, tickets_model, recwarn):
    call = serve(precision=0.999)
    strict = call("/predict", {"texts": TEXTS}).json
    assert {row["prediction"] for row in strict["results"]} == {None}
    assert "cannot support 99.9%" in strict["shortfall"]
    assert not [warning for warning in recwarn if "cannot support" in str(warning.message)]
    own = call("/predict", {"texts": TEXTS, "precision": 0.8}).json
    assert own["results"] == rows_of(tickets_model.predict(TEXTS, precision=0.8))
    assert "shortfall" not in own


def test_several_labels_and_numbers_come_back_as_they_were(serve):
    model = textkin.train(["refund my money", "reset my password"], [[1, 2], [3]])
    call = serve(model)
    assert call("/predict", {"texts": ["refund"]}).json["results"] == rows_of(
        model.predict(["refund"])
    )
    assert call("/explain", {"text": "refund"}).json["neighbors"][0]["label"] == [1, 2]
    assert call("/model").json["classes"] == model.classes


@pytest.mark.parametrize("text", ["", *TEXTS[3:]])
def test_an_explanation_is_that_of_the_library(serve, tickets_model, text):
    answer = serve()("/explain", {"text": text, "neighbors": 2}).json
    assert "".join(segment["text"] for segment in answer.pop("segments")) == text
    assert answer.pop("model") == tickets_model.checksum
    assert answer == tickets_model.explain(text, neighbors=2).as_dict()


def test_openapi_describes_the_routes_and_their_answers(serve):
    call = serve()
    document = call("/openapi.json").json
    assert set(document["paths"]) == {"/predict", "/explain", "/model", "/health", "/metrics"}
    described = document["components"]["schemas"]["Explanation"]["required"]
    assert set(call("/explain", {"text": "card"}).json) == set(described)
    assert (call("/health").json, call("/predict").status) == ({"status": "ready"}, 405)


def test_metrics_count_abstentions_and_follow_drift(serve, tickets):
    call = serve()
    call("/predict", {"texts": TEXTS[:4]})
    assert call.metric('textkin_abstentions_total{reason="empty"}') == 2
    assert call.metric("textkin_texts_total") == 4
    assert call.metric("textkin_abstention_rate") == 0.75
    call("/predict", {"texts": tickets[0] * 3})
    assert (call.metric("textkin_drift"), call.metric("textkin_drift_rate")) == (0, 0)
    for _ in range(10):
        call("/predict", {"texts": ["the volcano erupted over a glacier"] * 100})
    assert (call.metric("textkin_drift"), call.metric("textkin_drift_rate")) == (1, 0.5)
    assert call.metric('textkin_request_seconds_count{path="/predict",status="200"}') == 12
    assert call("/secret").status == 404
    assert "secret" not in call("/metrics").text


@pytest.mark.parametrize(
    ("labels", "counts"),
    [([0, 1, 2], [2, 1, 0]), ([[0, 1], [1], [2]], [2, 3, 0])],
)
def test_metrics_count_answers_by_class(serve, labels, counts):
    texts = ["refund my money", "reset the password", "lost parcel"]
    call = serve(textkin.train(texts * 3, labels * 3))
    call("/predict", {"texts": [texts[0], texts[0], texts[1], ""]})
    assert [call.metric(f'textkin_answers_total{{class="{n}"}}') for n in range(3)] == counts


def test_top_and_shortlist_are_those_of_the_library(serve, tickets_model):
    call = serve(shortlist=0.9)
    for asked in ({}, {"top": 2}, {"top": 100, "shortlist": 0.8, "precision": 0.9}):
        expected = tickets_model.predict(TEXTS, **{"shortlist": 0.9} | asked)
        assert call("/predict", {"texts": TEXTS} | asked).json["results"] == rows_of(expected)
    answer = call("/explain", {"text": "card", "shortlist": 0.9999}).json
    assert "every class is listed" in answer["shortfall"]


def test_what_a_model_cannot_list_is_refused(serve, tags_model, monkeypatch):
    call = serve(tags_model)
    reply = call("/predict", {"texts": ["hello"], "shortlist": 0.9})
    assert (reply.status, "several labels" in reply.json["detail"]) == (422, True)
    with pytest.raises(textkin.InputError, match="several labels"):
        serve(tags_model, shortlist=0.9)
    monkeypatch.setattr("textkin.server.schemas.MAX_PROBABILITIES", 6)
    assert [call("/predict", {"texts": ["a"] * n, "top": 1}).status for n in (2, 3)] == [200, 422]


def test_responses_fit_their_description(serve, tiny, tags_model):
    pinned = tiny.update(["hello, thanks"], ["login"])
    for model, asked in ((pinned, {"shortlist": 0.9, "precision": 0.9}), (tags_model, {})):
        call, texts = serve(model), ["hello, thanks", "invoice password", ""]
        components = call("/openapi.json").json["components"]
        for schema in components["schemas"].values():
            schema.setdefault("additionalProperties", False)
        replies = [("Explanation", call("/explain", {"text": text} | asked)) for text in texts]
        replies += [("Results", call("/predict", {"texts": texts, "top": 2} | asked))]
        for name, reply in [*replies, ("Description", call("/model"))]:
            schema = {"$ref": f"#/components/schemas/{name}", "components": components}
            jsonschema.validate(reply.json, schema)


def test_a_quote_that_was_overruled_is_not_marked(serve):
    own, quoted = "I cannot log in, my password is refused", "my card was charged twice, a refund"
    text = f"{own}\n\nOn 3 May, Ann wrote:\n" + f"> {quoted}\n" * 4
    answer = serve()("/explain", {"text": text}).json
    assert answer["own_words"] == own
    assert "".join(piece["text"] for piece in answer["segments"]) == text
    assert answer["segments"][-1]["text"].endswith(text.removeprefix(own))
    assert answer["segments"][-1]["weight"] == 0
