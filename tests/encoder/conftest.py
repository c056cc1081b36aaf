"""A tiny sentence encoder in real ONNX, in which the words of one topic lie close together."""

import json
import os
from importlib.util import find_spec

import numpy as np
import pytest

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # `publish` imports the client first.

TOPICS = {
    "animals": "cat dog horse sheep goat rabbit mouse otter",
    "food": "bread soup rice cheese pasta salad stew curry",
    "weather": "rain snow wind fog storm hail frost thunder",
}
WORDS = ["[UNK]", "[CLS]", "[SEP]", "the", "a", "query", *" ".join(TOPICS.values()).split()]
WIDTH = 16


class Tiny:
    """Its output for a token is that token's row of `table`, plus half of the rows' maximum."""

    def __init__(self, folder, seed=0, marks=True, **graph):
        if not find_spec("onnxruntime"):
            pytest.skip("ONNX Runtime is not installed")
        self.folder = folder
        random = np.random.default_rng(seed)
        self.table = 0.3 * random.standard_normal((len(WORDS), WIDTH), np.float32)
        self.table[6:] += np.repeat(random.standard_normal((3, WIDTH), np.float32), 8, axis=0)
        (folder / "onnx").mkdir(parents=True)
        self._write_tokenizer(marks)
        self._write_graph(**graph)

    def write(self, path, content):
        (self.folder / path).parent.mkdir(exist_ok=True)
        (self.folder / path).write_text(json.dumps(content))

    def tokens(self, text):
        rows = self.table[[1, *(WORDS.index(word) for word in text.split()), 2]].astype(float)
        return rows + rows.max(axis=0) / 2

    def _write_tokenizer(self, marks):
        self.write(
            "tokenizer.json",
            {
                "version": "1.0",
                "added_tokens": [],
                # Both must be ignored.
                "truncation": {
                    "direction": "Right",
                    "max_length": 4,
                    "strategy": "LongestFirst",
                    "stride": 0,
                },
                "padding": {
                    "strategy": {"Fixed": 40},
                    "direction": "Right",
                    "pad_id": 0,
                    "pad_type_id": 0,
                    "pad_token": "[UNK]",
                },
                "pre_tokenizer": {"type": "Whitespace"},
                "post_processor": {
                    "type": "BertProcessing",
                    "sep": ["[SEP]", 2],
                    "cls": ["[CLS]", 1],
                }
                if marks
                else None,
                "model": {
                    "type": "WordLevel",
                    "vocab": {word: number for number, word in enumerate(WORDS)},
                    "unk_token": "[UNK]",
                },
            },
        )

    def _write_graph(self, output="last_hidden_state", quantised=False, external=False):
        import onnx
        from onnx import TensorProto, helper, numpy_helper

        node = helper.make_node
        nodes = [node("Gather", ["table", "input_ids"], ["exact"])]
        if quantised:  # One scale for the whole batch, as in dynamically quantised models.
            nodes.append(node("DynamicQuantizeLinear", ["exact"], ["bytes", "scale", "zero"]))
            nodes.append(node("DequantizeLinear", ["bytes", "scale", "zero"], ["rows"]))
        else:
            nodes.append(node("Identity", ["exact"], ["rows"]))
        nodes.append(node("ReduceMax", ["rows"], ["peak"], axes=[1]))
        nodes.append(node("Mul", ["peak", "half"], ["context"]))
        nodes.append(node("Add", ["rows", "context"], ["tokens"]))
        if output == "sentence_embedding":
            nodes.append(node("ReduceMin", ["tokens"], [output], axes=[1], keepdims=0))
        else:
            nodes.append(node("Identity", ["tokens"], [output]))
        graph = helper.make_graph(
            nodes,
            "tiny",
            [
                helper.make_tensor_value_info(name, TensorProto.INT64, ["texts", "tokens"])
                for name in ("input_ids", "attention_mask")
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [
                numpy_helper.from_array(self.table, "table"),
                numpy_helper.from_array(np.array(0.5, np.float32), "half"),
            ],
        )
        model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
        path = self.folder / "onnx" / "model.onnx"
        onnx.save(model, path, save_as_external_data=external, location="model.onnx_data")


@pytest.fixture(scope="session")
def make_tiny():
    return Tiny


@pytest.fixture
def tiny(tmp_path):
    return Tiny(tmp_path / "tiny")


@pytest.fixture(scope="session")
def topics():
    return {topic: words.split() for topic, words in TOPICS.items()}


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Puts a commit of own/tiny at the head of a private Hugging Face cache, offline."""
    from huggingface_hub import constants

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    repository = tmp_path / "hub" / "models--own--tiny"

    def publish(seed):
        commit = str(seed) * 40
        tiny = Tiny(repository / "snapshots" / commit, seed)
        (repository / "refs").mkdir(exist_ok=True)
        (repository / "refs" / "main").write_text(commit)
        return tiny

    return publish
