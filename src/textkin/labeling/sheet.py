"""A sheet of the rows to label next, with the likeliest classes beside the chosen ones."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from textkin.labeling.choosing import suggest
from textkin.labeling.session import Suggestions
from textkin.labeling.texts import CHOSEN, ONE_IN, RANDOM, Texts
from textkin.model.model import Model

_COLUMNS_OF_SUGGESTIONS = 3


def sheet(
    texts: Texts, n: int, model: Model | None, encoder: str | None, n_jobs: int | None
) -> dict[str, list[Any]]:
    """By column. The random rows are spread evenly, so that a half-filled sheet has its share."""
    drawn = texts.random_order[: math.ceil(min(n, len(texts)) / ONE_IN)]
    candidates = [texts.by_key[key] for key in texts.choosable]
    places = suggest(candidates, max(n - len(drawn), 0), model, encoder, n_jobs)
    keys = [texts.choosable[place] for place in places]
    likely: dict[str, Suggestions] = {}
    if model:
        chosen = [candidates[place] for place in places]
        likely = dict(zip(keys, likeliest(model, chosen, _COLUMNS_OF_SUGGESTIONS), strict=True))
    picked = dict.fromkeys(keys, CHOSEN) | dict.fromkeys(drawn, RANDOM)
    for number, key in enumerate(drawn):
        keys.insert(number * ONE_IN, key)
    columns: dict[str, list[Any]] = {
        "id": [texts.id_of(key) for key in keys],
        "text": [texts.by_key[key] for key in keys],
        "label": [""] * len(keys),
    }
    for rank in range(min(_COLUMNS_OF_SUGGESTIONS, len(model.classes)) if model else 0):
        columns[f"suggestion_{rank + 1}"] = [
            likely[key][rank][0] if key in likely else "" for key in keys
        ]
    return columns | {"picked": [picked[key] for key in keys]}


def likeliest(model: Model, texts: Sequence[str], count: int) -> list[Suggestions]:
    names = list(map(str, model.classes))
    return [
        [(names[number], float(row[number])) for number in np.argsort(-row, kind="stable")[:count]]
        for row in model.probabilities(texts)
    ]
