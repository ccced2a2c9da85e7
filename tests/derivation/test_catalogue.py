"""The manual's catalogue is the rule table. To print it afresh:

python -m tests.derivation.test_catalogue
"""

import ast
import inspect
from pathlib import Path

from cookbook.gibbs.conjugacy import catalogue

MANUAL = Path(__file__).parents[2] / "docs" / "derive.md"
SOURCE = ast.parse(inspect.getsource(catalogue))
LAMBDAS = {node.lineno: node for node in ast.walk(SOURCE) if isinstance(node, ast.Lambda)}


def written(formula):
    terms = LAMBDAS[formula.__code__.co_firstlineno].body.elts
    return ", ".join(f"`{ast.unparse(term)}`" for term in terms)


def table():
    lines = ["| Conditional | From | Terms |", "|---|---|---|"]
    for family, parameters in catalogue.PARAMETERS.items():
        rows = [(f"{x.name} prior", x.starts) for x in catalogue.PRIORS if x.family == family]
        rows += [
            (f"the {x.parameter} of each {', '.join(x.children.split())}", x.adds)
            for x in catalogue.PAIRS
            if x.family == family
        ]
        heads = [f"**{family}**({parameters})", *[""] * (len(rows) - 1)]
        lines += [
            f"| {head} | {source} | {written(formula)} |"
            for head, (source, formula) in zip(heads, rows, strict=True)
        ]
    return "\n".join(lines)


def test_the_manual_has_the_whole_table():
    assert len(table().splitlines()) == 2 + len(catalogue.PRIORS) + len(catalogue.PAIRS)
    assert f"\n\n{table()}\n\n" in MANUAL.read_text()


if __name__ == "__main__":
    print(table())
