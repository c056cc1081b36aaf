"""A trained model, and `train` and `load`, which make one."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from textkin.calibration.promise import Promise, check_precision
from textkin.classifiers.label_modes import Label
from textkin.classifiers.settings import Settings
from textkin.data.values import as_column, as_texts
from textkin.encoder.link import EncoderLink
from textkin.errors import InputError, ModelFileError
from textkin.kernels.arrays import Floats, taken
from textkin.model import corrections, notes, renaming
from textkin.model.evaluation import Evaluation
from textkin.model.examples import Examples
from textkin.model.explanation import Explanation, explain
from textkin.model.ledger import Ledger
from textkin.model.predictions import Predictions, decide
from textkin.model.recalibration import recalibrate, retrain
from textkin.model.source import Source
from textkin.model.storage import loading, saving
from textkin.model.storage.examples_file import Recipe
from textkin.model.storage.model_file import FORMAT_VERSION, Stamp
from textkin.model.trained import Trained
from textkin.model.training import Training, fit


class Model:
    """Sorts texts into classes. It never changes, and may be shared between threads.

    >>> model = train(["refund my money", "reset my password"], ["billing", "login"])
    >>> result = model.predict(["I want a refund", "volcano zebra"])
    >>> result.prediction, result.reason
    (['billing', None], [None, 'nothing known'])
    """

    def __init__(
        self,
        trained: Trained,
        examples: loading.Held,
        link: EncoderLink,
        remarks: Sequence[str] = (),
    ) -> None:
        self.trained, self._examples, self._encoder = trained, examples, link
        self.notes = list(remarks)
        """What the training, update or calibration that made this model had to say."""
        self.skipped = 0
        """The rows that it left out for want of a text or a label."""
        self.estimate: Evaluation | None = None
        """Its figures on held-out rows. It is not saved."""
        self._stamp: Stamp | None = None
        self._promises: dict[tuple[float, bool], Promise] = {}

    def __getstate__(self) -> dict[str, Any]:
        """What a loaded model has read of its texts stays out of its pickle."""
        cached = ("examples", "_texts_by_id")
        return {name: value for name, value in vars(self).items() if name not in cached}

    def __repr__(self) -> str:
        method, rows = self.trained.settings.method, self.trained.examples.size
        return f"<textkin.Model: {method}, {len(self.classes)} classes, {rows} rows>"

    @property
    def classes(self) -> list[Label]:
        """The commonest first."""
        return list(self.trained.classes)

    @property
    def checksum(self) -> str | None:
        """The first twelve hex digits of its file's checksum; None until it is saved or loaded."""
        return self._stamp.checksum if self._stamp else None

    def predict(
        self,
        texts: Any,
        precision: float | None = None,
        n_jobs: int | None = None,
        per_class: bool = False,
    ) -> Predictions:
        """With `precision`, answer only where `promise` supports it, and abstain elsewhere."""
        promise = None
        if precision is not None:
            promise = self.promise(precision, per_class)
            if promise.shortfall:
                warnings.warn(promise.shortfall, stacklevel=2)
        elif per_class:
            raise InputError("A promise for each class needs a precision. Give one, such as 0.95.")
        scores = self.trained.score(as_texts(texts), self._encoder, n_jobs)
        return decide(self.trained, scores, promise)

    def promise(self, precision: float, per_class: bool = False) -> Promise:
        """What can be answered so that, with 95% confidence, `precision` of it is right."""
        check_precision(precision)
        key, known = (float(precision), bool(per_class)), self._promises
        promise = known.get(key) or self.trained.calibration.promise(
            key[0], len(self.trained.classes), key[1]
        )
        if len(known) < 100:  # A server's callers may ask for any number of precisions.
            known[key] = promise
        return promise

    def evaluate(
        self,
        texts: Any,
        labels: Any,
        precision: float | None = None,
        n_jobs: int | None = None,
        per_class: bool = False,
        ids: Any = None,
    ) -> Evaluation:
        """Rows with no label are skipped. A label that the model does not know counts as wrong."""
        given = Examples.given(texts, labels, ids)
        rows = corrections.in_form_of(self.trained.multilabel, given.labelled())
        if not len(rows):
            raise InputError("No row has a label. Give labelled rows to evaluate on.")
        result = self.predict(rows.texts, precision, n_jobs, per_class)
        taught = int(np.isin(result._scores.fingerprints, self.trained.examples.fingerprints).sum())
        skipped = len(given) - len(rows)
        return Evaluation(rows, result, self.trained.classes, precision, skipped, taught)

    def explain(
        self,
        text: str,
        precision: float | None = None,
        neighbors: int = 5,
        per_class: bool = False,
        example_texts: bool = True,
    ) -> Explanation:
        """The decision on one text, the words for and against it, and the nearest examples."""
        if not isinstance(text, str):
            raise InputError(f"explain takes one text, not a {type(text).__name__}. Pass a string.")
        result = self.predict([text], precision, per_class=per_class)
        texts = self._texts_by_id if example_texts else {}
        embeddings = self._encoder.embed([text], n_jobs=1)
        return explain(self.trained, text, embeddings, result, neighbors, self._ids, texts)

    def calibrate(
        self, texts: Any, labels: Any, n_jobs: int | None = None, ids: Any = None
    ) -> "Model":
        """A model whose promise rests on these freshly labelled rows. Its guesses are the same.

        A label that the model does not know marks an off-topic row.
        """
        given = Examples.additions(texts, labels, ids)
        fresh = corrections.in_form_of(self.trained.multilabel, given.labelled().with_text())
        trained, used = recalibrate(self.trained, self._encoder, fresh, n_jobs)
        examples: loading.Held
        try:
            examples = corrections.with_calibration(loading.own_ledger(self._examples), used)
        except loading.CutShortError:  # Rebuilding the model would drop the fresh rows.
            raise
        except ModelFileError:  # Without its examples, a model can still be calibrated.
            examples = self._examples
        model = Model(trained, examples, self._encoder, notes.on_calibration(trained, used))
        model.skipped = len(given) - len(used)
        return model

    def update(
        self,
        texts: Any = (),
        labels: Any = (),
        ids: Any = None,
        remove: Iterable[Any] = (),
        n_jobs: int | None = None,
        rename: Mapping[Label, Label] | None = None,
    ) -> "Model":
        """A model trained again with rows added, relabelled and removed (by id).

        Each given text is pinned: it gets its label from now on. `rename` maps classes to new
        names, and merges those that end up with the same one.
        """
        given = Examples.additions(
            () if texts is None else texts, () if labels is None else labels, ids
        )
        removed = as_column([remove] if isinstance(remove, str | int) else remove, "remove")
        old, newer = loading.read_ledger(self._examples)
        settings, source = newer or Recipe(self.trained.settings, self.trained.source)
        renames = renaming.as_renames(rename)
        renamed, given = renaming.rename(old, given, renames)
        ledger = corrections.correct(renamed, given.labelled(), map(str, removed))
        link = self._encoder_for_update(settings, None if newer else old.rows)
        model = _model_of(retrain(ledger.rows, settings, source, link, n_jobs), ledger, link)
        model.skipped = corrections.unusable(given, old.rows)
        rebuilt, pinned = newer is not None, len(given) > model.skipped
        model.notes += notes.on_update(self.trained, model.trained, rebuilt, pinned, renames)
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write `NAME.kin`, which is all that prediction needs, and `NAME.examples.parquet`.

        Corrections and calibration rows that the replaced files have, and this model lacks, are
        set aside in a file of their own. A warning names it.
        """
        self._stamp = saving.save(self.trained, self._examples, Path(path))

    def without_examples(self) -> "Model":
        """A model that holds no text, to pickle or share. It cannot be updated."""
        model = Model(self.trained, None, self._encoder)
        model._stamp = self._stamp
        return model

    @property
    def link(self) -> EncoderLink:
        return self._encoder

    def remembering(self, embeddings: Mapping[str, Floats]) -> "Model":
        """The same model, whose encoder need not embed these texts again."""
        return Model(self.trained, self._examples, self._encoder.remembering(embeddings))

    def describe(self) -> dict[str, Any]:
        trained, settings = self.trained, self.trained.settings
        return {
            "format_version": self._stamp.format_version if self._stamp else FORMAT_VERSION,
            "method": settings.method,
            "encoder": settings.encoder,
            "multilabel": trained.multilabel,
            "classes": self.classes,
            "rows": trained.examples.size,
            "pinned": len(trained.examples.pins.keys),
            "calibrated_on": "fresh rows" if trained.calibration.fresh else "folds",
            "coverage": {f"{level}": self.promise(level).coverage for level in (0.9, 0.95, 0.99)},
        }

    @cached_property
    def examples(self) -> Examples:
        """The rows behind this model. A loaded model has those that its file held at loading."""
        return loading.own_ledger(self._examples).rows

    def _encoder_for_update(self, settings: Settings, own: Examples | None) -> EncoderLink:
        """One that need not embed the model's `own` examples again."""
        if settings.encoder != self.trained.settings.encoder:
            return EncoderLink(settings.encoder)
        vectors = self.trained.embeddings_by_id() if own else {}
        texts = own.texts_by_id() if own and vectors else {}
        return self._encoder.remembering({texts[name]: row for name, row in vectors.items()})

    @cached_property
    def _ids(self) -> list[str]:
        return self.trained.examples.read_ids()

    @cached_property
    def _texts_by_id(self) -> dict[str, str]:
        with suppress(ModelFileError):
            return self.examples.texts_by_id()
        return {}


def train(
    texts: Any,
    labels: Any,
    *,
    method: str = "auto",
    select: str | None = None,
    terms: str | int | Sequence[int] | None = None,
    ngrams: str | int | Sequence[int] | None = None,
    min_df: int | None = None,
    stop_words: str | Iterable[str] | None = None,
    drop_links: bool = False,
    within_sentences: bool = False,
    sublinear: bool = False,
    encoder: str | PathLike[str] | EncoderLink | None = None,
    ids: Any = None,
    groups: Any = None,
    times: Any = None,
    source: Source | None = None,
    n_jobs: int | None = None,
) -> Model:
    """Learn to sort texts like these. Rows with no text or no label are skipped.

    A label may be a string or a number, or a list of them for several labels a text. Rows of
    one of the `groups` are held out together; with `times`, the latest rows are held out.

    >>> model = train(["猫", "狗"], ["cat", "dog"], method="knn:n_neighbors=1")
    >>> model.predict(["我的猫"]).guess
    ['cat']
    """
    settings = Settings.parse(
        method,
        select,
        terms,
        ngrams,
        min_df,
        stop_words,
        drop_links,
        within_sentences,
        sublinear,
        encoder.name if isinstance(encoder, EncoderLink) else encoder,
    )
    given = Examples.given(texts, labels, ids, groups, times)
    examples = given.labelled().with_text()
    link = encoder if isinstance(encoder, EncoderLink) else EncoderLink(settings.encoder)
    ledger = Ledger(examples, numbered=ids is None, last_number=len(given))
    model = _model_of(fit(examples, settings, source or Source(), link, n_jobs), ledger, link)
    model.skipped = len(given) - len(examples)
    return model


def load(path: str | PathLike[str], encoder: str | PathLike[str] | None = None) -> Model:
    """Open a saved model. `encoder` says where its encoder is now, if it has one that moved."""
    trained, examples, stamp = loading.load(Path(path))
    link = trained.link_encoder(encoder)
    model = Model(trained._replace(encoder_identity=link.identity), examples, link)
    model._stamp = stamp
    return model


def _model_of(training: Training, ledger: Ledger, link: EncoderLink) -> Model:
    model = Model(training.trained, ledger, link.remembering({}), notes.on_training(training))
    if training.counted.any():
        result = decide(training.trained, taken(training.scores, training.counted), pins=False)
        rows = training.examples.take(training.held_out[training.counted].tolist())
        model.estimate = Evaluation(rows, result, training.trained.classes)
    return model
