"""Finds a sentence encoder's files, in a folder or on the Hugging Face Hub."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from textkin import progress
from textkin.errors import InputError

_EXAMPLE = "Xenova/all-MiniLM-L6-v2"
_HUB_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(\w[\w./-]*))?", re.ASCII)
_GRAPHS = ("onnx/model.onnx", "model.onnx")
_USAGE_FILES = [
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "*Pooling/config.json",
]
_NEEDED = [
    *(f"{graph}*" for graph in _GRAPHS),  # Large weights lie beside it, as in model.onnx_data.
    "tokenizer.json",
    "tokenizer_config.json",
    "config.json",
    *_USAGE_FILES,
]
_NOT_COPIES = ("adapter", "finetune", "merge")  # Values of a model card's base_model_relation.


class Files(NamedTuple):
    folder: Path
    graph: Path
    address: str  # An absolute folder, or NAME@COMMIT: the same files from anywhere, later.

    @classmethod
    def find(cls, name: str) -> "Files":
        """A folder of that name if there is one, and otherwise a model of the Hugging Face Hub."""
        address = address_of(name)
        if hub_name := _HUB_NAME.fullmatch(address):
            folder = _snapshot(hub_name[1], hub_name[2], _NEEDED)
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

    def read_json(self, path: str, original: Path | None = None) -> Any:
        """A file that is not here is sought in the folder `original`. If absent, it is empty."""
        for folder in filter(None, [self.folder, original]):
            if (folder / path).is_file():
                return json.loads((folder / path).read_bytes())
        return {}

    def original_name(self) -> str | None:
        """The Hugging Face model that this is a copy of, by its model card or else its export."""
        card = self._read_card()
        if card.get("base_model_relation") in _NOT_COPIES:
            return None
        named = card.get("base_model") or self.read_json("config.json").get("_name_or_path")
        name, *others = named if isinstance(named, list) else [named]
        return name if isinstance(name, str) and _HUB_NAME.fullmatch(name) and not others else None

    def _read_card(self) -> dict[str, Any]:
        # The card is fetched apart from the rest, so that an encoder opens offline without it.
        if _HUB_NAME.fullmatch(self.address):
            _fetch_quietly(self.address, ["README.md"])
        if not (self.folder / "README.md").is_file():
            return {}
        try:
            return dict(_hub().metadata_load(self.folder / "README.md") or {})
        except Exception:  # Whatever the YAML parser makes of a malformed card, it names nothing.
            return {}


def fetch_usage_files(name: str) -> Path | None:
    """A folder with a Hugging Face model's settings but not its weights, if it is within reach."""
    # config.json makes the folder exist for a model that has none of the others.
    return _fetch_quietly(name, [*_USAGE_FILES, "config.json"])


def _fetch_quietly(name: str, patterns: list[str]) -> Path | None:
    repository, _, revision = name.partition("@")
    with suppress(InputError), _hub().utils.disable_progress_bars():
        return _snapshot(repository, revision or None, patterns)
    return None


def address_of(name: str) -> str:
    """A folder's absolute path. A Hugging Face name that is no folder stays as it is."""
    if _HUB_NAME.fullmatch(name) and not os.path.isdir(name):
        return name
    return os.path.abspath(os.path.expanduser(name))


def _hub() -> Any:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # It is read once, at the import.
    import huggingface_hub.errors
    import huggingface_hub.utils

    return huggingface_hub


def _snapshot(repository: str, revision: str | None, patterns: list[str]) -> Path:
    """The cached files if they are known to be whole, with no request made. Else a download."""
    hub = _hub()

    def fetch(offline: bool) -> Path:
        return Path(
            hub.snapshot_download(
                repository, revision=revision, allow_patterns=patterns, local_files_only=offline
            )
        )

    try:
        hub.get_cached_repo_tree(repository, revision=revision)
        return fetch(offline=True)
    except (hub.errors.CachedRepoTreeNotFoundError, hub.errors.HFValidationError, OSError):
        progress.report("Fetching the encoder")
    try:
        return fetch(offline=False)
    except Exception as error:  # The client passes on those of its HTTP library too.
        raise InputError(
            f"The encoder {repository} is not a folder, is not cached, and could not be fetched "
            f"({type(error).__name__}). Check the name and the connection, or run "
            f"`hf download {repository} --local-dir FOLDER` elsewhere and give that folder."
        ) from error
