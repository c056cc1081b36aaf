import csv
import ctypes
import json
import os
import shutil
import sys
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

import textkin

# Seeded, and with no deadline: a kernel's first call compiles it.
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
UNDER_WINE = sys.platform == "win32" and hasattr(ctypes.windll.ntdll, "wine_get_version")

if UNDER_WINE:  # Wine 8 crashes in CopyFile2. Without it, shutil copies files by itself.
    vars(sys.modules["_winapi"]).pop("CopyFile2", None)


def pytest_runtest_setup(item):
    """Skips a test for the lack that its `not_on_windows` or `not_under_wine` mark states."""
    skipped = {"not_on_windows": sys.platform == "win32", "not_under_wine": UNDER_WINE}
    for mark in item.iter_markers():
        if skipped.get(mark.name):
            pytest.skip(*mark.args)


def _folder_setting(variable):
    if not os.environ.get(variable):
        pytest.skip(f"{variable} is not set")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def corpora():
    """A folder of corpora, each a subfolder with train.parquet and test.parquet."""
    return _folder_setting("TEXTKIN_CORPORA")


@pytest.fixture(scope="session")
def public_files():
    """A folder of public data files as their owners saved them."""
    return _folder_setting("TEXTKIN_FILES")


@pytest.fixture(scope="session")
def tickets_csv():
    return ROOT / "examples" / "tickets.csv"


@pytest.fixture(scope="session")
def tickets(tickets_csv):
    """The example's texts and labels."""
    with tickets_csv.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@pytest.fixture(scope="session")
def tickets_model(tickets):
    return textkin.train(*tickets)


@pytest.fixture(scope="session")
def tiny_rows():
    texts = ["refund my money", "refund is late", "reset my password", "password expired"]
    return texts, ["billing", "billing", "login", "login"]


@pytest.fixture(scope="session")
def tiny(tiny_rows):
    return textkin.train(*tiny_rows)


@pytest.fixture(scope="session")
def tags_model():
    """Several labels a text, each with words of its own, and rows with no tag."""
    topics = {
        "billing": ["refund the invoice", "wrong invoice amount", "refund my payment"],
        "login": ["reset the password", "password expired", "locked account password"],
        "delivery": ["lost parcel", "the courier is late", "parcel damaged"],
    }
    rows = [(f"hello, {text}", []) for text in ("thanks a lot", "nice weather", "many thanks")]
    phrases = [(text, topic) for topic, texts in topics.items() for text in texts]
    rows += [(text, [topic]) for text, topic in phrases]
    rows += [(f"{a} and {b}", [x, y]) for a, x in phrases for b, y in phrases if x < y]
    return textkin.train(*zip(*rows, strict=True))


@pytest.fixture(scope="session")
def invent():
    """Makes rows of random words, a few of which lean towards the row's class."""
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnopqrstuvwxyz"), (3000, 7))
    words = np.array(["".join(word) for word in letters])

    def rows(count, seed=0, classes=4, signal=0.3, first_word=0):
        generator = np.random.default_rng(seed)
        labels = generator.integers(classes, size=count)
        common = first_word + 500 + generator.zipf(1.3, (count, 12)) % 1000
        own = 25 * labels[:, None] + generator.integers(40, size=(count, 12))
        chosen = np.where(generator.random((count, 12)) < signal, own, common)
        return [" ".join(row) for row in words[chosen]], [f"class {label}" for label in labels]

    return rows


@pytest.fixture
def symlink():
    def make(target, link):
        with suppress(OSError) if sys.platform == "win32" else nullcontext():
            os.symlink(target, link)
        if sys.platform == "win32" and not os.path.islink(link):
            pytest.skip("Wine has no symbolic links, and Windows has them only with a privilege")

    return make


@pytest.fixture
def page():
    """A tab in a real Chromium."""
    chromium = os.environ.get("TEXTKIN_CHROMIUM") or shutil.which("chromium")
    if not chromium:
        pytest.skip("Chromium is not on PATH, and TEXTKIN_CHROMIUM is not set")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        yield browser.new_page()
        browser.close()


@pytest.fixture
def phone(page):
    """Opens a report at a phone's width. It must fit, load nothing, and have legible charts."""
    measure = """texts => texts.map(text => {
        const box = text.getBoundingClientRect(), drawn = text.getScreenCTM();
        const size = parseFloat(getComputedStyle(text).fontSize) * Math.hypot(drawn.a, drawn.b);
        return [box.left, box.right, size];
    })"""

    def show(path):
        address, requests, complaints = Path(path).absolute().as_uri(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.set_viewport_size({"width": 360, "height": 800})
        page.goto(address)
        assert (requests, complaints) == ([address], [])
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        for left, right, size in page.locator(".chart text").evaluate_all(measure):
            assert 0 <= left < right <= 360
            assert size >= 12
        return page

    return show


os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # A test imports the client first.

TOPICS = {
    "animals": "cat dog horse sheep goat rabbit mouse otter",
    "food": "bread soup rice cheese pasta salad stew curry",
    "weather": "rain snow wind fog storm hail frost thunder",
}
WORDS = ["[UNK]", "[CLS]", "[SEP]", "the", "a", "query", *" ".join(TOPICS.values()).split()]
WIDTH = 16


class Tiny:
    """A sentence encoder in real ONNX, in which the words of one topic lie close together.

    Its output for a token is that token's row of `table`, plus half of the rows' maximum.
    """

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


@pytest.fixture(scope="session")
def topics():
    return {topic: words.split() for topic, words in TOPICS.items()}
