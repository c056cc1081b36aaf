"""Retrains as labels arrive, and chooses the texts to show next."""

import random
from collections.abc import Sequence
from itertools import islice
from time import monotonic

from textkin.labeling import curve
from textkin.labeling.choosing import choose
from textkin.labeling.embeddings import Embeddings
from textkin.labeling.outputs import Outputs
from textkin.labeling.promise_tests import PromiseKeeper
from textkin.labeling.session import Decision, Session
from textkin.labeling.sheet import likeliest
from textkin.labeling.worker import SUGGESTED_CLASSES, Progress
from textkin.model.model import Model, train
from textkin.model.source import Source

_DECISIONS_A_ROUND, _FIRST_DECISIONS = 5, 20  # At first, every decision starts a round.
_QUEUE, _CANDIDATES, _POOL = 40, 5_000, 10_000
_EMBEDDED_TOGETHER, _LEAST_EMBEDDING_SECONDS = 64, 1.0


class Learner:
    """With a `base` model, the labels update that one. Otherwise they train a new one."""

    def __init__(
        self,
        session: Session,
        outputs: Outputs,
        embeddings: Embeddings,
        precision: float,
        base: Model | None = None,
        source: Source | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self._session, self._outputs, self._embeddings = session, outputs, embeddings
        self._base, self._source, self._n_jobs = base, source, n_jobs
        self.promise = PromiseKeeper(precision, session.store, outputs, self._train)
        self._curve = [curve.Point(*point) for point in session.store.get("curve", [])]
        if session.store.get("precision of the curve") != precision:
            self._curve = []
        self._model: Model | None = None
        self._unsaved = False
        self._learnt: list[Decision] | None = None  # The log, as it was at the last round.
        self._pool_size, self._round_seconds = 0, 0.0
        texts = session.texts
        self._unembedded = [texts.by_key[key] for key in texts.random_order if embeddings.link.name]

    def step(self) -> bool:
        self._embed_some()
        if self._round_is_due():
            started = monotonic()
            self._learn()
            self._choose()
            self._round_seconds = monotonic() - started
        self._save()
        return bool(self._unembedded)

    def finish(self) -> list[str]:
        if self._learnt != self._session.log:
            self._learn()
        self._save()
        if not (self._model or self.promise.is_kept):
            return ["There is no model yet: that takes labels of two classes."]
        use = "" if self.promise.is_kept else ", which gives guesses until a test passes"
        return [f"Wrote {self._outputs.paths.model}{use}.", *self.promise.describe(self._session)]

    def progress(self) -> Progress:
        promise = self.promise
        words = promise.describe(self._session)
        return Progress(promise.precision, *words, promise.is_kept, self._curve)

    def _embed_some(self) -> None:
        """For as long as a round takes, so that neither holds the other up for good."""
        end = monotonic() + max(self._round_seconds, _LEAST_EMBEDDING_SECONDS)
        while self._unembedded and monotonic() < end:
            self._embeddings.add(self._unembedded[-_EMBEDDED_TOGETHER:])
            del self._unembedded[-_EMBEDDED_TOGETHER:]

    def _round_is_due(self) -> bool:
        log, learnt = self._session.log, self._learnt
        if learnt is None or log[: len(learnt)] != learnt:
            return True
        enough = _DECISIONS_A_ROUND if len(log) > _FIRST_DECISIONS else 1
        pool_doubled = min(len(self._embeddings.vectors), _POOL) > 2 * self._pool_size
        return len(log) - len(learnt) >= enough or pool_doubled

    def _learn(self) -> None:
        log, rows, store = self._session.log, self._session.labelled, self._session.store
        self._model, self._unsaved = self._train(rows), True
        self._learnt, self._pool_size = log, len(self._embeddings.vectors)
        if self._model and (point := curve.measure(self._model, len(rows), self.promise.precision)):
            self._curve = curve.extended(self._curve, point)
            store.put("curve", self._curve)
            store.put("precision of the curve", self.promise.precision)

    def _choose(self) -> None:
        session, vectors, by_key = (
            self._session,
            self._embeddings.vectors,
            self._session.texts.by_key,
        )
        decided = session.decided
        keys = [key for key in session.texts.choosable if key not in decided]
        keys = [key for key in keys if by_key[key] in vectors] or keys
        keys = random.Random(len(decided)).sample(keys, min(len(keys), _CANDIDATES))
        model = self._model and self._model.remembering(vectors)
        self._embeddings.add(by_key[key] for key in keys[:_QUEUE])
        places = choose([by_key[key] for key in keys], _QUEUE, model, vectors, self._n_jobs)
        # Near-copies of labelled texts are never chosen, but at the end only they are left.
        queue = [keys[place] for place in places] or keys[:_QUEUE]
        likely = (
            likeliest(model, [by_key[key] for key in queue], SUGGESTED_CLASSES) if model else []
        )
        session.offer(queue, dict(zip(queue, likely, strict=False)))

    def _save(self) -> None:
        self._unsaved |= self.promise.is_kept  # A changed label may yet cost the promise.
        self.promise.run_tests(self._session.log)
        if self._model and self._unsaved and not self.promise.is_kept:
            self.promise.save_without_promise(self._model)
            self._unsaved = False

    def _train(self, rows: Sequence[Decision]) -> Model | None:
        """None while there are not two classes to tell apart."""
        session, vectors = self._session, self._embeddings.vectors
        texts, picked = [one.text for one in rows], [one.picked for one in rows]
        self._embeddings.add(texts)
        if base := self._base:
            own = {str(label): label for label in base.classes}
            typed = [one._replace(labels=[own.get(n, n) for n in one.labels or ()]) for one in rows]
            labels = session.label_column(typed)
            return base.remembering(vectors).update(
                texts, labels, picked=picked, n_jobs=self._n_jobs
            )
        classes, ids = session.classes, [one.id for one in rows]
        if len(classes) + any(one.labels == [] for one in rows) < 2:
            return None
        return train(
            texts,
            session.label_column(rows),
            picked=picked,
            classes=classes,
            pool=list(islice(vectors, _POOL)),
            encoder=self._embeddings.link,
            ids=ids if all(ids) and len(set(ids)) == len(ids) else None,
            source=self._source,
            n_jobs=self._n_jobs,
        )
