"""Puts together the store, the session and its background work."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from textkin.calibration.promise import check_share
from textkin.data.columns.labels import merge_spellings
from textkin.encoder.link import EncoderLink
from textkin.labeling.embeddings import Embeddings
from textkin.labeling.learner import Learner
from textkin.labeling.outputs import Outputs, Paths
from textkin.labeling.review import Reviewer
from textkin.labeling.session import Session
from textkin.labeling.store import Store
from textkin.labeling.texts import Texts
from textkin.labeling.worker import Job, Worker
from textkin.model.model import Model
from textkin.model.source import Source

_DEFAULT_PRECISION = 0.95


class Setup(NamedTuple):
    """The store remembers the classes, the encoder and the precision, for when they are None."""

    paths: Paths
    texts: Texts
    text_columns: list[str]
    id_column: str = "id"
    classes: Mapping[str, str] | None = None
    encoder: str | None = None
    precision: float | None = None  # With a model, it asks for a review.
    model: Model | None = None
    model_path: Path | None = None
    n_jobs: int | None = None


@contextmanager
def open_worker(setup: Setup) -> Iterator[Worker]:
    """A worker that has not been started."""
    model, paths, n_jobs = setup.model, setup.paths, setup.n_jobs
    review = model is not None and setup.precision is not None
    if setup.precision is not None:
        check_share(setup.precision, "precision")
    if model and not review:
        _ = model.examples  # Retraining needs them, so fail now if they are missing.
    with closing(Store(paths.store)) as store:
        classes = _with_model_classes(_remembered(store, "classes", setup.classes) or {}, model)
        session = Session(store, setup.texts, classes, model, review)
        outputs = Outputs(paths, store, setup.id_column)
        embeddings = Embeddings(_open_encoder(setup, store, review), store, n_jobs)
        job: Job
        if model and setup.precision is not None:
            files = setup.model_path or Path("MODEL"), paths.table
            job = Reviewer(session, model, setup.precision, embeddings, files)
        else:
            precision = _remembered(store, "precision", setup.precision) or _DEFAULT_PRECISION
            source = Source(tuple(setup.text_columns), "label")
            job = Learner(session, outputs, embeddings, precision, model, source, n_jobs)
        yield Worker(session, job, outputs)


def _open_encoder(setup: Setup, store: Store, review: bool) -> EncoderLink:
    """A name that does not work is refused before the page opens, and is not remembered."""
    if setup.model and (review or setup.model.link.name):
        link = setup.model.link
    else:
        link = EncoderLink(
            (store.get("encoder") if setup.encoder is None else setup.encoder) or None
        )
    link.embed([], setup.n_jobs)
    _remembered(store, "encoder", setup.encoder)
    return link


def _remembered(store: Store, name: str, given: Any) -> Any:
    if given is not None:
        store.put(name, given)
    return store.get(name)


def _with_model_classes(classes: Mapping[str, str], model: Model | None) -> dict[str, str]:
    """Those of the model are in the order of their names, which an update does not change."""
    known = sorted(map(str, model.classes)) if model else []
    names = merge_spellings(list(classes), known)[0]
    return dict.fromkeys(known, "") | dict(zip(names, classes.values(), strict=True))
