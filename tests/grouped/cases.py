"""Small data sets that are hard to integrate, and ways to make more."""

from importlib.resources import files

import numpy as np
import pandas as pd

from cookbook import pumps, schools, surgical
from cookbook.grouped.families import Binomial, Estimates, Normal, Poisson

RECIPES = {"normal": schools, "binomial": surgical, "poisson": pumps, "estimates": schools}


def labelled(count):
    labels = [f"g{i}" for i in range(count)]
    return pd.Categorical(labels, labels)


def binomial(trials, events):
    return pd.DataFrame({"group": labelled(len(trials)), "trials": trials, "events": events})


def poisson(exposure, events):
    exposure = np.asarray(exposure, float)
    return pd.DataFrame({"group": labelled(len(events)), "exposure": exposure, "events": events})


def normal(*groups):
    group = labelled(len(groups)).repeat([len(values) for values in groups])
    return pd.DataFrame({"group": group, "value": np.concatenate(groups).astype(float)})


def estimates(values, errors):
    return pd.DataFrame({"group": labelled(len(values)), "value": values, "se": errors})


def scores(sizes, centre=0.0, between=1.0, within=1.0):
    rng = np.random.default_rng(0)
    return normal(*(rng.normal(rng.normal(centre, between), within, n) for n in sizes))


def lecture(name):
    data = pd.read_csv(files("cookbook_data") / f"{name}.csv")
    group, *rest = (data[column] for column in data)
    group = pd.Categorical(group.astype(str), group.astype(str).unique())
    if name == "schools":
        return pd.DataFrame({"group": group, "value": rest[0]})
    return (binomial if name == "surgical" else poisson)(*rest).assign(group=group)


def family_of(data):
    family = Normal if "value" in data else Binomial if "trials" in data else Poisson
    return (Estimates if "se" in data else family).from_frame(data)


def quadrature(data, priors):
    family = family_of(data)
    recipe = RECIPES[family.name]
    constants = {"lecture": recipe.Priors(), "weak": None}.get(priors, priors)
    return family.quadrature(recipe.build(data, constants))


HARD = {
    "two schools": scores([6, 4]),
    "groups of one": scores([1, 1, 1, 1, 1, 3]),
    "identical schools": normal(*[[1, 2, 4]] * 8),
    "yields near 1500": scores([5] * 6, 1500, 40, 50),
    "two modes": scores([4] * 22, 1500, 10, 10),
    "two hospitals": binomial([40, 55], [3, 9]),
    "one patient each": binomial([1] * 9, [1, 0, 0, 1, 0, 0, 0, 1, 0]),
    "no deaths": binomial([50, 120, 80, 200], [0, 0, 0, 0]),
    "all deaths": binomial([50, 120, 80, 200], [50, 120, 80, 200]),
    "all or none": binomial([20, 30, 25, 40], [0, 30, 0, 40]),
    "identical hospitals": binomial([100] * 10, [10] * 10),
    "one in a million": binomial([20_000_000, 35_000_000, 50_000_000], [18, 41, 47]),
    "no trials": binomial([40, 0, 55, 70], [3, 0, 9, 4]),
    "two pumps": poisson([3, 11], [2, 19]),
    "no failures": poisson([3, 11, 0.5, 40], [0, 0, 0, 0]),
    "identical pumps": poisson([10] * 10, [20] * 10),
    "six orders": poisson([0.01, 0.3, 2, 50, 900, 10_000], [0, 1, 1, 31, 300, 5200]),
    "no exposure": poisson([3, 0, 11, 7], [2, 0, 19, 4]),
}
