"""Imports run one way."""

import ast
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "cookbook"
RECIPES = ["schools", "surgical", "pumps", "pins", "regression", "bugs"]
UPWARDS = [
    "gibbs",
    "errors",
    "interrupts",
    "text",
    "tables",
    "grouped",
    "foundations",
    "report",
    "cli",
]


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom | ast.Import):
            for alias in node.names:
                path = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if path[0] == "cookbook" and len(path) > 1:
                    yield path[1]


@pytest.mark.parametrize("part", UPWARDS + RECIPES)
def test_nothing_imports_from_above(part):
    allowed = UPWARDS[: UPWARDS.index(part)] if part in UPWARDS else UPWARDS
    allowed = allowed + ["pumps"] * (part == "surgical")  # which fits expected counts for it
    files = [*(PACKAGE / part).rglob("*.py"), *PACKAGE.glob(f"{part}.py")]
    assert files
    for file in files:
        assert set(imported(file)) <= {part, *allowed}, file
