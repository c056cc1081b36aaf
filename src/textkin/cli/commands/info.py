"""textkin info"""

from typing import TYPE_CHECKING

from textkin.cli import console, options, summary
from textkin.data.display import counted, listed, name_of, percent, shell_quoted

if TYPE_CHECKING:
    from textkin.study.report.findings import ModelFindings
    from textkin.study.report.inventory import Inventory


def info(model_path: options.ModelPath, *, as_json: options.Json = False) -> None:
    """Show what a saved model is, and what it can promise."""
    import textkin
    from textkin.study.report.findings import ModelFindings
    from textkin.study.report.inventory import Inventory

    model = textkin.load(model_path)
    findings, inventory = ModelFindings(model), Inventory.of(model)
    if as_json:
        console.print_json(inventory.as_dict() | findings.as_dict())
        return
    console.table(["", ""], list(_facts(inventory, findings.no_tag_rows).items()), "ll")
    _show_classes(findings, inventory)
    summary.show_estimate(findings)
    summary.show_offers(findings)
    if inventory.lacks:
        console.say("", "An earlier textkin trained this model, so it lacks:")
        console.say(*inventory.lacks, indent=2)
        console.say("To add these, train it again from its examples:")
        console.command(f"textkin update {shell_quoted(model_path)}")


def _facts(inventory: "Inventory", no_tag_rows: int) -> dict[str, str]:
    settings, source = inventory.settings, inventory.source
    labels = "several labels a row" if inventory.multilabel else "one label a row"
    rows = f"{counted(inventory.rows, 'row')} in {counted(len(inventory.class_sizes), 'class')}"
    columns = {
        "text": listed(list(source.text_columns)),
        "label": source.label_column,
        "id": source.id_column,
    }
    calibration = counted(inventory.calibration_rows, "label" if inventory.multilabel else "row")
    facts = {
        "Model": f"{inventory.model} (format {inventory.format})",
        "Method": settings.method,
        "Encoder": settings.encoder,
        "Options": " ".join(inventory.options),
        "Trained on": f"{rows}, with {labels}",
        "Class names": f"{inventory.named_classes:,}" if inventory.named_classes else None,
        "Pool": counted(inventory.pooled, "unlabelled text") if inventory.pooled else None,
        "No tag": counted(no_tag_rows, "row") if no_tag_rows else None,
        "Columns": "; ".join(f"{role}: {name}" for role, name in columns.items() if name),
        "Corrections": f"{counted(inventory.pinned, 'text')} pinned",
        "Promise rests on": f"{calibration}, " + ("fresh" if inventory.fresh else "held out"),
        "Examples file": inventory.examples_fault or "present",
    }
    return {name: fact for name, fact in facts.items() if fact}


def _show_classes(findings: "ModelFindings", inventory: "Inventory") -> None:
    card = findings.scorecard
    f1 = {one.label: one.f1 for one in card.per_class if one.rows} if card else {}
    rows = [
        [name_of(one.label), f"{one.rows:,}", f"{one.pinned:,}", percent(f1.get(one.label))]
        for one in inventory.class_sizes
    ]
    console.say()
    console.table(["Class", "Rows", "Pinned", "Held-out F1"], rows)
