"""Predicts one text at a time, which is how services and queues ask, with steps that are kept."""

from functools import partial

from textkin.calibration.promise import Promise
from textkin.encoder.link import NO_ENCODER
from textkin.kernels.fusion import fused
from textkin.model.predictions import Decider, Predictions
from textkin.model.trained import Trained
from textkin.text.letters import fold
from textkin.text.tokens import TokenBuffer

_ROOM = 16_384  # Bytes. For a longer text, making the steps anew costs little beside running them.
_CALLS_BEFORE_FUSING = 10  # A program that asks only once or twice should not wait for it.


class OneText:
    """The steps of any batch, on arrays that it reuses. So it serves one thread at a time."""

    def __init__(self, trained: Trained, promise: Promise | None) -> None:
        self._tokenizer, self._texts = trained.scorer.vocabulary.options.tokenizer, [""]
        self._buffer = TokenBuffer(_ROOM, self._tokenizer)
        scoring = trained.scorer.steps(self._texts, self._buffer.tokens, None, NO_ENCODER, 1)
        self._memory, self._blank = scoring.memory, bytes(scoring.memory)
        self._layout = scoring.layout
        self._decider = Decider(trained, scoring.scores, promise, pins=True)
        self._steps = [self._buffer.step, *scoring.steps, *self._decider.steps]
        self._calls = 0

    @staticmethod
    def suits(trained: Trained) -> bool:
        """An encoder and the options that drop tokens work in Python, on arrays of their own."""
        return not trained.settings.encoder and trained.scorer.vocabulary.options.keeps_every_token

    def predict(self, text: str) -> Predictions | None:
        """None for a text that there is no room for."""
        if len(text) > _ROOM or not self._buffer.fill(fold(text, self._tokenizer)):
            return None
        self._calls += 1
        if self._calls == _CALLS_BEFORE_FUSING:
            self._steps = fused(self._steps)
        self._texts[0], self._memory[:] = text, self._blank
        for step in self._steps:
            step()
        self._texts[0] = ""
        return self._decider.predictions(partial(self._layout.over, self._memory.copy()))
