"""The report as one self-contained page."""

import platform
from base64 import b64encode
from importlib.metadata import version
from json import loads

import jinja2
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cookbook.grouped import comparisons
from cookbook.grouped.arrays import QUANTILES, evenly
from cookbook.grouped.fitted import Fitted
from cookbook.grouped.summary import summarize
from cookbook.grouped.support import POSITIVE
from cookbook.report import estimate_plots, league_plots, sampler_plots, wording
from cookbook.report.sentences import gather
from cookbook.report.style import render
from cookbook.text import number, plain

LISTED = 100  # With more groups than this, the page lists the extremes and leaves the rest to CSV.
PACKAGES = ("gibbs-cookbook", "pymc", "pytensor", "arviz", "numba", "numpy", "scipy")


def page(fit: Fitted, threshold: float | None, command: str | None) -> str:
    """The HTML. Everything that a user typed is escaped, and nothing is fetched."""
    family, words = fit.family, wording.Wording(fit)
    table = _listed(comparisons.groups(fit, threshold).join(comparisons.outliers(fit)))
    size = np.quantile(family.size[family.size > 0], 0.5, method="inverted_cdf")
    forecast = comparisons.predict(fit, size).iloc[0][list(QUANTILES)]
    sensitivity = comparisons.sensitivity(fit)
    pictures = {
        "caterpillar": estimate_plots.caterpillar(fit, threshold),
        "shrinkage": estimate_plots.shrinkage(fit),
        "funnel": league_plots.funnel(fit),
        "ranks": league_plots.rank_distributions(fit),
        "marginals": sampler_plots.marginals(fit),
        "trace": sampler_plots.trace_plot(fit),
    }
    if fit.result["posterior"].sizes["draw"] >= sampler_plots.FEWEST_DRAWS:
        pictures["chain_ranks"] = sampler_plots.rank_plot(fit)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("cookbook.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "amount": wording.amount,
        "chance": wording.chance,
        "p_value": wording.p_value,
        "plain": plain,
        "value": words.value,
    }
    return environment.get_template("report.html").render(
        attrs=fit.attrs,
        family=family,
        names=fit.names,
        exact=fit.exact is not None,
        scales=[name for name, support in family.hyper.items() if support is POSITIVE],
        words=words,
        significant=number,
        hundredths="{:z.2f}".format,
        count="{:,.0f}".format,
        scale_from_data=fit.scale_from_data,
        notes=loads(fit.attrs["notes"]),
        threshold=threshold,
        findings=gather(fit, threshold),
        pictures={name: _embedded(picture) for name, picture in pictures.items()},
        groups=table,
        pooling=comparisons.pooling(fit).loc[table.index[evenly(len(table), 12)]],
        median_size=size,
        forecast=forecast.map(words.value if (forecast % 1).any() else wording.amount),
        checks=comparisons.checks(fit),
        sensitivity=_most_sensitive(sensitivity, len(family.hyper) + 1),
        priors=sensitivity.attrs["priors"],
        summary=summarize(fit.result, family.hyper, known=fit.verdict.table),
        diagnosed=fit.verdict.table,
        problems=fit.verdict.problems,
        sizes=fit.result["posterior"].sizes,
        command=command or _call(fit),
        versions={"Python": platform.python_version()} | {name: version(name) for name in PACKAGES},
    )


def _listed(table: pd.DataFrame) -> pd.DataFrame:
    """The groups from the highest down: all, or the extremes and those most out of line."""
    table = table.sort_values("median", ascending=False, kind="stable")
    if len(table) <= LISTED:
        return table
    flagged = table[table["flag"] != "no"].nsmallest(LISTED // 2, "p_value").index
    return table[table.index.isin([*table.index[:15], *table.index[-15:], *flagged])]


def _most_sensitive(table: pd.DataFrame, main: int) -> pd.DataFrame:
    rest = table[main:].sort_values(["differs", "shift"], key=abs, ascending=False)
    return pd.concat([table[:main], rest[:3]])


def _embedded(picture: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(render(picture, "svg")).decode()


def _call(fit: Fitted) -> str:
    """The Python that repeats the fit."""
    attrs, sizes = fit.attrs, fit.result["posterior"].sizes
    package, _, recipe = fit.recipe.build.__module__.rpartition(".")
    priors = f'"{attrs["priors"]}"'
    if attrs["priors"] == "custom":
        constants = ", ".join(f"{k}={v!r}" for k, v in loads(attrs["constants"]).items())
        priors = f"{recipe}.Priors({constants})"
    thin = fit.result["posterior"].attrs.get("thin", 1)
    return (
        f"{f'from {package} ' if package else ''}import {recipe}\n"
        f'{recipe}.fit(data, priors={priors}, sampler="{attrs["sampler"]}", '
        f'driver="{attrs["driver"]}", draws={sizes["draw"]}, tune={attrs["tune"]}, '
        f"{f'thin={thin}, ' if thin > 1 else ''}"
        f"chains={sizes['chain']}, random_seed={attrs['seed']})"
    )
