import csv
import ctypes
import os
import shutil
import sys
from contextlib import nullcontext, suppress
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
