"""The tables in docs/bugs.md say what the translator does."""

import re
from pathlib import Path

from cookbook.bugs import limits
from cookbook.bugs.language.code import Code
from cookbook.bugs.language.distributions import DISTRIBUTIONS
from cookbook.bugs.language.functions import ARITIES, FUNCTIONS

PAGE = (Path(__file__).parents[1] / "docs" / "bugs.md").read_text(encoding="utf-8")


def test_each_distribution_is_shown_as_it_is_translated():
    rows = re.findall(r"^\| `(d[\w.]+)\((.*?)\)` \| `(\w+\(.*?\))` \|", PAGE, re.MULTILINE)
    assert len(rows) == 26
    for name, given, shown in rows:
        family, arguments = DISTRIBUTIONS[name], [Code(x) for x in given.split(", ")]
        assert f"{family.head}({family.written(arguments)})" == f"pm.{shown}"


def test_every_name_is_listed():
    names = {x for x in [*DISTRIBUTIONS, *FUNCTIONS, *ARITIES] if re.fullmatch(r"[\w.]+", x)}
    assert names - set(re.findall(r"`([\w.]+)[`(]", PAGE)) == {"neg"}  # the minus sign


def test_every_limit_is_stated():
    stated = (
        PAGE[PAGE.index("| Limit |") :].replace(" million", ",000,000").replace(" MB", ",000,000")
    )
    for name, limit in vars(limits).items():
        assert not name.isupper() or f" {limit:,}" in stated, name
