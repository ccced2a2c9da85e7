"""The part of a grouped recipe's answer that is in plain words: the findings and the groups."""

import pandas as pd

from cookbook.cli.answer import Answer
from cookbook.cli.output import paragraph, table
from cookbook.grouped.comparisons import between_sd, checks, coefficients, moves, new_group
from cookbook.report.effects import effects, measure
from cookbook.report.sentences import adjustment, gather, in_full, trust
from cookbook.report.view import View
from cookbook.report.wording import capital, chance
from cookbook.text import plain, shorten

ALL_SHOWN = 12  # This many groups fit on the screen.
EXTREMES = 3  # With more groups, the screen shows this many at each end.
LABEL = 24  # A name is cut to this many characters, to leave room for the numbers.
MOST_JUDGED = 10_000  # For more groups, the outliers and the checks are left to the report.


def add_findings(answer: Answer, view: View, brief: bool, page: bool) -> None:
    """Add the conclusions and, with them, any check that the model fails.

    A `brief` answer is the lecture's, which has estimates and no findings. `page` says that a
    report has been written, so that the slow work is already done.
    """
    fit, options = view.fit, view.options
    answer.add(
        title=view.words.title,
        reference=view.reference,
        better=options.better,
        per=options.per,
        **dict.fromkeys(
            ["findings", "out_of_line", "alerts", "differences", "checks", "failed_checks"]
        ),
        **dict.fromkeys(["coefficients", "moves", "between_sd", "prediction_interval"]),
    )
    if fit.verdict.problems:
        return
    if view.reference is not None:
        answer.add(differences=view.differences.drop(columns="chance"))
    if fit.adjust:
        answer.add(coefficients=coefficients(fit))
    if not page and len(fit.family) > MOST_JUDGED:
        note = (
            f"With more than {MOST_JUDGED:,} groups, only the report (--out DIR) checks the model "
            "and looks for groups that are out of line."
        )
        mix = adjustment.case_mix(view)
        answer.add(paragraph(note), *[paragraph(mix.headline)] if mix else [])
        answer.add(*_groups(view, marks={}) if view.reference is not None else [])
        answer.add(*_effects(view))
        return

    checked = checks(fit)
    answer.add(checks=checked, failed_checks=list(checked.index[checked["misfit"]]))
    if brief:
        finding = trust.model_checks(view)
        answer.add(*[paragraph(str(finding))] * finding.caution)
        return
    found, whole = gather(view), in_full(view)
    answer.add(
        *(
            paragraph(str(item) if item.caution or topic in whole else item.headline)
            for topic, item in found.items()
        ),
        findings=[{"topic": topic} | item._asdict() for topic, item in found.items()],
        out_of_line=view.flagged["flag"].to_dict(),
        alerts=view.alerts["alert"].to_dict(),
        moves=moves(fit) if fit.adjust else None,
        between_sd=between_sd(fit).iloc[0].to_dict(),
        prediction_interval=new_group(fit).iloc[0][["lower", "median", "upper"]].to_dict(),
    )
    marked = pd.concat([view.flagged, view.alerts])[:ALL_SHOWN]
    answer.add(
        *_groups(view, {str(label): view.words.mark(row) for label, row in marked.iterrows()})
    )
    answer.add(*_effects(view))


def add_withheld(answer: Answer, written: View) -> None:
    """Say that the report does without groups of one case, and any check that it then fails."""
    if labels := written.fit.withheld:
        finding = trust.model_checks(written)
        text = (
            f"The report withholds the result of {written.words.names(labels)}, since a group of "
            "one case gives that case away, so its figures differ a little from these."
        )
        answer.add(paragraph(text + f" In the report: {finding}" * finding.caution))


def _effects(view: View) -> list[str]:
    """The lines of the table of coefficients, if there are any."""
    if not view.fit.adjust:
        return []
    header = ["covariate", "comparison", measure(view), "95% interval", "judged"]
    rows = [[shorten(a, LABEL), shorten(b, LABEL + 8), *rest] for a, b, *rest in effects(view)]
    return [table(header, rows, left=(0, 1, 4))]


def _groups(view: View, marks: dict[str, str]) -> list[str]:
    """The lines of a table in the report's units: all the groups, or the extremes."""
    words, standings = view.words, view.standings
    shown = pd.Series(len(standings) <= ALL_SHOWN, standings.index)
    shown.iloc[:EXTREMES] = shown.iloc[-EXTREMES:] = True
    shown[list(marks)] = True
    shown[shown.index == view.reference] = True

    header = [words.one, "raw", "estimate", "95% interval"]
    if view.reference is not None:
        header += ["difference", "95% interval", f"chance {view.ahead}"]
    rows = []
    for label, row in standings[shown].iterrows():
        cells = [shorten(str(label), LABEL), words.value(row["raw"]), words.value(row["median"])]
        cells.append(words.interval(row["lower"], row["upper"]))
        if label == view.reference:
            cells += ["reference", "", ""]
        elif view.reference is not None:
            difference = view.differences.loc[str(label)]
            gap, lower, upper = words.gap(difference)
            cells += [gap, f"{lower} to {upper}", chance(difference["chance"])]
        rows.append([*cells, marks.get(str(label), "")])
    some = "" if shown.all() else f"{shown.sum()} of {len(shown):,} {words.many}"
    heading = "; ".join(filter(None, [capital(words.units.quantity), words.direction, some]))
    return [plain(heading), table([*header, ""], rows, left=(0, len(header)))]
