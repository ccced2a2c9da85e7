"""Random small models from the catalogue, each held to its joint density."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import cookbook as cb
from cookbook.gibbs.conjugacy.catalogue import PAIRS, PRIORS
from tests.derivation.support import built, checked_families

ROWS = 4


def positive(rng, *shape):
    return rng.uniform(0.4, 3, shape)


def matrix(rng):
    root = rng.normal(size=(2, 2))
    return root @ root.T + np.eye(2)


# How to declare each prior of the catalogue, for a batch of the given size.
DECLARE = {
    "Beta": lambda r, size: pm.Beta("x", *positive(r, 2, *size), size=size),
    "Uniform(0, 1)": lambda r, size: pm.Uniform("x", 0, 1, size=size),
    "Dirichlet": lambda r, size: pm.Dirichlet("x", positive(r, 2), size=size),
    "Gamma": lambda r, size: pm.Gamma("x", positive(r), positive(r, *size), size=size),
    "ChiSquared": lambda r, size: pm.ChiSquared("x", 1 + positive(r), size=size),
    "Exponential": lambda r, size: pm.Exponential("x", positive(r), size=size),
    "HalfFlat": lambda r, size: pm.HalfFlat("x", size=size),
    "InverseGamma": lambda r, size: pm.InverseGamma("x", *positive(r, 2), size=size),
    "Normal": lambda r, size: pm.Normal("x", r.normal(size=size), positive(r, *size), size=size),
    "Flat": lambda r, size: pm.Flat("x", size=size),
    "MvNormal": lambda r, size: pm.MvNormal("x", r.normal(size=2), matrix(r), size=size),
    "Wishart": lambda r, size: pm.Wishart("x", 4, matrix(r)),
    "InverseWishart": lambda r, size: cb.InverseWishart("x", 4.5, matrix(r)),
}


def spread_as(parameter, x):
    return {"precision": {"tau": x}, "variance": {"sigma": pt.sqrt(x)}}[parameter]


def child(rng, family, parameter, x):
    """The arguments of a child in which `parameter` is `x`."""
    other, counts = positive(rng), rng.integers(1, 6, ROWS)
    if family in ("Normal", "LogNormal"):
        return (
            {"mu": x, "sigma": other}
            if parameter == "mean"
            else {"mu": other} | spread_as(parameter, x)
        )
    if family == "HalfNormal":
        return spread_as(parameter, x)
    if family == "MvNormal" and parameter == "mean":
        return {"mu": x, "cov": matrix(rng)}
    if family == "MvNormal":
        if x.ndim == 2:
            return {"mu": other, "tau" if parameter == "precision" else "cov": x}
        scale = pt.shape_padright(x if parameter == "covariance" else 1 / x, 2)
        return {"mu": other, "cov": scale * matrix(rng)}
    if family in ("Gamma", "InverseGamma"):
        return {"alpha": other, "beta": 1 / x if (family, parameter) == ("Gamma", "scale") else x}
    if family == "Exponential":
        return {"lam" if parameter == "rate" else "scale": x}
    if family == "Poisson":
        return {"mu": x}
    return {"p": x} | ({"n": counts} if "nomial" in family else {})


def observe(rng, name, family, arguments):
    """Add a child, with values that it could take."""
    if family in ("Bernoulli", "Categorical", "Binomial"):
        y = rng.integers(arguments.get("n", 1) + 1, size=ROWS)
    elif family == "Multinomial":
        y = rng.multinomial(arguments["n"], [0.4, 0.6])
    elif family in ("Poisson", "NegativeBinomial", "Geometric"):
        y = rng.integers(1, 7, ROWS)
    else:
        y = positive(rng, ROWS, *[2] * (family == "MvNormal"))
    getattr(pm, family)(name, **arguments, observed=y)


def as_data(name, values, way):
    return pm.Data(name, values) if way else values


def picked(rng, draw, x, size, name):
    """An element of the batch for each row: by broadcasting, slicing, a group or a latent class."""
    if not size:
        return x
    way = draw(st.sampled_from(["group", "data", "latent", "one", "reversed"]))
    if way == "one":
        return x[tuple(rng.integers(size))]
    keys = [rng.integers(-length, length, ROWS) for length in size]
    if way == "latent":
        keys[0] = pm.Categorical(f"z_{name}", rng.dirichlet([4] * size[0]), size=ROWS)
    elif way == "data":
        keys[0] = pm.Data(f"g_{name}", keys[0])
    return (x[::-1] if way == "reversed" else x)[tuple(keys)]


def linked(rng, draw, pair, child_family, x, name):
    """The child's parameter: x, scaled and shifted as far as the pair allows."""
    c = as_data(
        f"c_{name}", positive(rng, *draw(st.sampled_from([(), (ROWS,)]))), draw(st.booleans())
    )
    if pair.family == "Beta":
        return draw(st.sampled_from([x, 1 - x, pt.switch(rng.permutation(ROWS) < 2, x, 0.3)]))
    if pair.family in ("Gamma", "InverseGamma") and child_family == "MvNormal":
        return draw(st.sampled_from([x, c * x]))
    if pair.family in ("Gamma", "InverseGamma"):
        return draw(
            st.sampled_from([x, c * x, x / c, pt.switch(rng.permutation(ROWS) < 2, c * x, c)])
        )
    if pair.family == "Normal":
        return draw(st.sampled_from([x, c - x, (x + 2) * c * rng.integers(2, size=ROWS) + x]))
    if pair.family == "MvNormal" and child_family == "MvNormal":
        return draw(st.sampled_from([x, 2 * x + 1, x @ matrix(rng) - 1, x[..., ::-1]]))
    if pair.family == "MvNormal":
        design = rng.normal(size=(ROWS, 2))
        return draw(st.sampled_from([(design * x).sum(-1), x[..., 0] - c * x[..., 1], x[..., 1]]))
    return 1.5 * x if "Wishart" in pair.family and draw(st.booleans()) else x


FAMILY_OF = {prior.name: prior.family for prior in PRIORS} | {"ChiSquared": "Gamma"}
KINDS = [(pair, family) for pair in PAIRS for family in pair.children.split()]


def test_the_generator_knows_every_prior():
    assert DECLARE.keys() == FAMILY_OF.keys()


@pytest.mark.parametrize(
    "first", KINDS, ids=lambda kind: f"{kind[0].family}-{kind[1]}-{kind[0].parameter}"
)
@settings(max_examples=3, derandomize=True, deadline=None, database=None, phases=[Phase.generate])
@given(data=st.data(), seed=st.integers(0, 2**16))
def test_a_random_model_gets_its_conditional(first, data, seed):
    draw, rng, family = data.draw, np.random.default_rng(seed), first[0].family
    prior = draw(st.sampled_from([name for name in DECLARE if FAMILY_OF[name] == family]))
    # With a flat prior, an element that no row picks would have no posterior.
    size = (
        ()
        if prior in ("Flat", "HalfFlat", "Wishart", "InverseWishart")
        else draw(st.sampled_from([(3,), (), (2, 3)]))
    )
    more = st.sampled_from([kind for kind in KINDS if kind[0].family == family])
    kinds = [first, *draw(st.lists(more, max_size=2))]

    def build():
        x = DECLARE[prior](rng, size)
        for i, (pair, child_family) in enumerate(kinds):
            name = f"y{i}"
            value = linked(rng, draw, pair, child_family, picked(rng, draw, x, size, name), name)
            if draw(st.booleans()):
                value = pm.Deterministic(f"d_{name}", value)
            observe(rng, name, child_family, child(rng, child_family, pair.parameter, value))

    found = checked_families(built(build))
    assert found.pop("x") == family
    assert set(found.values()) <= {"Categorical"}
