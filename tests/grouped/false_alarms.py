"""How often groups are flagged, in simulated data whose truth is known.

    python -m tests.grouped.false_alarms [STUDY ...] [--sets N]

Each study sets the flags beside those of a plainer method, to show what the difference is for.
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from cookbook import pumps, report, surgical
from cookbook.grouped.comparisons.flags import flag
from cookbook.grouped.comparisons.leave_out import leave_one_out
from tests.grouped.cases import binomial, estimates, normal, poisson
from tests.grouped.fits import draw, undrawn


def from_the_model(family, groups, rng):
    """Groups of mixed sizes, with a spread anywhere from slight to far beyond chance."""
    spread = np.exp(rng.uniform(np.log(0.05), np.log(2)))
    size = np.ceil(rng.lognormal(4, 1, groups)).astype(int)
    if family == "normal":
        return normal(*(rng.normal(rng.normal(0, spread), 1, n // 5 + 2) for n in size))
    if family == "estimates":
        return estimates(rng.normal(0, np.sqrt(spread**2 + 5 / size)), np.sqrt(5 / size))
    shape = spread**-2
    if family == "binomial":
        return binomial(size, rng.binomial(size, rng.beta(shape, 5 * shape, groups)))
    return poisson(size, rng.poisson(size * rng.gamma(shape, 0.2 / shape, groups)))


def one_at_a_time(fit):
    """The flags if no set of groups is ever left out together."""
    return flag(pd.Series(leave_one_out(fit)[0]), 0.05).flag.to_numpy()


def simulate(families, group_counts, repeats):
    """For each data set from the model, its smallest p-value and whether it raised anything."""
    rng, rows = np.random.default_rng(2027), []
    for family in families:
        for groups in np.resize(group_counts, repeats):
            fit = report.Fitted(undrawn(from_the_model(family, groups, rng)))
            table = report.outliers(fit)
            raised = (table.flag != "no").any(), table.p_adjusted.min() <= 0.2
            singly = (one_at_a_time(fit) != "no").any()
            rows.append((family, groups, table.p_value.min(), *raised, singly))
    columns = ["family", "groups", "smallest_p", "alarm", "alarm or alert", "one at a time"]
    return pd.DataFrame(rows, columns=columns)


def null(sets):
    found = simulate(["normal", "estimates", "binomial", "poisson"], [3, 12, 50], 3 * sets)
    found["no allowance"] = found.pop("smallest_p") < 0.05
    print(found.drop(columns=["family", "groups"]).mean())
    return found.groupby(["family", "groups"]).mean()


SHAPES = {
    "lognormal, sd 1": lambda rng, n: rng.lognormal(0, 1, n),
    "lognormal, sd 1.5": lambda rng, n: rng.lognormal(0, 1.5, n),
    "exponential": lambda rng, n: rng.exponential(1, n),
    "t with 3 df": lambda rng, n: rng.standard_t(3, n),
}


def dealt(shape, groups, typical, rng):
    """Values from one distribution, dealt to groups of mixed sizes."""
    sizes = np.ceil(rng.lognormal(np.log(typical), 0.8, groups)).astype(int)
    return normal(*(SHAPES[shape](rng, n) for n in sizes))


def with_normal_tails(data):
    fit = report.Fitted(undrawn(data))
    squares = data.groupby("group").value.var(ddof=0).to_numpy() * fit.family.size
    fit.family = replace(fit.family, squares=squares, lower_skew=0, upper_skew=0)
    return fit


def skew(sets):
    rng, rows = np.random.default_rng(1), []
    for shape in SHAPES:
        for groups, typical in np.resize([(20, 40), (50, 8), (100, 40)], (sets, 2)):
            data = dealt(shape, groups, typical, rng)
            flags = report.outliers(undrawn(data)).flag, one_at_a_time(with_normal_tails(data))
            rows.append((shape, groups, *((x != "no").any() for x in flags)))
    found = pd.DataFrame(rows, columns=["values", "groups", "alarm", "with normal tails"])
    print(found.drop(columns="values").groupby("groups").mean())
    return found.drop(columns="groups").groupby("values").mean()


MASKED = [(2, 12, 0.29, 0.11), (3, 20, 0.2, 0.06), (4, 20, 0.2, 0.06), (10, 50, 0.2, 0.06)]


def masked(high, groups, rate, usual, rng):
    """Hospitals with 200 to 500 operations, of which the first few share a high rate."""
    size = rng.integers(200, 500, groups)
    return binomial(size, rng.binomial(size, np.where(np.arange(groups) < high, rate, usual)))


def masking(sets):
    rng, rows = np.random.default_rng(2), []
    for case in MASKED:
        for _ in range(sets):
            fit, high = report.Fitted(undrawn(masked(*case, rng))), case[0]
            flags, singly = report.outliers(fit).flag.to_numpy(), one_at_a_time(fit)
            found = [(x[:high] == "high").all() for x in (flags, singly)]
            rows.append((str(case), *found, (flags[high:] != "no").any()))
    columns = ["case", "all flagged", "one at a time", "another flagged"]
    return pd.DataFrame(rows, columns=columns).groupby("case").mean()


def yearly(recipe, variation, rng, sites=30, years=5):
    """Identical sites with a rate of 0.05. Each year's rate has this coefficient of variation."""
    size = rng.integers(500, 2000, sites * years)
    rate = 0.05 * (rng.gamma(variation**-2, variation**2, len(size)) if variation else 1)
    table = {
        "site": np.arange(sites).repeat(years),
        "year": np.resize(range(2020, 2020 + years), len(size)),
    }
    if recipe is pumps:
        return pd.DataFrame(table | {"hours": size, "failures": rng.poisson(size * rate)})
    return pd.DataFrame(table | {"operations": size, "deaths": rng.binomial(size, rate)})


def conclusions(result, truth):
    """The share of intervals that cover the truth, any flag, and whether the groups differ."""
    fit = report.Fitted.of(result)
    table, scores = report.groups(fit), report.pooling(fit)
    covered = ((table.lower < truth) & (truth < table.upper)).mean()
    differ = (scores.partial_score - scores.complete_score).sum() > 2
    return covered, (report.outliers(fit).flag != "no").any(), differ


def rows_that_vary(sets):
    rng, rows = np.random.default_rng(3), []
    for variation in 0.1, 0.4:
        for recipe in np.resize(np.array([pumps, surgical]), sets):
            data = recipe.load(yearly(recipe, variation, rng))
            sums = recipe.RECIPE.family.from_frame(data).to_frame()
            fit = recipe.fit(data, random_seed=1, progressbar=False)
            rows.append((variation, "default", *conclusions(fit, 0.05)))
            rows.append((variation, "added up", *conclusions(draw(sums), 0.05)))
    for recipe in pumps, surgical:
        kept = [len(recipe.load(yearly(recipe, 0, rng))) > 30 for _ in range(5 * sets)]
        print(f"{recipe.__name__} keeps rows that vary by chance alone: {np.mean(kept):.3f}")
    columns = ["variation", "fit", "covered", "alarm", "differ"]
    return pd.DataFrame(rows, columns=columns).groupby(columns[:2]).mean()


def patients(rng, hospitals=25, each=200, link=-0.8):
    """Patients, and each hospital's true rate with the mix of all of them.

    Where `link` is negative, the better hospitals have the sicker patients.
    """
    mix, hospital = rng.normal(size=hospitals), np.arange(hospitals).repeat(each)
    quality = 0.4 * (link * mix + np.sqrt(1 - link**2) * rng.normal(size=hospitals))
    severity, urgent = (
        mix[hospital] + rng.normal(size=len(hospital)),
        rng.random(len(hospital)) < 0.3,
    )
    risk = -2 + 0.8 * severity + 0.7 * urgent
    died = rng.random(len(risk)) < expit(risk + quality[hospital])
    columns = {"severity": severity, "admission": np.where(urgent, "urgent", "planned")}
    data = pd.DataFrame({"hospital": hospital, **columns, "died": 1 * died})
    return data, expit(risk + quality[:, None]).mean(1)


def case_mix(sets):
    rng, rows = np.random.default_rng(4), []
    for _ in range(sets):
        data, truth = patients(rng)
        fit = surgical.fit(data, adjust=["severity", "admission"], random_seed=1, progressbar=False)
        slope = fit["posterior"]["coefficient"].sel(term="severity").mean().item()
        sums = draw(surgical.load(data[["hospital", "died"]]))
        rows.append((*conclusions(fit, truth)[:2], slope, conclusions(sums, truth)[0]))
    columns = ["covered", "alarm", "slope, truly 0.8", "covered without adjustment"]
    return pd.DataFrame(rows, columns=columns).agg(["mean", "sem"])


STUDIES = {study.__name__: study for study in (null, skew, masking, rows_that_vary, case_mix)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", choices=list(STUDIES))
    parser.add_argument("--sets", type=int, default=100, help="data sets in each cell")
    args = parser.parse_args()
    for name in args.studies or STUDIES:
        print(STUDIES[name](args.sets).round(3), end="\n\n", flush=True)
