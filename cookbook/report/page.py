"""The report as one self-contained page."""

import platform
from base64 import b64encode
from dataclasses import asdict
from importlib.metadata import version
from json import loads

import jinja2
from matplotlib.figure import Figure

from cookbook.grouped.support import POSITIVE
from cookbook.report import sections, wording
from cookbook.report.sentences import gather
from cookbook.report.style import render
from cookbook.report.view import View
from cookbook.text import number, plain

PACKAGES = ("gibbs-cookbook", "pymc", "pytensor", "arviz", "numba", "numpy", "scipy")
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("cookbook.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def page(view: View, command: str | None) -> str:
    """The HTML. Everything that a user typed is escaped, and nothing is fetched."""
    fit = view.fit
    hyper = fit.family.hyper | fit.hyper
    shared = {
        "view": view,
        "fit": fit,
        "family": fit.family,
        "options": view.options,
        "words": view.words,
        "findings": gather(view),
        "scales": [name for name in hyper if hyper[name] is POSITIVE and name != "mu"],
    }

    def written(parts: list[sections.Part]) -> list[tuple[str, sections.Section, str]]:
        found = [(part.__name__, section) for part in parts if (section := part(view))]
        return [
            (name, each, _render(f"sections/{name}", shared | each.values)) for name, each in found
        ]

    versions = {"Python": platform.python_version()} | {name: version(name) for name in PACKAGES}
    parts = {"main": written(sections.MAIN), "appendix": written(sections.APPENDIX)}
    repeat = {"command": command or _call(view), "versions": versions}
    return _render("report", shared | parts | repeat)


def _render(name: str, values: dict) -> str:
    return TEMPLATES.get_template(f"{name}.html").render(values)


def _embedded(picture: Figure) -> str:
    return "data:image/svg+xml;base64," + b64encode(render(picture, "svg")).decode()


TEMPLATES.globals |= {"number": number, "hundredths": "{:z.2f}".format, "whole": "{:,.0f}".format}
TEMPLATES.filters |= {
    "amount": wording.amount,
    "capital": wording.capital,
    "chance": wording.chance,
    "embedded": _embedded,
    "p_value": wording.p_value,
    "plain": plain,
}


def _call(view: View) -> str:
    """The Python that repeats the fit and the report."""
    fit = view.fit
    attrs, sizes = fit.attrs, fit.result["posterior"].sizes
    package, _, recipe = fit.recipe.build.__module__.rpartition(".")
    priors = f'"{attrs["priors"]}"'
    if attrs["priors"] == "custom":
        constants = ", ".join(f"{k}={v!r}" for k, v in loads(attrs["constants"]).items())
        priors = f"{recipe}.Priors({constants})"
    adjust = f"adjust={fit.adjust!r}, " if fit.adjust else ""
    thin = fit.result["posterior"].attrs.get("thin", 1)
    options = "".join(f", {k}={v!r}" for k, v in asdict(view.options).items() if v is not None)
    return (
        "from cookbook import report\n"
        f"{f'from {package} ' if package else ''}import {recipe}\n"
        f'result = {recipe}.fit(data, {adjust}priors={priors}, sampler="{attrs["sampler"]}", '
        f'driver="{attrs["driver"]}", draws={sizes["draw"]}, tune={attrs["tune"]}, '
        f"{f'thin={thin}, ' if thin > 1 else ''}"
        f"chains={sizes['chain']}, random_seed={attrs['seed']})\n"
        f'report.write(result, "report"{options})'
    )
