"""The grid of a comparison: methods, their alternatives to tune, selectors and sizes."""

import math
import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from textkin.classifiers.settings import METHODS, Auto, parse_method
from textkin.errors import InputError
from textkin.terms.selection import DEFAULT_TERMS, Selection

DEFAULT_METHODS = [name for name in METHODS if name != "auto"]
MAX_ALTERNATIVES = 1_000
MAX_CANDIDATES = 2_000
NO_SELECTION = "none"

_RANGE = re.compile(r"\s*(\d{1,9})\.\.(\d{1,9})\s*")


class Candidate(NamedTuple):
    method: str  # As the user wrote it.
    alternatives: tuple[str, ...]  # Inner folds choose among them, if there are several.
    select: str | None
    terms: str | None
    selection: Selection | None

    @property
    def name(self) -> str:
        return self.method if self.select is None else f"{self.method} / {self.select} {self.terms}"

    @property
    def is_auto(self) -> bool:
        return isinstance(parse_method(self.alternatives[0]), Auto)


def grid(
    methods: Sequence[str], selects: Sequence[str] = (), sizes: Sequence[str | int] = ()
) -> list[Candidate]:
    """Every method with every selector at every size. Sizes alone select by `chi2`.

    >>> [each.name for each in grid(["svm"], ["none", "ig"], [100, 500])]
    ['svm', 'svm / ig 100', 'svm / ig 500']
    """
    selections: list[tuple[str | None, str | None, Selection | None]] = []
    for select in dict.fromkeys(selects or ["chi2" if sizes else NO_SELECTION]):
        if select.strip().lower() == NO_SELECTION:
            selections.append((None, None, None))
            continue
        for size in dict.fromkeys(map(str, sizes or [DEFAULT_TERMS])):
            selections.append((select, size, Selection.parse(select, size)))
    if sizes and not any(select for select, _, _ in selections):
        raise InputError("--terms needs a selector other than none. Add one, or drop --terms.")
    methods = list(dict.fromkeys(methods))
    if not 1 <= len(methods) * len(selections) <= MAX_CANDIDATES:
        raise InputError(
            f"The grid has {len(methods) * len(selections):,} candidates. "
            f"Give from 1 to {MAX_CANDIDATES:,}."
        )
    pairs = product([(method, alternatives(method)) for method in methods], selections)
    return [Candidate(name, specs, *selection) for (name, specs), selection in pairs]


def alternatives(method: str) -> tuple[str, ...]:
    """Each combination of the values in `a|b` and `first..last`, checked as a method.

    >>> alternatives("knn:n_neighbors=1|3..4")
    ('knn:n_neighbors=1', 'knn:n_neighbors=3', 'knn:n_neighbors=4')
    """
    name, _, listed = method.partition(":")
    pairs = [pair.partition("=")[::2] for pair in listed.split(",") if pair.strip()]
    choices = [[_values(part) for part in values.split("|")] for _, values in pairs]
    if math.prod(sum(map(len, parts)) for parts in choices) > MAX_ALTERNATIVES:
        raise InputError(f"{method!r} has over {MAX_ALTERNATIVES:,} alternatives. List fewer.")
    settings = [
        [f"{key.strip()}={value}" for part in parts for value in part]
        for (key, _), parts in zip(pairs, choices, strict=True)
    ]
    specs = [f"{name}:{','.join(each)}" if each else name for each in product(*settings)]
    for spec in specs:
        parse_method(spec)
    return tuple(dict.fromkeys(specs))


def _values(part: str) -> Sequence[str | int]:
    if ".." not in part:
        return [part.strip()]
    ends = _RANGE.fullmatch(part)
    if not ends or int(ends[1]) > int(ends[2]):
        raise InputError(
            f"{part!r} is not a range. Give two whole numbers, the smaller first (2..20), "
            "or list the values (0.1|0.2)."
        )
    return range(int(ends[1]), int(ends[2]) + 1)
