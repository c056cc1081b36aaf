"""Sentence embeddings from a model in ONNX form.

A text's vector is the one that it would get alone. Only texts with the same number of tokens
share a batch, so nothing is padded, and each batch runs on one thread.
"""

import hashlib
import json
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any

import numpy as np

from textkin import progress
from textkin.encoder.files import Files
from textkin.encoder.identity import Identity
from textkin.encoder.usage import Usage, intended_usage
from textkin.errors import InputError, MissingExtraError, TextkinError
from textkin.kernels.arrays import Floats, Ints
from textkin.kernels.threads import run_ranges, run_tasks

_BATCH_TOKENS = 512  # Enough to use a core well, and soon done after Ctrl-C.
_TOKENIZED_TOGETHER = 256
_CHARACTERS_A_TOKEN = 64  # A generous bound, which spares tokenising what would be cut off.
_POOLED, _BY_TOKEN = "sentence_embedding", ("last_hidden_state", "token_embeddings")
_PROBE = "On 3 May the old ferry left late, so we walked north along the river and talked."

# Each takes one text's tokens by features.
_POOLINGS: Mapping[str, Callable[[Floats], Any]] = {
    "cls": lambda tokens: tokens[0],
    "lasttoken": lambda tokens: tokens[-1],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / len(tokens) ** 0.5,
    "weightedmean": lambda tokens: np.average(tokens, 0, np.arange(1, len(tokens) + 1)),
}


class Encoder:
    """Turns texts into unit vectors. It may be shared between threads, and outlives a fork."""

    def __init__(self, files: Files, usage: Usage) -> None:
        self.address, self._usage = files.address, usage
        tokenizer = (files.folder / "tokenizer.json").read_bytes()
        paths = sorted(files.graph.parent.glob(f"{files.graph.name}*"))
        graph = {path.name: path.read_bytes() for path in paths}
        parts = [json.dumps(self._usage).encode(), tokenizer, *graph.values()]
        digests = b"".join(hashlib.sha256(part).digest() for part in parts)
        self.identity = Identity(hashlib.sha256(digests).hexdigest(), files.address, usage)

        self._tokenizer = _make_tokenizer(tokenizer, self._usage)
        self._session = _make_session(graph.pop(files.graph.name), graph)
        self._inputs = {given.name: given.type for given in self._session.get_inputs()}
        self._output = self._choose_output()
        self.width: int = self._run([self._tokenize(_PROBE)]).shape[1]
        self._batches_safely: bool | None = None

    @classmethod
    def open(cls, name: str | os.PathLike[str], saved: Identity | None = None) -> "Encoder":
        """`name` is a folder, or a Hugging Face model as OWNER/NAME or OWNER/NAME@REVISION.

        Given what a model `saved`, it is used as it was then, and no original is looked up.
        """
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise MissingExtraError.of("An encoder", "encoder")
        files = Files.find(os.fspath(name))
        progress.report("Opening the encoder")
        with _blaming(files.address):
            if saved:
                return cls(files, saved.usage or Usage.read(files))
            usage, warning = intended_usage(files)
            encoder = cls(files, usage)
        if warning and encoder._output != _POOLED:
            warnings.warn(warning, stacklevel=2)
        return encoder

    def embed(self, texts: Sequence[str], n_jobs: int | None = None) -> Floats:
        """Texts by `width`."""
        vectors = np.full((len(texts), self.width), self.width**-0.5, np.float32)

        def tokenize(first: int, last: int) -> list[Ints]:
            with _blaming(self.address):
                return [self._tokenize(text) for text in texts[first:last]]

        def fill(rows: list[int]) -> None:
            with _blaming(self.address):
                vectors[rows] = self._run([tokens[row] for row in rows])

        progress.report("Embedding")
        parts = run_ranges(tokenize, len(texts), _TOKENIZED_TOGETHER, n_jobs)
        tokens = [row for part in parts for row in part]
        together = len(texts) > 1 and self._may_batch()
        run_tasks(fill, _batches(tokens, _BATCH_TOKENS if together else 1), n_jobs, "Embedding")
        return vectors

    def _choose_output(self) -> str:
        outputs = [output.name for output in self._session.get_outputs()]
        if _POOLED in outputs:
            return _POOLED
        unknown = [f"{mode} pooling" for mode in self._usage.pooling if mode not in _POOLINGS]
        if steps := [*self._usage.other_steps, *unknown]:
            raise InputError(
                f"The encoder {self.address} has a step that textkin cannot follow: {steps[0]}. "
                f"Use another encoder, or export this one with a {_POOLED} output."
            )
        for name in _BY_TOKEN:
            if name in outputs:
                return name
        raise InputError(
            f"The model {self.address} gives {outputs[0]!r}, not embeddings. "
            "Use a sentence encoder, exported for feature extraction."
        )

    def _tokenize(self, text: str) -> Ints:
        usage = self._usage
        text, room = (usage.prompt + text).strip(), usage.max_tokens * _CHARACTERS_A_TOKEN
        text = text[-room:] if usage.keep_end else text[:room]
        text = text.encode(errors="replace").decode()  # The tokenizer refuses lone surrogates.
        encoding = self._tokenizer.encode(text.lower() if usage.lower_case else text)
        return np.array(encoding.ids, np.int32)

    def _run(self, tokens: Sequence[Ints]) -> Floats:
        ids = np.stack(tokens)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "position_ids": np.indices(ids.shape)[1],
        }
        feed = {
            name: known[name].astype(np.int32 if kind == "tensor(int32)" else np.int64)
            for name, kind in self._inputs.items()
            if name in known
        }
        output = self._session.run([self._output], feed)[0].astype(np.float32, copy=False)
        if self._output != _POOLED:
            poolings = [_POOLINGS[mode] for mode in self._usage.pooling]
            output = np.array([np.concatenate([pool(row) for pool in poolings]) for row in output])
        lengths = np.linalg.norm(output, axis=1, keepdims=True)
        if not np.isfinite(lengths).all():
            raise ValueError("its output is not finite")
        output[lengths[:, 0] == 0] = output.shape[1] ** -0.5
        return np.asarray(output / np.where(lengths > 0, lengths, 1), np.float32)

    def _may_batch(self) -> bool:
        """Not if company changes a vector by one bit, as with dynamic quantisation."""
        if self._batches_safely is None:
            tokens = self._tokenize(_PROBE)
            rows = [np.resize(np.roll(tokens, -5 * row), min(7, len(tokens))) for row in range(5)]
            with _blaming(self.address):
                alone = np.concatenate([self._run([row]) for row in rows])
                self._batches_safely = np.array_equal(self._run(rows), alone)
        return self._batches_safely


def _batches(tokens: Sequence[Ints], most_tokens: int) -> Iterator[list[int]]:
    """Rows of equal length. Those with no token at all are left out."""
    by_length = defaultdict(list)
    for row, ids in enumerate(tokens):
        if len(ids):
            by_length[len(ids)].append(row)
    for length, rows in by_length.items():
        step = max(1, most_tokens // length)
        for first in range(0, len(rows), step):
            yield rows[first : first + step]


def _make_tokenizer(description: bytes, usage: Usage) -> Any:
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_str(description.decode())
    # What the file says of these two is left over from the last use before it was saved.
    tokenizer.padding = None
    tokenizer.truncation = Truncation(
        max_length=usage.max_tokens, direction="left" if usage.keep_end else "right"
    )
    return tokenizer.compile()


def _make_session(graph: bytes, weights: Mapping[str, bytes]) -> Any:
    """Made from bytes, so that what runs is what was hashed."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # It is read once, at the import.
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    options.log_severity_level = 4  # Errors are raised; they need not be printed too.
    if weights:
        options.add_external_initializers_from_files_in_memory(
            list(weights), list(weights.values()), list(map(len, weights.values()))
        )
    return onnxruntime.InferenceSession(
        graph, options, ["CPUExecutionProvider"], enable_fallback=False
    )


@contextmanager
def _blaming(address: str) -> Iterator[None]:
    """The errors of ONNX Runtime and of the tokenizer have no narrower base than Exception."""
    try:
        yield
    except (TextkinError, MemoryError):
        raise
    except Exception as error:
        cause = " ".join(f"{type(error).__name__}: {error}".split())[:200]
        raise InputError(
            f"The encoder {address} cannot be used ({cause}). Fetch it again, or use another."
        ) from error
