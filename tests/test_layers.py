import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent


def documented_layers():
    page = (ROOT / "docs" / "architecture.md").read_text("utf-8")
    table = page.partition("| In `src/textkin/` |")[2].partition("\n\n")[0]
    first_cells = (row.split("|")[1] for row in table.splitlines()[2:])
    return [name for cell in first_cells for name in re.findall(r"`(\w+)/?`", cell)]


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("textkin."):
            yield node.module.split(".")[1]


def test_imports_follow_the_table_in_the_architecture_page():
    layers, source = documented_layers(), ROOT / "src" / "textkin"
    backwards = [
        (path.relative_to(source).as_posix(), imported)
        for path in source.rglob("*.py")
        if not (own := path.relative_to(source).parts[0].removesuffix(".py")).startswith("__")
        for imported in imported_packages(path)
        if layers.index(imported) > layers.index(own)
    ]
    assert backwards == []
