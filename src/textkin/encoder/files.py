"""Finds a sentence encoder's files, and reads how its makers meant it to be used."""

import json
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from textkin import progress
from textkin.errors import InputError

_EXAMPLE = "Xenova/all-MiniLM-L6-v2"
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_NEEDED = [
    *(f"{graph}*" for graph in _GRAPHS),  # Large weights lie beside it, as in model.onnx_data.
    "tokenizer.json",
    "tokenizer_config.json",
    "config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "*Pooling/config.json",
]
# ONNX copies often drop the limit that the original was published with. Few small encoders
# were taught on longer texts than this, and attention costs the square of the length.
_USUAL_TOKENS = 256
_POOLING_FLAGS = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}


class Files(NamedTuple):
    folder: Path
    graph: Path
    address: str  # An absolute folder, or NAME@COMMIT: the same files from anywhere, later.

    @classmethod
    def find(cls, name: str) -> "Files":
        """A folder of that name if there is one, and otherwise a model of the Hugging Face Hub."""
        address = address_of(name)
        if hub_name := _HUB_NAME.fullmatch(address):
            folder = _snapshot(*hub_name.groups())
            address = f"{hub_name[1]}@{folder.name}"
        elif name and os.path.isdir(address):
            folder = Path(address)
        else:
            raise InputError(
                f"There is no encoder folder {name!r}. "
                f"Give a folder, or a Hugging Face name such as {_EXAMPLE}."
            )
        graph = next((folder / path for path in _GRAPHS if (folder / path).is_file()), None)
        if graph is None or not (folder / "tokenizer.json").is_file():
            raise InputError(
                f"The encoder {name} has no {'tokenizer.json' if graph else ' or '.join(_GRAPHS)}. "
                f"Name an ONNX copy such as {_EXAMPLE}, or make one with `optimum-cli export onnx`."
            )
        return cls(folder, graph, address)

    def read_json(self, path: str) -> Any:
        file = self.folder / path
        return json.loads(file.read_bytes()) if file.is_file() else {}


def address_of(name: str) -> str:
    """A folder's absolute path. A Hugging Face name that is no folder stays as it is."""
    if _HUB_NAME.fullmatch(name) and not os.path.isdir(name):
        return name
    return os.path.abspath(os.path.expanduser(name))


def _snapshot(repository: str, revision: str | None) -> Path:
    """The cached files if they are known to be whole, with no request made. Else a download."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    def fetch(offline: bool) -> Path:
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=_NEEDED, local_files_only=offline
            )
        )

    try:
        get_cached_repo_tree(repository, revision=revision)
        return fetch(offline=True)
    except (errors.CachedRepoTreeNotFoundError, errors.HFValidationError, OSError):
        progress.report("Fetching the encoder")
    try:
        return fetch(offline=False)
    except Exception as error:  # The client passes on those of its HTTP library too.
        raise InputError(
            f"The encoder {repository} is not a folder, is not cached, and could not be fetched "
            f"({type(error).__name__}). Check the name and the connection, or run "
            f"`hf download {repository} --local-dir FOLDER` elsewhere and give that folder."
        ) from error


class Usage(NamedTuple):
    """What the files of sentence-transformers say, or where they are silent, what is usual."""

    prompt: str
    lower_case: bool
    max_tokens: int
    keep_end: bool  # Of a text that is too long.
    pooling: tuple[str, ...]  # Several are set side by side.
    other_steps: tuple[str, ...]  # Only a graph that does its own pooling can hold these.

    @classmethod
    def read(cls, files: Files) -> "Usage":
        modules = {
            module["type"].rpartition(".")[2]: module["path"]
            for module in files.read_json("modules.json")
        }
        reading = files.read_json("sentence_bert_config.json")
        tokenizer = files.read_json("tokenizer_config.json")
        pooling = files.read_json(f"{modules.get('Pooling', '1_Pooling')}/config.json")
        if "Pooling" in modules and not pooling:
            raise FileNotFoundError(f"{modules['Pooling']}/config.json is missing")
        general = files.read_json("config_sentence_transformers.json")
        prompt_name = general.get("default_prompt_name")
        prompt = general["prompts"][prompt_name] if prompt_name else ""

        steps = [step for step in modules if step not in ("Transformer", "Pooling", "Normalize")]
        if prompt and not pooling.get("include_prompt", True):
            steps.append("pooling without the prompt")
        modes = pooling.get("pooling_mode") or [
            mode for flag, mode in _POOLING_FLAGS.items() if pooling.get(flag)
        ]
        positions = files.read_json("config.json").get("max_position_embeddings")
        limits = [tokenizer.get("model_max_length"), positions, _USUAL_TOKENS]
        return cls(
            prompt,
            bool(reading.get("do_lower_case")),
            int(reading.get("max_seq_length") or min(n for n in limits if n and n > 0)),
            tokenizer.get("truncation_side") == "left",
            (modes,) if isinstance(modes, str) else tuple(modes or ["mean"]),
            tuple(steps),
        )
