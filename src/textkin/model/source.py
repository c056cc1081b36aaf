"""What a model remembers of the file that it was trained on."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Source(NamedTuple):
    """The columns that the training file had. They are looked for first in later files."""

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    label_separator: str | None = None
    id_column: str | None = None
    empty_label: str | None = None

    def as_json(self) -> dict[str, Any]:
        return {
            "text_columns": list(self.text_columns),
            "label_column": self.label_column,
            "label_separator": self.label_separator,
            "id_column": self.id_column,
            "empty_label": self.empty_label,
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Source":
        """Raises KeyError or TypeError for what `as_json` cannot have written."""
        names = [saved[key] for key in ("label_column", "label_separator", "id_column")]
        names.append(saved.get("empty_label"))  # Version 0.2.0 had none.
        return cls(
            tuple(map(str, saved["text_columns"])),
            *(None if name is None else str(name) for name in names),
        )
