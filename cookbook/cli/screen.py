"""A fit on about one screen."""

import pandas as pd

from cookbook.cli.answer import ALL_SHOWN, EXTREMES, MOST_JUDGED, Answer
from cookbook.cli.output import WIDTH, paragraph, table
from cookbook.text import digits_for, number, plain, shorten

LABEL = 24  # characters of a name that leave room for the numbers


def screen(answer: Answer) -> str:
    """Data, priors, steps, estimates and verdict, as text."""
    parts = [_data(answer), _method(answer), _estimates(answer), _slide(answer), _closing(answer)]
    return "\n\n".join("\n".join(lines) for lines in parts if lines)


def _data(answer: Answer) -> list[str]:
    data = answer.data
    whose = "The lecture's data" if data.attrs["lecture"] else "Your data"
    size = answer.family.words.extent.format(groups=len(answer.family), rows=len(data))
    columns = ", ".join(f"{role} = {name}" for role, name in data.attrs["names"].items())
    notes = [paragraph(note, "  ") for note in data.attrs["notes"]]
    return [paragraph(f"{whose}: {size}. Columns: {columns}."), *notes]


def _method(answer: Answer) -> list[str]:
    attrs = answer.attrs
    if attrs["priors"] == "weak":
        scaled = answer.fitted.scale_from_data
        scale = "with their scale taken from the data" if scaled else "on 0 to 1"
        priors = f"Weak priors, {scale}:"
    elif answer.data.attrs["lecture"]:
        priors = "The lecture's priors:"
    else:
        priors = "The lecture's priors, which can mislead on data of another scale:"
    driver = "pm.sample" if attrs["driver"] == "pymc" else "one compiled loop"
    run = f"{answer.sizes['chain']} x {answer.sizes['draw']:,} draws in {driver}"
    lines = [
        priors,
        *(f"  {line}" for line in attrs["priors_text"].splitlines()),
        f"Steps ({run}, seed {attrs['seed']}):",
        *(_folded(f"  {line}") for line in attrs["steps_text"].splitlines()),
    ]
    if differ := [name for name, agrees in answer.cross_check.items() if not agrees]:
        lines.append(f"  cookbook.derive finds other steps for {', '.join(differ)}.")
    elif answer.cross_check:
        lines.append("  cookbook.derive finds the same conditionals from the model alone.")
    return lines


def _estimates(answer: Answer) -> list[str]:
    header = ["", "median", "95% interval", "ESS", "R-hat"]
    if answer.fitted.exact:
        header += ["exact", "95% interval"]
    if answer.threshold is not None:
        header.append(f"P(> {answer.threshold:g})")
    rows = []
    for part in (answer.hyper, answer.effects.iloc[answer.shown]):
        for name, row in part.iterrows():
            exact = answer.exact.loc[name]
            digits = digits_for(exact.lower, exact.upper)
            diagnostics = [int(row.ess), f"{row.r_hat:.3f}" if row.ess else "-"]
            chance = f"{row.p_above_threshold:.3f}" if "p_above_threshold" in row else ""
            beside = _interval(exact, digits) if answer.fitted.exact else []
            cells = [*_interval(row, digits), *diagnostics, *beside, chance]
            rows.append([shorten(str(name), LABEL), *cells][: len(header)])
    lines = table(header, rows).splitlines()
    if hidden := len(answer.effects) - len(answer.shown):
        where = "--json or --out DIR gives all" if answer.page is None else "groups.csv has all"
        lines.insert(-EXTREMES, f"  ... {hidden:,} groups between the lowest and highest; {where}")
    return lines


def _slide(answer: Answer) -> list[str]:
    if not (slide := answer.slide()):
        return []
    header = ["The slide", "median", "95% interval", "exact median", "exact mean", "erratum"]
    rows = []
    for name, printed in slide.items():
        exact = [f"{answer.exact.loc[name, key]:.3f}" for key in ("median", "mean")]
        interval = f"({printed.lower:.2f}, {printed.upper:.2f})"
        rows.append([name, f"{printed.median:.2f}", interval, *exact, printed.erratum])
    return [table(header, rows, left=(0, 5))]


def _closing(answer: Answer) -> list[str]:
    if answer.problems:
        problems = "; ".join(answer.problems)
        remedy = "more --draws" + " or --sampler collapsed" * (
            answer.attrs["sampler"] != "collapsed"
        )
        verdict = f"NOT CONVERGED: {problems}. Do not use the sampled values; try {remedy}."
    else:
        ess, r_hat = int(answer.table.ess.min()), answer.table.r_hat.max()
        verdict = f"Converged: ESS {ess:,} or more, R-hat {r_hat:.3f} or less."
    if answer.divergences:
        verdict += f" NUTS diverged {answer.divergences:,} times; compare with the exact values."
    if answer.diagnosed < len(answer.effects):
        verdict += (
            f" ESS and R-hat cover the hyperparameters and {answer.diagnosed} groups,"
            " those shown and those that seem to mix worst."
        )
    page = [plain(f"Report: {answer.page}")] if answer.page else []
    return [paragraph(verdict), *_out_of_line(answer), *page]


def _out_of_line(answer: Answer) -> list[str]:
    if not answer.comparable:
        return []
    if (flags := answer.out_of_line) is None:
        found = f"with more than {MOST_JUDGED:,}, only the report looks for them"
    else:
        named = [f"{shorten(label, LABEL)} ({flags[label]})" for label in list(flags)[:ALL_SHOWN]]
        more = f" and {len(flags) - len(named):,} more" if len(flags) > len(named) else ""
        found = ", ".join(named) + more or "none"
    hint = "" if answer.page else " --out DIR writes a report with ranks and plots."
    return [
        paragraph(f"Out of line with the rest, allowing for the number of groups: {found}."),
        f"The comparison is not adjusted for case mix.{hint}",
    ]


def _folded(formula: str) -> str:
    """Put a long formula's last parameter on a line of its own, under the first."""
    start, _, last = formula.rpartition(", ")
    if len(formula) <= WIDTH + 5 or " = " not in last:
        return formula
    return f"{start},\n{' ' * (formula.index('(') + 1)}{last}"


def _interval(row: pd.Series, digits: int) -> list[str]:
    median, lower, upper = (number(row[key], digits) for key in ("median", "lower", "upper"))
    return [median, f"({lower}, {upper})"]
