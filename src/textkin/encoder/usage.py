"""How an encoder's makers meant it to be used: its pooling, its prompt and its token limit."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from textkin.encoder.files import Files, fetch_usage_files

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


class Usage(NamedTuple):
    """What the files of sentence-transformers say, or where they are silent, what is usual."""

    prompt: str
    lower_case: bool
    max_tokens: int
    keep_end: bool  # Of a text that is too long.
    pooling: Sequence[str]  # Several are set side by side.
    other_steps: Sequence[str]  # Only a graph that does its own pooling can hold these.

    @classmethod
    def read(cls, files: Files, original: Path | None = None) -> "Usage":
        """The folder `original` supplies the files of sentence-transformers that a copy lacks."""
        modules = {
            module["type"].rpartition(".")[2]: module["path"]
            for module in files.read_json("modules.json", original)
        }
        reading = files.read_json("sentence_bert_config.json", original)
        tokenizer = files.read_json("tokenizer_config.json")
        pooling = files.read_json(f"{modules.get('Pooling', '1_Pooling')}/config.json", original)
        if "Pooling" in modules and not pooling:
            raise FileNotFoundError(f"{modules['Pooling']}/config.json is missing")
        general = files.read_json("config_sentence_transformers.json", original)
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


def intended_usage(files: Files) -> tuple[Usage, str | None]:
    """The usage for a new model, and a warning if any of it had to be assumed.

    An ONNX copy often lacks the files of sentence-transformers, so the original that it names
    is asked for them.
    """
    if _states_pooling(files.folder):
        return Usage.read(files), None
    name = files.original_name()
    original = fetch_usage_files(name) if name else None
    if original and _states_pooling(original):
        usage = Usage.read(files, original)
        if not usage.other_steps:
            return usage, None
        return usage._replace(other_steps=()), (
            f"The encoder {files.address} is used without a step of its original, {name}: "
            f"{usage.other_steps[0]}. Export it with a sentence_embedding output to keep that step."
        )
    usage = Usage.read(files)
    if name is None:
        cause = "it names no original"
    elif original is None:
        cause = f"its original, {name}, could not be fetched"
    else:
        cause = f"neither does its original, {name}"
    return usage, (
        f"The encoder {files.address} does not say how to pool its tokens, and {cause}. "
        f"textkin assumed mean pooling{'' if usage.prompt else ' and no prompt'}. "
        "If that is wrong, put it in a folder with the original's 1_Pooling/config.json and "
        "config_sentence_transformers.json, and train again."
    )


def _states_pooling(folder: Path) -> bool:
    return (folder / "modules.json").is_file() or (folder / "1_Pooling/config.json").is_file()
