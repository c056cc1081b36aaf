"""What a person has decided so far, and which text they see next."""

import re
import threading
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from textkin.data.columns.labels import label_cells, merge_spellings
from textkin.data.display import excerpt
from textkin.errors import InputError
from textkin.labeling.store import Store
from textkin.labeling.texts import CHOSEN, ONE_IN, RANDOM, Texts, key_of
from textkin.model.model import Model

Suggestions = list[tuple[str, float]]
"""The likeliest classes of a text, with their probabilities."""
_UNPRINTABLE = re.compile("[\x00-\x1f\ud800-\udfff]")


class Decision(NamedTuple):
    key: str
    number: int
    text: str
    id: str
    labels: list[str] | None  # None is a skip, and an empty list is "no tag".
    picked: str

    @property
    def calibrates(self) -> bool:
        return self.picked == RANDOM and self.labels is not None


class Item(NamedTuple):
    """A text as it is shown."""

    key: str
    text: str
    id: str
    picked: str
    suggestions: Suggestions
    decision: Decision | None


class Session:
    """Decisions are tied to texts, not to positions. One thread decides, and others may read.

    The labels must suit `model`, if they are for one. A `review` shows only the texts that were
    offered.
    """

    def __init__(
        self,
        store: Store,
        texts: Texts,
        classes: Mapping[str, str],
        model: Model | None = None,
        review: bool = False,
    ) -> None:
        self.store, self.texts, self.review = store, texts, review
        self.multilabel = model.trained.multilabel if model else None
        self._takes_names = model is None or isinstance(model.classes[0], str)
        self.changed = threading.Event()
        self.queue: list[str] = []
        self._declared = classes
        self._suggestions: dict[str, Suggestions] = {}
        self._set_log([Decision(key_of(row.text), *row) for row in store.decisions()])

    @property
    def classes(self) -> dict[str, str]:
        """Names and descriptions. A new class lasts for as long as some text has it."""
        used = (name for one in self.decided.values() for name in one.labels or ())
        return dict(self._declared) | {name: self._declared.get(name, "") for name in used}

    @property
    def labelled(self) -> list[Decision]:
        return [one for one in self.decided.values() if one.labels is not None]

    @property
    def left(self) -> int:
        wanted = set(self.queue) if self.review else self.texts.by_key
        return len(wanted) - sum(key in wanted for key in self.decided)

    def offer(self, queue: list[str], suggestions: Mapping[str, Suggestions]) -> None:
        """The chosen texts will come from `queue` from now on."""
        self._suggestions.update(suggestions)
        self.queue = queue

    def next_item(self, random_only: bool = False) -> Item | None:
        """It never waits: while the queue is empty, texts come without suggestions."""
        decided, texts = self.decided, self.texts
        candidates = self.queue if self.review else chain(self.queue, texts.choosable)
        chosen = next((key for key in candidates if key not in decided), None)
        if self.review:
            return self.item(chosen) if chosen else None
        if chosen and not random_only and any(d.picked == RANDOM for d in self.log[1 - ONE_IN :]):
            return self.item(chosen)
        if not (chosen or random_only) and decided.keys() >= texts.by_key.keys():
            return None
        # A chosen text is asked again when the draw reaches it, or the sample would be too easy.
        for key in texts.random_order:
            if key not in decided or decided[key].picked == CHOSEN:
                return self.item(key, RANDOM)._replace(decision=None)
        return None

    def item(self, key: str, picked: str = CHOSEN) -> Item:
        """A text that was once drawn at random stays so, and never has suggestions."""
        decision = self.decided.get(key)
        if decision is None and key not in self.texts.by_key:
            raise InputError("This text is no longer in the data. Reload the page.")
        text = decision.text if decision else self.texts.by_key[key]
        id = self.texts.id_of(key) or (decision.id if decision else "")
        if picked == RANDOM or (decision and decision.picked == RANDOM):
            return Item(key, text, id, RANDOM, [], decision)
        return Item(key, text, id, CHOSEN, self._suggestions.get(key, []), decision)

    def decide(self, key: str, labels: Sequence[str] | None, picked: str) -> None:
        """`picked` says how the text was shown. The decision is on disk when this returns."""
        item, names = self.item(key, picked), None if labels is None else self._checked(labels)
        number = self.store.add(item.text, item.id, names, item.picked)
        self._set_log([*self.log, Decision(key, number, item.text, item.id, names, item.picked)])

    def undo(self, number: int) -> Item | None:
        """Returns the text of that decision, to be decided again."""
        undone = next((one for one in self.log if one.number == number), None)
        if undone is None or self.decided[undone.key] != undone:
            raise InputError("That decision was already undone or changed in another tab.")
        self.store.undo(number)
        self._set_log([one for one in self.log if one.number != number])
        known = undone.key in self.texts.by_key or undone.key in self.decided
        return self.item(undone.key, undone.picked) if known else self.next_item()

    def history(self, query: str = "") -> list[Decision]:
        """The latest first. `query` is sought in texts, ids and labels."""

        def matches(one: Decision) -> bool:
            labels = ["skipped"] if one.labels is None else one.labels or ["no tag"]
            return any(query.casefold() in part.casefold() for part in (*labels, one.id, one.text))

        found = filter(matches, self.decided.values()) if query else self.decided.values()
        return sorted(found, key=lambda one: -one.number)

    def label_column(self, decisions: Sequence[Decision]) -> list[Any]:
        """Lists if any text has several labels or none, and else single labels."""
        lists = [one.labels or [] for one in decisions]
        return lists if self.gives_lists(decisions) else [labels[0] for labels in lists]

    def gives_lists(self, decisions: Sequence[Decision]) -> bool:
        return self.multilabel or any(len(one.labels or ()) != 1 for one in decisions)

    def table(self) -> dict[str, list[Any]]:
        """The labels, by column. A text has a row for each id that it has in the data."""
        rows = [
            one._replace(id=id)
            for one in self.labelled
            for id in self.texts.ids.get(one.key, [one.id])
        ]
        return {
            "id": [one.id for one in rows],
            "text": [one.text for one in rows],
            "label": self.label_column(rows),
            "picked": [one.picked for one in rows],
        }

    def _set_log(self, log: list[Decision]) -> None:
        """Both are replaced and never changed, so that other threads need no lock."""
        self.log, self.decided = log, {one.key: one for one in log}
        self.changed.set()

    def _checked(self, labels: Sequence[str]) -> list[str]:
        """Spelt as the known classes are."""
        known = self.classes
        for label in labels:
            if label not in known and (_UNPRINTABLE.search(label) or _is_misread(label)):
                raise InputError(f"A table cannot hold the class {excerpt(label)!r}. Rename it.")
        names: list[str] = merge_spellings([list(labels)], list(known))[0][0]
        if self.multilabel is False and len(names) != 1:
            raise InputError("This model gives each text one label. Choose one class, or skip.")
        if not (self._takes_names or known.keys() >= set(names)):
            raise InputError("This model's classes are not names, so choose one that it has.")
        return names


def _is_misread(label: str) -> bool:
    """As `nan` would be read as a missing label, and `["a"]` as a list."""
    return label_cells([label], None) != [label]
