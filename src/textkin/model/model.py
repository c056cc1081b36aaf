"""A trained model, and `train` and `load`, which make one."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from textkin.calibration.promise import Calibration, Promise, check_share
from textkin.calibration.shortlists import ShortlistRule
from textkin.classifiers.label_modes import Label
from textkin.classifiers.settings import Settings
from textkin.data.values import as_column, as_texts
from textkin.encoder.link import NO_ENCODER, EncoderLink
from textkin.errors import InputError, ModelFileError
from textkin.kernels.arrays import Doubles, Floats, taken
from textkin.kernels.packed import PackedTexts
from textkin.model import corrections, notes, renaming
from textkin.model.evaluation import Evaluation
from textkin.model.examples import PINNED, SAMPLE, TRAINING, Examples
from textkin.model.explanation import Explanation, explain
from textkin.model.hints import Hints
from textkin.model.ledger import Ledger
from textkin.model.options import Options
from textkin.model.predictions import Predictions, decide, probabilities_of
from textkin.model.recalibration import recalibrate, retrain
from textkin.model.scorecard import Scorecard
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
        self._known_options: dict[tuple[Any, ...], Options] = {}

    def __getstate__(self) -> dict[str, Any]:
        """What a loaded model has read of its texts stays out of its pickle."""
        cached = ("examples", "_texts_by_id")
        return {name: value for name, value in vars(self).items() if name not in cached} | {
            "_known_options": {}
        }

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

    @property
    def scorecard(self) -> Scorecard | None:
        """The main figures of `estimate`. Unlike it, they are saved."""
        return Scorecard.of(self.estimate) if self.estimate else self.trained.scorecard

    def predict(
        self,
        texts: Any,
        precision: float | None = None,
        n_jobs: int | None = None,
        per_class: bool = False,
        *,
        shortlist: float | None = None,
        top: int | None = None,
    ) -> Predictions:
        """With `precision`, answer only where `promise` supports it, and abstain elsewhere.

        `shortlist` adds the fewest classes that hold the right one for that share of rows, and
        `top` that many of the likeliest classes, with their probabilities.
        """
        options = self._options(precision, per_class, shortlist, top)
        for shortfall in options.shortfalls:
            warnings.warn(shortfall, stacklevel=2)
        rows = texts if type(texts) is PackedTexts else as_texts(texts)  # A reader checked those.
        return options.predict(rows, self._encoder, n_jobs)

    def probabilities(self, texts: Any, n_jobs: int | None = None) -> Doubles:
        """Rows by `classes`. With one label a text, each row adds up to 1."""
        scores = self.trained.score(as_texts(texts), self._encoder, n_jobs, all_logits=True)
        return probabilities_of(self.trained, decide(self.trained, scores)).astype(np.float64)

    def promise(self, precision: float, per_class: bool = False) -> Promise:
        """What can be answered so that, with 95% confidence, `precision` of it is right."""
        check_share(precision, "precision")
        promise = self._options(precision, per_class).promise
        assert promise is not None
        return promise

    def shortlist_rule(
        self, shortlist: float, precision: float | None = None, per_class: bool = False
    ) -> ShortlistRule:
        """The thresholds behind shortlists, and in `shortfall` what the data cannot support."""
        check_share(shortlist, "shortlist")
        rule = self._options(precision, per_class, shortlist).shortlists
        assert rule is not None
        return rule

    def shortfalls(
        self,
        precision: float | None = None,
        per_class: bool = False,
        shortlist: float | None = None,
    ) -> list[str]:
        """What `predict` would warn of with these options. It refuses those that it would."""
        return list(self._options(precision, per_class, shortlist).shortfalls)

    def estimate_at(
        self, precision: float | None = None, shortlist: float | None = None
    ) -> Evaluation | None:
        """`estimate`, with these options. Their thresholds were chosen on the same rows."""
        if self.estimate is None:
            return None
        options = self._options(precision, False, shortlist)
        result = options.apply(self.estimate.result._scores, pins=False)
        return replace(self.estimate, result=result, promised=precision)

    def evaluate(
        self,
        texts: Any,
        labels: Any,
        precision: float | None = None,
        n_jobs: int | None = None,
        per_class: bool = False,
        ids: Any = None,
        *,
        shortlist: float | None = None,
        empty_label: str | None = None,
    ) -> Evaluation:
        """Rows with no label are skipped. A label that the model does not know counts as wrong."""
        given = self._reading_empty(Examples.given(texts, labels, ids), empty_label)
        rows = corrections.in_form_of(self.trained.multilabel, given.labelled())
        if not len(rows):
            raise InputError("No row has a label. Give labelled rows to evaluate on.")
        result = self.predict(rows.texts, precision, n_jobs, per_class, shortlist=shortlist)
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
        *,
        shortlist: float | None = None,
    ) -> Explanation:
        """The decision on one text, the words for and against it, and the nearest examples."""
        if not isinstance(text, str):
            raise InputError(f"explain takes one text, not a {type(text).__name__}. Pass a string.")
        result = self.predict([text], precision, per_class=per_class, shortlist=shortlist)
        texts = self._texts_by_id if example_texts else {}
        return explain(self.trained, text, self._encoder, result, neighbors, self._ids, texts)

    def calibrate(
        self,
        texts: Any,
        labels: Any,
        n_jobs: int | None = None,
        ids: Any = None,
        *,
        empty_label: str | None = None,
    ) -> "Model":
        """A model whose promise rests on these freshly labelled rows. Its guesses are the same.

        A label that the model does not know marks an off-topic row.
        """
        given = self._reading_empty(Examples.additions(texts, labels, ids), empty_label)
        fresh = corrections.in_form_of(self.trained.multilabel, given.labelled().with_text())
        trained, used = recalibrate(self._with_scorecard(), self._encoder, fresh, n_jobs)
        remarks = notes.on_calibration(trained, used)
        examples: loading.Held
        try:
            examples = corrections.with_calibration(loading.own_ledger(self._examples), used)
        except loading.CutShortError:  # Rebuilding the model would drop the fresh rows.
            raise
        except ModelFileError:  # Without its examples, a model can still be calibrated.
            examples = self._examples
        if isinstance(examples, Ledger) and examples.hints.pools_any(used.texts):
            model = Model(trained, examples, self._encoder).update(n_jobs=n_jobs)
            trained, examples = model.trained, model._examples
            remarks.append(notes.LEFT_THE_POOL)
        model = Model(trained, examples, self._encoder, remarks)
        model.skipped = len(given) - len(used)
        return model

    def update(
        self,
        texts: Any = (),
        labels: Any = (),
        ids: Any = None,
        remove: Iterable[Any] = (),
        n_jobs: int | None = None,
        *,
        sample: bool = False,
        rename: Mapping[Label, Label] | None = None,
        picked: Any = None,
        empty_label: str | None = None,
    ) -> "Model":
        """A model trained again with rows added, relabelled and removed (by id).

        Each given text is pinned: it gets its label from now on. With `sample`, the rows are a
        random sample instead, and are taught and held out as training rows are. `rename` maps
        classes to new names, and merges those that end up with the same one.
        """
        given = Examples.additions(
            () if texts is None else texts, () if labels is None else labels, ids
        )
        given = self._reading_empty(given, empty_label)
        given = given.with_roles(SAMPLE if sample else PINNED, picked)
        removed = as_column([remove] if isinstance(remove, str | int) else remove, "remove")
        old, newer = loading.read_ledger(self._examples)
        settings, source = newer or Recipe(self.trained.settings, self.trained.source)
        renames = renaming.as_renames(rename)
        renamed, given = renaming.rename(old, given, renames)
        ledger, relabelled = corrections.correct(renamed, given.labelled(), map(str, removed))
        link = self._encoder_for_update(settings, None if newer else old.rows)
        hints = ledger.hints.beside(ledger.rows.texts).embedded(ledger.rows.texts, link, n_jobs)
        ledger = ledger._replace(hints=hints)
        model = _model_of(retrain(ledger, settings, source, link, n_jobs), ledger, link)
        model.skipped = corrections.unusable(given, old.rows)
        rebuilt = newer is not None
        pinned = len(given) > model.skipped and not sample and picked is None
        model.notes += notes.on_update(
            self.trained, model.trained, rebuilt, pinned, renames, relabelled
        )
        return model

    def save(self, path: str | PathLike[str]) -> None:
        """Write `NAME.kin`, which is all that prediction needs, and `NAME.examples.parquet`.

        Corrections and calibration rows that the replaced files have, and this model lacks, are
        set aside in a file of their own. A warning names it.
        """
        self._stamp = saving.save(self._with_scorecard(), self._examples, Path(path))

    def without_examples(self) -> "Model":
        """A model that holds no text, to pickle or share. It cannot be updated."""
        model = Model(self._with_scorecard(), None, self._encoder)
        model._stamp = self._stamp
        return model

    @property
    def link(self) -> EncoderLink:
        return self._encoder

    def remembering(self, embeddings: Mapping[str, Floats]) -> "Model":
        """The same model, whose encoder need not embed these texts again."""
        return Model(self.trained, self._examples, self._encoder.remembering(embeddings))

    def with_calibration(self, calibration: Calibration) -> "Model":
        return Model(self.trained._replace(calibration=calibration), self._examples, self._encoder)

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

    @property
    def hints(self) -> Hints:
        """The class names and unlabelled texts that it also learnt from."""
        return loading.own_ledger(self._examples).hints

    @cached_property
    def examples(self) -> Examples:
        """The rows behind this model. A loaded model has those that its file held at loading."""
        return loading.own_ledger(self._examples).rows

    def _options(
        self,
        precision: float | None,
        per_class: bool,
        shortlist: float | None = None,
        top: int | None = None,
    ) -> Options:
        asked = precision, per_class, shortlist, top
        key = (asked, type(top))  # Else True would pass for 1.
        try:
            return self._known_options[key]
        except (KeyError, TypeError):
            options = Options.of(self.trained, *asked)
        if len(self._known_options) < 100:  # A server's callers may ask for any number of them.
            self._known_options[key] = options
        return options

    def _reading_empty(self, given: Examples, empty_label: str | None) -> Examples:
        remembered = self.trained.source.empty_label
        return given.reading_empty(empty_label or remembered)

    def _with_scorecard(self) -> Trained:
        return self.trained._replace(scorecard=self.scorecard)

    def _encoder_for_update(self, settings: Settings, own: Examples | None) -> EncoderLink:
        """One that need not embed the model's `own` examples again."""
        if settings.encoder != self.trained.settings.encoder:
            return EncoderLink(settings.encoder)
        vectors = self.trained.embeddings_by_id() if own else {}
        texts = own.texts_by_id() if own and vectors else {}
        known = {texts[name]: row for name, row in vectors.items()}
        return self._encoder.remembering({**self._encoder.known, **known})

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
    classes: Any = None,
    pool: Any = None,
    distill: bool = False,
    ids: Any = None,
    groups: Any = None,
    times: Any = None,
    picked: Any = None,
    empty_label: str | None = None,
    source: Source | None = None,
    n_jobs: int | None = None,
) -> Model:
    """Learn to sort texts like these. Rows with no text or no label are skipped.

    A label may be a string or a number, or a list of them for several labels a text. Rows of
    one of the `groups` are held out together; with `times`, the latest rows are held out.

    With few labels or none, it also learns from the names of `classes` (or a mapping of them to
    descriptions) and from a `pool` of unlabelled texts. With `distill`, the encoder only helps
    to label the pool, and the model does without it.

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
    source = source or Source()
    source = source._replace(empty_label=empty_label or source.empty_label)
    given = Examples.given(texts, labels, ids, groups, times).reading_empty(empty_label)
    given = given.with_roles(TRAINING, picked)
    examples = given.labelled().with_text()
    link = encoder if isinstance(encoder, EncoderLink) else EncoderLink(settings.encoder)
    ledger = Ledger(examples, numbered=ids is None, last_number=len(given))
    hints = Hints.given(classes, pool).beside(examples.texts)
    hints.check(settings, distill)
    hints = hints.embedded(examples.texts, link, n_jobs)
    if distill:
        settings, link = settings._replace(encoder=None), NO_ENCODER
    training = fit(examples, settings, source, link, n_jobs, hints=hints)
    model = _model_of(training, ledger._replace(hints=hints), link)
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
    model = Model(
        training.trained, ledger, link.remembering({}), notes.on_training(training, ledger.hints)
    )
    if training.counted.any():
        result = decide(training.trained, taken(training.scores, training.counted), pins=False)
        rows = training.examples.take(training.held_out[training.counted].tolist())
        model.estimate = Evaluation(rows, result, training.trained.classes)
    return model
