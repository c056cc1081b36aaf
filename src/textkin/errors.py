"""The errors that textkin raises on purpose. Each message names the cause and the fix."""


class TextkinError(Exception):
    """Base of every error that a user can mend."""


class InputError(TextkinError, ValueError):
    """The data or an option cannot be used as given."""


class ModelFileError(TextkinError):
    """A saved model is missing, damaged or of a format that this release cannot read."""


class MissingExtraError(TextkinError, ImportError):
    """A feature needs an optional dependency that is not installed."""

    @classmethod
    def of(cls, feature: str, extra: str) -> "MissingExtraError":
        return cls(
            f"{feature} needs the '{extra}' extra. Install textkin again with [{extra}] after its "
            f'folder or wheel, such as: pip install ".[{extra}]"'
        )
