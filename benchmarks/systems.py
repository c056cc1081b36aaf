"""textkin and its peers behind one interface. Each imports its library only when it is used."""

import functools
import re
import string
import tempfile
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.corpora import Rows
from benchmarks.measure import THREADS


class System(ABC):
    """A way from raw labelled text to guesses."""

    @abstractmethod
    def train(self, rows: Rows) -> Any:
        """A model, trained on at most `THREADS` threads."""

    @abstractmethod
    def predict(self, model: Any, texts: list[str]) -> Sequence[str]:
        """A guess for each text, on one thread."""

    def warm_up(self, rows: Rows) -> None:
        """Do the imports and load the compiled code, so that neither is timed."""
        sample = rows.warm_up_sample()
        self.predict(self.train(sample), sample.texts)

    def saved_mb(self, model: Any) -> float | None:
        """The size of the file that prediction needs, where it is measured."""
        return None


class Textkin(System):
    def __init__(self, **options: Any) -> None:
        self.options = options

    def train(self, rows: Rows) -> Any:
        import textkin

        return textkin.train(rows.texts, rows.labels, n_jobs=THREADS, **self.options)

    def predict(self, model: Any, texts: list[str]) -> Any:
        return model.predict(texts, n_jobs=1).guess

    def saved_mb(self, model: Any) -> float:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.kin")
            model.save(path)
            return path.stat().st_size / 1e6


class ScikitLearn(System):
    """Tf-idf features and `LinearSVC`. Neither has a way to use a second thread."""

    def __init__(self, features: Callable[[], Any], cost: float) -> None:
        self.features = features
        self.cost = cost

    def train(self, rows: Rows) -> Any:
        from sklearn.pipeline import make_pipeline
        from sklearn.svm import LinearSVC

        pipeline = make_pipeline(self.features(), LinearSVC(C=self.cost, random_state=0))
        return pipeline.fit(rows.texts, rows.labels)

    def predict(self, model: Any, texts: list[str]) -> Any:
        return model.predict(texts)


def plain_features() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer()


def strong_features() -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_union

    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), min_df=2, sublinear_tf=True),
    )


class FastText(System):
    """fastText with word bigrams, or with the given settings. It trains only from a file."""

    def __init__(self, settings: Mapping[str, Any] | None = None) -> None:
        self.settings = settings

    def train(self, rows: Rows) -> Any:
        import fasttext

        epochs = 100 if len(rows) <= 5000 else 25
        settings = self.settings or {"lr": 1.0, "wordNgrams": 2, "epoch": epochs}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "train.txt")
            labels = write_for_fasttext(rows.shuffled(), path, sorted(set(rows.labels)))
            model = fasttext.train_supervised(str(path), thread=THREADS, verbose=0, **settings)
        return model, labels

    def predict(self, model: Any, texts: list[str]) -> list[str]:
        classifier, labels = model
        guesses, _ = classifier.predict([clean_for_fasttext(text) for text in texts])
        return [labels[name] for (name,) in guesses]

    def warm_up(self, rows: Rows) -> None:
        # Without bigrams it skips the 800 MB table that it would otherwise set up for them.
        System.warm_up(FastText({"epoch": 1}), rows)
        _separate_characters()


def write_for_fasttext(rows: Rows, path: Path, classes: Sequence[str]) -> dict[str, str]:
    """Write labelled lines. Labels may hold spaces, so they are numbered; returns the mapping."""
    names = {label: f"__label__{number}" for number, label in enumerate(classes)}
    with path.open("w", encoding="utf-8") as file:
        for text, label in zip(rows.texts, rows.labels, strict=True):
            file.write(f"{names[label]} {clean_for_fasttext(text)}\n")
    return {name: label for label, name in names.items()}


def clean_for_fasttext(text: str) -> str:
    """One lower-case line, with punctuation and Chinese, Japanese and Thai characters split off."""
    text = text.lower().replace("\n", " ")
    if not text.isascii():
        return " ".join(_separate_characters().split(text))
    # Each of these searches is a memchr, so this does less work than a regular expression.
    for mark in string.punctuation:
        if mark in text:
            text = text.replace(mark, f" {mark} ")
    return text


@functools.cache
def _separate_characters() -> re.Pattern[str]:
    # Not [^\w\s], which would also cut Indic words at their vowel signs.
    marks = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c)[0] in "PS")
    thai, kana, han = "\u0e00-\u0e7f", "\u3040-\u30ff", "\u3400-\u9fff"
    emoji = "\U0001f000-\U0001faff"
    return re.compile(f"([{re.escape(marks)}{thai}{kana}{han}{emoji}])")


SYSTEMS: dict[str, System] = {
    "textkin": Textkin(),
    "textkin-svm": Textkin(method="svm", ngrams="1"),
    "plain": ScikitLearn(plain_features, cost=1.0),
    "strong": ScikitLearn(strong_features, cost=0.5),
    "fastText": FastText(),
}
PEERS = ("plain", "strong", "fastText")
