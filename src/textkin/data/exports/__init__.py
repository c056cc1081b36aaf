"""The exports of labelling tools. A new tool is an adapter module, and a name in `ADAPTERS`."""

from textkin.data.batches import Batch, Table
from textkin.data.exports import doccano, hugging_face, label_studio, prodigy, spacy
from textkin.data.exports.base import Adapter, Export

ADAPTERS: list[Adapter] = [
    label_studio.read_tasks,
    label_studio.read_annotations,
    prodigy.read_answers,
    doccano.read_examples,
    spacy.read_cats,
    hugging_face.read_class_labels,
]


def recognize_export(table: Table, rows: Batch) -> Export | None:
    return next(filter(None, (adapter(table, rows) for adapter in ADAPTERS)), None)
