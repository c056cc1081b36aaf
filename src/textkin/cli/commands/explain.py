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
    from textkin.model.explanation import Contribution, Example, Explanation, LabelEvidence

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
    shortlist: options.Shortlist = None,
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
        explanation = model.explain(text, precision, neighbors, per_class, shortlist=shortlist)
    if any(example.text is None for example in explanation.neighbors):
        console.notice("The model's own examples file is not beside it, so no texts are shown.")
    if as_json:
        console.print_json(explanation.as_dict())
        return
    _show_decision(explanation)
    for own in explanation.labels:
        label = name_of(own.label)
        _show_terms(own.words, f"For {label}", f"Against {label}")
        _show_sum(own, f"The score of {label}")
    if explanation.runner_up is not None and not explanation.labels:
        _show_terms(explanation.words, "For", "Against")
        guess, runner_up = name_of(explanation.guess), name_of(explanation.runner_up)
        _show_sum(explanation, f"The lead of {guess} over {runner_up}")
    if explanation.neighbors:
        _show_examples(explanation.neighbors)


def _standard_input(encoding: str | None) -> str:
    from textkin.data.readers.source import Source

    source = Source("-", encoding)
    text = source.document()
    console.notice(*source.notes)
    return text


def _show_decision(explanation: "Explanation") -> None:
    guess, prediction = name_of(explanation.guess), explanation.prediction
    if prediction is None:
        rows = [["Decision", f"abstain: {explanation.reason}"], ["Guess", guess]]
    elif explanation.pinned:
        rows = [["Decision", f"{guess} (pinned by an update, whatever the score)"]]
    else:
        rows = [["Decision", name_of(prediction) + " (no tag)" * (prediction == [])]]
        rows += [["Guess", guess]] * (prediction != explanation.guess)
    rows.append(["Confidence", percent(explanation.confidence)])
    if explanation.runner_up is not None:
        rows.append(["Runner-up", name_of(explanation.runner_up)])
    if explanation.shortlist:
        rows.append(["Shortlist", name_of(explanation.shortlist)])
    if explanation.own_words:
        rows.append(["Decided by", f"the reply's own words: {quote(explanation.own_words)}"])
    console.table(["", ""], rows, "ll")


def _for_and_against(
    words: list["Contribution"],
) -> tuple[list["Contribution"], list["Contribution"]]:
    """Each with the strongest first."""
    return [w for w in words if w.weight > 0], [w for w in reversed(words) if w.weight < 0]


def _show_terms(words: list["Contribution"], left: str, right: str) -> None:
    def cells(word: "Contribution | None") -> list[str]:
        return [excerpt(word.term), f"{word.weight:+.2f}"] if word else ["", ""]

    if pairs := list(zip_longest(*_for_and_against(words)))[:_TERMS]:
        console.say()
        console.table([left, "", right, ""], [cells(a) + cells(b) for a, b in pairs], "lrlr")


def _show_sum(evidence: "Explanation | LabelEvidence", title: str) -> None:
    parts = [
        (f"{counted(len(words), 'term')} {side}", sum(word.weight for word in words))
        for side, words in zip(("for", "against"), _for_and_against(evidence.words), strict=True)
        if words
    ]
    parts += [(_PARTS.get(name, name), value) for name, value in evidence.other.items()]
    console.say("", f"{title}, in log odds:")
    rows = [[name, f"{value:+.2f}"] for name, value in [*parts, ("Total", evidence.score)]]
    console.table(["", ""], rows, indent=2)


def _show_examples(examples: Sequence["Example"]) -> None:
    console.say("", "Nearest examples:")
    for example in examples:
        label, similarity = name_of(example.label), f"similarity {example.similarity:.2f}"
        console.say(f"{label} (id {example.id}, {similarity})", indent=2)
        if example.text is not None:
            console.say(quote(example.text), indent=4)
