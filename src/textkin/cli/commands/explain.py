"""textkin explain"""

from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from textkin.cli import console, options
from textkin.cli.console import counted, percent
from textkin.cli.process import abandonable
from textkin.data.display import excerpt, name_of, quote

if TYPE_CHECKING:
    from textkin.model.explanation import Contribution, Example, Explanation

_TERMS = 8
_PARTS = {
    "prior": "Before reading the text",
    "meaning": "Meaning, from the encoder",
    "neighbors": "Nearest examples",
}

Query = Annotated[str, Argument(metavar="TEXT", help="The text; - reads it from standard input.")]
Neighbors = Annotated[
    int, Option("--neighbors", metavar="N", min=0, help="How many nearest examples to show.")
]


def explain(
    model_path: options.ModelPath,
    text: Query,
    *,
    precision: options.Precision = None,
    per_class: options.PerClass = False,
    neighbors: Neighbors = 5,
    encoder: options.MovedEncoder = None,
    encoding: options.Encoding = None,
    as_json: options.Json = False,
) -> None:
    """Show the words and examples behind one decision."""
    import textkin

    model = textkin.load(model_path, encoder)
    if text == "-":
        text = _standard_input(encoding)
    with abandonable():
        explanation = model.explain(text, precision, neighbors, per_class)
    if any(example.text is None for example in explanation.neighbors):
        console.notice("The model's own examples file is not beside it, so no texts are shown.")
    if as_json:
        console.print_json(explanation.as_dict())
        return
    _show_decision(explanation)
    if _has_evidence(explanation):
        _show_terms(explanation)
        _show_sum(explanation)
    if explanation.neighbors:
        _show_examples(explanation.neighbors)


def _standard_input(encoding: str | None) -> str:
    from textkin.data.readers.source import Source

    source = Source("-", encoding)
    text = source.document()
    console.notice(*source.notes)
    return text


def _has_evidence(explanation: "Explanation") -> bool:
    """Given no evidence, the guess is the commonest class, whatever stray letters say."""
    from textkin.model.predictions import EMPTY, NOTHING_KNOWN

    return explanation.reason not in (EMPTY, NOTHING_KNOWN)


def _show_decision(explanation: "Explanation") -> None:
    guess, prediction = name_of(explanation.guess), explanation.prediction
    if prediction is None:
        rows = [["Decision", f"abstain: {explanation.reason}"], ["Guess", guess]]
    elif explanation.pinned:
        rows = [["Decision", f"{guess} (pinned by an update, whatever the score)"]]
    else:
        rows = [["Decision", name_of(prediction)]]
        rows += [["Guess", guess]] * (prediction != explanation.guess)
    rows.append(["Confidence", percent(explanation.confidence)])
    if _has_evidence(explanation) and explanation.runner_up is not None:
        rows.append(["Runner-up", name_of(explanation.runner_up)])
    console.table(["", ""], rows, "ll")


def _terms_for_and_against(
    explanation: "Explanation",
) -> tuple[list["Contribution"], list["Contribution"]]:
    """The terms for and against, each with the strongest first."""
    words = explanation.words
    return [w for w in words if w.weight > 0], [w for w in reversed(words) if w.weight < 0]


def _show_terms(explanation: "Explanation") -> None:
    def cells(word: "Contribution | None") -> list[str]:
        return [excerpt(word.term), f"{word.weight:+.2f}"] if word else ["", ""]

    if pairs := list(zip_longest(*_terms_for_and_against(explanation)))[:_TERMS]:
        console.say()
        console.table(["For", "", "Against", ""], [cells(a) + cells(b) for a, b in pairs], "lrlr")


def _show_sum(explanation: "Explanation") -> None:
    parts = [
        (f"{counted(len(words), 'term')} {side}", sum(word.weight for word in words))
        for side, words in zip(("for", "against"), _terms_for_and_against(explanation), strict=True)
        if words
    ]
    parts += [(_PARTS.get(name, name), value) for name, value in explanation.other.items()]
    guess, runner_up = explanation.guess, explanation.runner_up
    leader = name_of(guess[0] if isinstance(guess, list) else guess)
    over = "" if runner_up is None else f" over {name_of(runner_up)}"
    console.say("", f"The lead of {leader}{over}, in log odds:")
    rows = [[name, f"{value:+.2f}"] for name, value in [*parts, ("Total", explanation.score)]]
    console.table(["", ""], rows, indent=2)


def _show_examples(examples: Sequence["Example"]) -> None:
    console.say("", "Nearest examples:")
    for example in examples:
        label, similarity = name_of(example.label), f"similarity {example.similarity:.2f}"
        console.say(f"{label} (id {example.id}, {similarity})", indent=2)
        if example.text is not None:
            console.say(quote(example.text), indent=4)
