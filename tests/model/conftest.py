import numpy as np
import pytest

import textkin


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
