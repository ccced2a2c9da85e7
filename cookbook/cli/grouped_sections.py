"""The sections of a grouped recipe's answer: the data, the findings, and how they were reached."""

from json import loads
from pathlib import Path

import numpy as np
import pandas as pd

from cookbook.cli.answer import Answer
from cookbook.cli.grouped_findings import ALL_SHOWN, EXTREMES, LABEL, add_findings
from cookbook.cli.output import WIDTH, paragraph, table
from cookbook.gibbs.derivation import agrees
from cookbook.grouped.comparisons.standings import share_above
from cookbook.grouped.fitted import Fitted
from cookbook.grouped.summary import summarize
from cookbook.report.options import Options
from cookbook.report.view import View
from cookbook.text import digits_for, number, plain, shorten

# ESS and R-hat take half a second for a million draws. Past this, only some groups get them.
DIAGNOSIS_BUDGET = 4_000_000


def add_sections(answer: Answer, view: View, data: pd.DataFrame, page: Path | None) -> None:
    """Add the data and the findings, then the method, the parameters and the verdict.

    The lecture's own run is about the method, so it has findings only if an option asks for them.
    """
    fit, lecture, threshold = view.fit, data.attrs["lecture"], view.options.threshold
    brief = lecture and view.options == Options(threshold=threshold)
    _data(answer, fit, data, [] if brief else [paragraph(view.words.title)])
    add_findings(answer, view, brief, page is not None)
    _method(answer, fit, data)
    diagnosed = _estimates(answer, fit, threshold, page)
    _slide(answer, fit, lecture)

    divergences = int(np.sum(fit.result["sample_stats"].dataset.get("diverging", 0)))
    groups = len(diagnosed) - len(fit.hyper)
    hint = [] if brief or fit.verdict.problems else ["--out DIR writes a report with plots."]
    answer.add(
        paragraph(_verdict(fit, diagnosed, groups, divergences)),
        *([plain(f"Report: {page}")] if page else hint),
        divergences=divergences,
        groups_diagnosed=groups,
        report=page and str(page),
    )


def _data(answer: Answer, fit: Fitted, data: pd.DataFrame, title: list[str]) -> None:
    names, notes, groups = data.attrs["names"], loads(fit.attrs["notes"]), len(fit.family)
    whose = "The lecture's data" if data.attrs["lecture"] else "Your data"
    extent = fit.family.words.extent.format(groups=groups, rows=len(data))
    columns = ", ".join(f"{role} = {name}" for role, name in names.items())
    columns += f"; adjusted for {', '.join(fit.adjust)}" if fit.adjust else ""
    lines = [*title, paragraph(f"{whose}: {extent}. Columns: {columns}.")]
    lines += [paragraph(note, "  ") for note in notes]
    answer.add(
        *lines, recipe=fit.recipe.name, columns=names, adjust=fit.adjust, notes=notes, groups=groups
    )


def _method(answer: Answer, fit: Fitted, data: pd.DataFrame) -> None:
    attrs, sizes = fit.attrs, fit.result["posterior"].sizes
    priors, steps = attrs["priors_text"].splitlines(), attrs["steps_text"].splitlines()
    if attrs["priors"] == "weak":
        limits = f"on {fit.family.support.low:g} to {fit.family.support.high:g}"
        scale = "with their scale taken from the data" if fit.scale_from_data else limits
        heading = f"Weak priors, {scale}:"
    elif data.attrs["lecture"]:
        heading = "The lecture's priors:"
    else:
        heading = "The lecture's priors, which can mislead on data of another scale:"
    driver = "pm.sample" if attrs["driver"] == "pymc" else "one compiled loop"
    lines = [
        heading,
        *(f"  {line}" for line in priors),
        f"Steps ({sizes['chain']} x {sizes['draw']:,} draws in {driver}, seed {attrs['seed']}):",
        *(_folded(f"  {line}") for line in steps),
    ]
    same = None
    if attrs["sampler"] == "lecture":
        same = agrees(fit.recipe.steps(fit.recipe.model(data, "lecture")))
        if differ := [name for name in same if not same[name]]:
            lines.append(f"  cookbook.derive finds other steps for {', '.join(differ)}.")
        else:
            lines.append("  cookbook.derive finds the same conditionals from the model alone.")
    answer.add(
        *lines,
        **{key: attrs[key] for key in ("priors", "sampler", "driver", "tune", "seed")},
        priors_text=priors,
        priors_scale_from_data=fit.scale_from_data,
        steps=steps,
        derive_agrees=same,
        chains=sizes["chain"],
        draws=sizes["draw"],
    )


def _estimates(
    answer: Answer, fit: Fitted, threshold: float | None, page: Path | None
) -> pd.DataFrame:
    """Add the sampled values beside the exact ones, and return the rows that have an ESS."""
    hyper = summarize(fit.result, fit.hyper, known=fit.verdict.table)
    effects, shown = _effects(fit)
    # Draws always have a mean and an sd, even where the posterior has none.
    if not fit.multilevel:
        moments, posterior = ["mean", "sd"], fit.posterior
        hyper[moments] = hyper[moments].where(posterior.hyperparameters.notna())
        effects[moments] = effects[moments].where(posterior.has_moments(fit.family.size))
    exact = fit.exact.parameters(list(fit.family.labels[np.sort(shown)])) if fit.exact else None

    header = ["", "median", "95% interval", "ESS", "R-hat"]
    header += ["exact", "95% interval"] if exact is not None else []
    if threshold is not None:
        header.append(f"P(> {threshold:g})")
        effects["p_above_threshold"] = share_above(fit, threshold)
    rows = []
    for name, row in [*hyper.iterrows(), *effects.iloc[shown].iterrows()]:
        best = row if exact is None else exact.loc[name]
        digits = digits_for(best.lower, best.upper)
        cells = [*_interval(row, digits), int(row.ess), f"{row.r_hat:.3f}" if row.ess else "-"]
        cells += _interval(best, digits) if exact is not None else []
        cells.append(f"{row.p_above_threshold:.3f}" if "p_above_threshold" in row else "")
        rows.append([shorten(str(name), LABEL), *cells][: len(header)])
    lines = table(header, rows).splitlines()
    if hidden := len(effects) - len(shown):
        where = "groups.csv has all" if page else "--json or --out DIR gives all"
        lines.insert(-EXTREMES, f"  ... {hidden:,} groups between the lowest and highest; {where}")
    parameters = hyper.to_dict("index") | effects.to_dict("index")
    answer.add(*lines, threshold=threshold, parameters=parameters, exact=exact)
    return pd.concat([hyper, effects]).dropna(subset="ess")


def _effects(fit: Fitted) -> tuple[pd.DataFrame, np.ndarray]:
    """The groups' summary, and the positions of those to show: all, or the extremes by median."""
    draws = fit.result["posterior"].to_dataset()[fit.family.effect]
    diagnose = () if draws.size > DIAGNOSIS_BUDGET else None
    effects = summarize({draws.name: draws}, diagnose=diagnose, known=fit.verdict.table)
    if len(effects) <= ALL_SHOWN:
        return effects, np.arange(len(effects))
    order = np.argsort(effects["median"].to_numpy(), kind="stable")
    shown = np.r_[order[:EXTREMES], order[-EXTREMES:]]
    effects.iloc[shown] = summarize({draws.name: draws[..., shown]}, known=effects).to_numpy()
    return effects, shown


def _slide(answer: Answer, fit: Fitted, lecture: bool) -> None:
    """Add the lecture's figures, if this run has the lecture's data and priors."""
    slide = fit.recipe.slide if lecture and fit.attrs["priors"] == "lecture" else {}
    header = ["The slide", "median", "95% interval", "exact median", "exact mean", "erratum"]
    rows = []
    for name, printed in slide.items():
        exact = [f"{fit.posterior.hyperparameters[key][name]:.3f}" for key in ("median", "mean")]
        interval = f"({printed.lower:.2f}, {printed.upper:.2f})"
        rows.append([name, f"{printed.median:.2f}", interval, *exact, printed.erratum])
    lines = [table(header, rows, left=(0, 5))] if rows else []
    answer.add(*lines, slide={name: row._asdict() for name, row in slide.items()} or None)


def _verdict(fit: Fitted, diagnosed: pd.DataFrame, groups: int, divergences: int) -> str:
    if problems := "; ".join(fit.verdict.problems):
        usual = fit.multilevel or fit.attrs["sampler"] == "collapsed"
        other = "" if usual else " or --sampler collapsed"
        text = f"NOT CONVERGED: {problems}. Do not use the sampled values; try more --draws{other}."
    else:
        moving = diagnosed[diagnosed.ess > 0]
        ess, r_hat = int(moving.ess.min()), moving.r_hat.max()
        text = f"Converged: ESS {ess:,} or more, R-hat {r_hat:.3f} or less."
    if divergences:
        advice = "compare with the exact values" if fit.exact else "try the default sampler"
        text += f" NUTS diverged {divergences:,} times; {advice}."
    if groups < len(fit.family):
        text += (
            f" ESS and R-hat cover the hyperparameters and {groups} groups:"
            " those shown, and those that seem to mix worst."
        )
    return text


def _folded(formula: str) -> str:
    """Put a long formula's last parameter on a line of its own, under the first."""
    start, _, last = formula.rpartition(", ")
    if len(formula) <= WIDTH + 5 or " = " not in last:
        return formula
    return f"{start},\n{' ' * (formula.index('(') + 1)}{last}"


def _interval(row: pd.Series, digits: int) -> list[str]:
    median, lower, upper = (number(row[key], digits) for key in ("median", "lower", "upper"))
    return [median, f"({lower}, {upper})"]
