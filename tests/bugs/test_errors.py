"""A slip gives its line, its node and its cause. No text of a user's is run."""

import ast
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cookbook import bugs
from cookbook.errors import InputError
from tests.bugs.examples import PROGRAMS, data_of

DATA = {"n": 3, "x": [1, 2, 3], "g": [1, 2, 4], "gap": [1, np.nan, 0.5], "M": [[1, 2], [3, 4]]}
LOOP = "for (i in 1:n) {\n"


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (
            LOOP + "y[i] ~ dnorm(x[g[i]], 1) }",
            "line 3, y[3]: the index of x is 4, out of the range 1 to 3",
        ),
        (
            LOOP + "y[i] ~ dnorm(y[i - 1], 1) }",
            "line 3, y[1]: the index of y is 0, out of the range",
        ),
        (LOOP + "x[i + 1] ~ dnorm(0, 1) }", "line 3, x[4]: the index of x is 4"),
        (LOOP + "y[i - 1] <- 1 }", "line 3, y[0]: its index is 0"),
        (LOOP + "y[i] <- x[i / 2] }", "line 3, y[1]: an index of x is 0.5, which is not a whole"),
        (
            LOOP + "y[i] <- x[i] }\ny[2] ~ dnorm(0, 1)\ny[2] ~ dexp(1)",
            "line 5, y[2]: it is defined twice, here and on line 4",
        ),
        (LOOP + "y ~ dnorm(0, 1) }", "line 3, y: it is defined twice, in two turns of the loop"),
        ("u ~ dexp(1)\ny <- u\ny ~ dexp(1)", "line 4, y: it is defined twice, here and on line 3"),
        ("u ~ dexp(1)\nn <- u", "line 3, n: n is defined twice: here with <-, and in the data"),
        ("n <- 4", "line 2, n: n is defined twice"),
        ("y ~ dnorm(Mu, 1)\nmu <- 1", "line 2, y: Mu is never defined"),
        (
            LOOP + "y[i] ~ dnorm(gap[i], 1) }",
            "line 3, y[2]: gap[2] is never defined: it is NA in the data",
        ),
        ("b[2] ~ dexp(1)\ns <- sum(b[])", "line 3, s: b[1] is never defined"),
        (
            "a ~ dnorm(b, 1)\nb <- 2 * a",
            "line 2, a: there is a cycle: a depends on b, which depends on a",
        ),
        ("a <- b\nb <- a", "line 2, a: there is a cycle"),
        (
            LOOP + "y[i] ~ dnorm(mean(y[]), 1) }",
            "line 3, y[1]: there is a cycle: y[1] depends on y[1]",
        ),
        (
            "k ~ dpois(1)\nfor (i in 1:k) { y[i] <- 1 }",
            "line 3, y[i]: the loop over i needs k, which the data do not fix",
        ),
        ("k ~ dcat(x)\ny <- sum(x[1:k])", "line 3, y: the end of a range needs k"),
        (
            "k ~ dbern(0.5)\ny <- x[k]",
            "line 3, y: k can be 0, which is out of range as an index of x",
        ),
        ("y <- M[1]", "the program gives M 1 index, but it is a 2 by 2 array"),
        (
            "y[1] <- 1\nz <- y[1, 1]",
            "line 3, z: the number of indices of y is 2 here, and 1 earlier",
        ),
        (
            "y[1:2] <- x",
            "line 2, y[]: the left side is a vector of 2, but the right is a vector of 3",
        ),
        ("y <- x + M", "line 2, y: + cannot combine a vector of 3 with a 2 by 2 array"),
        ("y ~ dnorm(x, 1)", "line 2, y: the mean of dnorm must be a single number"),
        ("x ~ dnorm(0, 1)", "line 2, x: dnorm is for one node, not 3"),
        ("y ~ dmnorm(x, M)", "line 2, y: the sizes of the arguments of dmnorm do not fit"),
        ("y ~ dnorm(0, -1)", "line 2, y: the precision of dnorm is -1, but must be positive"),
        ("y ~ dunif(2, 1)", "line 2, y: its lower limit, 2, is above its upper one"),
        (
            LOOP + "x[i] ~ dbern(0.5) }",
            "line 3, x[2]: the data give 2, but a node with dbern must be 0 or 1",
        ),
        (
            LOOP + "g[i] ~ dbin(0.5, n) }",
            "line 3, g[3]: the data give 4, which is above its upper limit",
        ),
        (LOOP + "g[i] ~ dcat(x) }", "line 3, g[3]: the data give class 4, but there are only 3"),
        ("n ~ dinterval(0, x)", "line 2, n: the data contradict its arguments"),
        ("y ~ dnorm(0)", "line 2, y: dnorm takes 2 arguments, not 1"),
        (
            "y ~ dnrom(0, 1)",
            "line 2, y: there is no distribution called dnrom; did you mean dnorm?",
        ),
        ("y <- cut(n)", "line 2, y: cut is not supported"),
        ("y <- ode.solution(n)", "line 2, y: ode.solution is not supported"),
        ("D(y, t) <- 1", "line 2: differential equations"),
        ("y ~ dscaled.gamma(1, 1)", "line 2, y: dscaled.gamma is not supported"),
        ("sqrt(y) <- 1", "line 2: sqrt() cannot stand on the left"),
        ("y ~ dnorm(0, 1))", "line 2: did not expect ')'"),
        (LOOP + "y[i] <- 1", "line 1: this { is never closed"),
        ("y <- 1 $ 2", "line 2: did not expect '$'"),
        # The limits.
        ("for (i in 1:1e9) { y[i] <- 1 }", "the loop over i is too long: the limit is"),
        ("for (i in 1:3000) { for (j in 1:3000) { y[i, j] <- 1 } }", "the loop over j is too long"),
        ("y[100000, 100000] <- 1", "the model has too many nodes"),
        ("y <- sum(1:1e10)", "it reads too many elements"),
        ("y <- rep(1, 1e10)", "rep makes too many elements"),
        ("y <- " + "(" * 5000 + "1" + ")" * 5000, "nested too deeply"),
        ("y <- " + "-" * 5000 + "n", "too many operations"),
        ("y <- " + "!" * 5000 + "n", "too many operations"),
        ("y <- n" + " + n" * 5000, "too many operations"),
        ("for (i in 1:1) " * 500 + "y <- 1", "nested too deeply"),
        ("y <- 1\n" * 2001, "too many statements"),
        ("#" * 200_001, "too many characters"),
    ],
    ids=lambda text: text[:40],
)
def test_a_slip_is_named(body, message):
    with pytest.raises(InputError, match=re.escape(message)):
        bugs.translate(f"model {{\n{body}\n}}", DATA)


def test_an_expression_at_the_limit_is_translated():
    model = bugs.model("model { u ~ dnorm(0, 1)  y <- u" + " + u" * 148 + "}")
    assert [x.name for x in model.deterministics] == ["y"]


def test_data_under_a_mistyped_name_are_not_ignored():
    with pytest.raises(InputError, match="the data have Y, but the program has y"):
        bugs.translate("model { y ~ dnorm(m, 1)  m ~ dflat() }", {"Y": 2})


def test_names_and_comments_stay_data():
    names = "np pm pt bugs data model build range len int lambda import None exec a.b a_b"
    names += " rows chain draw"
    chain = [
        f"{b} ~ dnorm({a} + i.1[2], 1)"
        for a, b in zip(["0", *names.split()], names.split(), strict=False)
    ]
    program = 'model { # """); raise SystemExit\n for (for.x in 1:2) { i.1[for.x] <- for.x }\n'
    program += "/* \n raise SystemExit */" + "\n".join(chain) + "}"
    data = {'"]; raise SystemExit #': 1}
    assert "SystemExit" not in bugs.translate(program, data)
    found = [rv.name.rstrip("_") for rv in bugs.model(program, data).free_RVs]
    assert found == names.split()


def test_a_path_is_only_a_string_in_the_script(tmp_path):
    path = tmp_path / "a\"')\nraise SystemExit #.R"
    path.write_text("m <- 1")
    tree = ast.parse(bugs.translate("model { y ~ dnorm(m, 1) }", path))
    assert str(path) in [x.value for x in ast.walk(tree) if isinstance(x, ast.Constant)]
    assert not any(isinstance(x, ast.Raise) for x in ast.walk(tree))


TOKEN = re.compile(r"[A-Za-z][\w.]*|[\d.]+|<-|\S")


def damaged(name, changes):
    """The program with some of its words dropped, or replaced by others of a like kind."""
    words = TOKEN.findall(re.sub("#.*", "", PROGRAMS[name].read_text()))
    for place, other in changes:
        place %= len(words)
        alike = [x for x in words if x[0].isalnum() == words[place][:1].isalnum()]
        words[place] = alike[other % len(alike)] if other % 5 else " "
    return " ".join(words)


@settings(max_examples=250, derandomize=True, database=None, deadline=None)
@given(
    st.sampled_from(list(PROGRAMS)),
    st.lists(st.tuples(st.integers(0, 999), st.integers(0, 999)), min_size=1, max_size=2),
)
def test_a_damaged_program_is_translated_or_refused(name, changes):
    try:
        script = bugs.translate(damaged(name, changes), data_of(name))
    except InputError:
        return
    assert any(isinstance(x, ast.With) for x in ast.walk(ast.parse(script)))
