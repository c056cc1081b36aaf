"""What the user asked of training. A model keeps it, so that an update trains in the same way."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from numbers import Integral
from os import PathLike
from typing import Any, NamedTuple

from textkin.errors import InputError
from textkin.linear.methods import SVM, LinearMethod, NaiveBayes
from textkin.neighbors.rules import RULES, Rule
from textkin.spec import parse_spec
from textkin.terms.selection import Selection
from textkin.text.options import TextOptions, parse_ngrams, parse_stop_words
from textkin.text.scripts import tokens_are_letters

_RUN_OF_WORDS, _RUN_OF_LETTERS = 2, 4  # The longest n-grams of the default model.


@dataclass(frozen=True)
class Auto:
    """The default model. Its switches exist to measure what each member adds."""

    grams: bool = True
    emphasis: bool = True
    bayes: bool = True
    neighbors: bool = True
    screen: bool = True  # With an encoder: whether words alone may settle the clearest texts.


Method = Auto | Rule | LinearMethod
METHODS: Mapping[str, Method] = {"auto": Auto(), **RULES, "svm": SVM(), "nb": NaiveBayes()}


@lru_cache(64)
def parse_method(spec: str) -> Method:
    return parse_spec(spec, METHODS, "method")


class Settings(NamedTuple):
    method: str
    select: str | None
    terms: str | None
    text: TextOptions
    min_df: int | None  # Unless given, 1 for words and 2 for phrases.
    sublinear: bool
    encoder: str | None
    ngrams_by_script: bool  # Whether `for_texts` may change their length.

    @classmethod
    def parse(
        cls,
        method: str = "auto",
        select: str | None = None,
        terms: str | int | Sequence[int] | None = None,
        ngrams: str | int | Sequence[int] | None = None,
        min_df: int | None = None,
        stop_words: str | Iterable[str] | None = None,
        drop_links: bool = False,
        within_sentences: bool = False,
        sublinear: bool = False,
        encoder: str | PathLike[str] | None = None,
    ) -> "Settings":
        stacked = isinstance(parse_method(str(method)), Auto)
        if min_df is not None and not (isinstance(min_df, Integral) and min_df >= 1):
            raise InputError(f"min_df must be a whole number from 1 up, not {min_df!r}.")
        if encoder is not None and not stacked:
            raise InputError(f"An encoder works with the method 'auto', not {method!r}.")
        text = TextOptions(
            *parse_ngrams(("1-2" if stacked else "1") if ngrams is None else ngrams),
            punctuation=stacked and not within_sentences,
            stop_words=parse_stop_words(stop_words),
            drop_links=bool(drop_links),
            within_sentences=bool(within_sentences),
        )
        text.validate()
        if terms is not None:
            terms = ",".join(map(str, terms)) if isinstance(terms, list | tuple) else str(terms)
            select = select or "chi2"
        if select is not None:
            Selection.parse(select, terms)
        min_df, name = min_df and int(min_df), None if encoder is None else str(encoder)
        by_script = stacked and ngrams is None
        return cls(str(method), select, terms, text, min_df, bool(sublinear), name, by_script)

    def for_texts(self, texts: Sequence[str]) -> "Settings":
        if not self.ngrams_by_script:
            return self
        longest = _RUN_OF_LETTERS if tokens_are_letters(texts) else _RUN_OF_WORDS
        return self._replace(text=self.text._replace(longest=longest))

    def without_neighbors(self) -> "Settings":
        """Ask it only if `is_ensemble`."""
        switches = asdict(self.switches) | {"neighbors": False}
        listed = ",".join(f"{name}={str(is_on).lower()}" for name, is_on in switches.items())
        return self._replace(method=f"auto:{listed}")

    def as_json(self) -> dict[str, Any]:
        text = self.text
        return {
            "method": self.method,
            "select": self.select,
            "terms": self.terms,
            "min_df": self.min_df,
            "sublinear": self.sublinear,
            "encoder": self.encoder,
            "ngrams_by_script": self.ngrams_by_script,
            "text": {
                "shortest": text.shortest,
                "longest": text.longest,
                "stop_words": list(text.stop_words),
                "drop_links": text.drop_links,
                "within_sentences": text.within_sentences,
            },
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Settings":
        """Raises KeyError, TypeError or ValueError for what `as_json` cannot have written."""
        text = saved["text"]
        settings = cls.parse(
            **{key: saved[key] for key in ("method", "select", "terms", "min_df", "sublinear")},
            **{key: text[key] for key in ("stop_words", "drop_links", "within_sentences")},
            ngrams=(text["shortest"], text["longest"]),
            encoder=saved["encoder"],
        )
        # Format 1 does not say whether its n-grams were asked for.
        usual = settings.is_ensemble and (text["shortest"], text["longest"]) == (1, 2)
        return settings._replace(ngrams_by_script=bool(saved.get("ngrams_by_script", usual)))

    @property
    def is_ensemble(self) -> bool:
        return isinstance(parse_method(self.method), Auto)

    @property
    def switches(self) -> Auto:
        """Those of the default model. Ask it only if `is_ensemble`."""
        method = parse_method(self.method)
        assert isinstance(method, Auto)
        return method

    @property
    def phrases_are_letters(self) -> bool:
        """Whether it takes a phrase to spell a word, as in Thai."""
        return self.ngrams_by_script and self.text.longest == _RUN_OF_LETTERS

    @property
    def selection(self) -> Selection | None:
        return None if self.select is None else Selection.parse(self.select, self.terms)

    @property
    def minimums(self) -> tuple[int, int]:
        """The documents that must hold a word, and a phrase, for it to count."""
        return (1, 2) if self.min_df is None else (self.min_df, self.min_df)
