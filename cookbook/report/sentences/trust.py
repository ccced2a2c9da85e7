"""The findings that say how far to trust the others."""

import numpy as np

from cookbook.grouped import comparisons
from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View
from cookbook.report.wording import listed, quoted

# The features of `checks` in plain words. One that is not here goes by its own name.
FEATURES = {
    "spread between groups": "how far apart the {many} are",
    "highest group": "how high the highest {one} is",
    "lowest group": "how low the lowest {one} is",
    "skew between groups": "how lopsided the results of the {many} are",
    "trend with size": "how results change with the size of the {one}",
    "groups with no events": "how many {many} have no events at all",
    "unequal spread within groups": "how much more varied some {many} are than others",
    "skew within groups": "how lopsided the values within each {one} are",
    "kurtosis within groups": "how common extreme values are within each {one}",
    "variation between a group's rows": "how much each {one}'s results vary from row to row",
}
CURVE = "curve in the effect of "


def convergence(view: View) -> Finding | None:
    """A warning, if the draws cannot be trusted."""
    if not view.fit.verdict.problems:
        return None
    return Finding(
        "Do not rely on this report: the calculation has not settled.",
        "The sampler has not converged. Run it again with more draws or another sampler.",
        True,
    )


def model_checks(view: View) -> Finding:
    """Whether data simulated from the model look like the real ones."""
    words, table = view.words, comparisons.checks(view.fit)
    misfits = [
        FEATURES[name].format(one=words.one, many=words.many)
        if name in FEATURES
        else f"the effect of {quoted(name.removeprefix(CURVE))}, which is not a straight line"
        if name.startswith(CURVE)
        else name
        for name in table.index[table["misfit"]]
    ]
    if misfits:
        extreme = table["misfit"].filter(["highest group", "lowest group"]).any()
        skewed = any(getattr(view.fit.family, side, 0) for side in ("lower_skew", "upper_skew"))
        cause = f" One {words.one} that is out of line is enough to cause that."
        return Finding(
            f"The model fails {len(misfits)} of its {len(table)} checks, so treat these results "
            "as approximate.",
            f"The data differ from what it expects in {listed(misfits)}."
            + (cause if extreme and len(view.flagged) else "")
            + " The flags and the funnel allow for the long tail." * skewed,
            True,
        )
    few = len(view.fit.family) < 10
    return Finding(
        "The model passes its checks.",
        f"Data simulated from it resemble the real data on all {len(table)} features checked."
        + f" With so few {words.many}, only a gross misfit would show." * few,
    )


def chosen_priors(view: View) -> Finding | None:
    """The finding on priors, if they were chosen and they change the estimates."""
    if view.fit.attrs["priors"] == "weak":
        return None
    found = priors(view)
    return found if found.caution else None


def priors(view: View) -> Finding:
    """What the other set of priors would change."""
    fit, words = view.fit, view.words
    table = comparisons.sensitivity(fit)
    own, other = table.attrs["priors"]
    under = "Under the lecture's priors" if other == "lecture" else "Under weak priors"
    differing = table[table["differs"]]
    estimates = differing.drop(index=list(fit.family.hyper), errors="ignore")
    if estimates.empty:
        but = f", though {listed(list(differing.index))} would" if len(differing) else ""
        return Finding(
            "The choice of priors hardly matters.",
            f"{under} no {words.one}'s estimate would change much{but}.",
        )
    only_new = list(estimates.index) == ["new group"]
    estimates = estimates if only_new else estimates.drop(index="new group", errors="ignore")
    change = np.maximum(estimates["shift"].abs(), abs(np.log(estimates["stretch"])))
    name = str(change.idxmax())
    label = name.partition("[")[2][:-1]

    def estimate(priors: str) -> str:
        median, *limits = table.loc[name, [f"{priors}_{c}" for c in ("median", "lower", "upper")]]
        return f"{words.value(median)} ({words.interval(*limits)})"

    detail = (
        f"{under} the estimate for {words.name(label) if label else f'a new {words.one}'} would be "
        f"{estimate(other)} in place of {estimate(own)}."
    )
    if other == "lecture":
        return Finding(
            "The lecture's priors would give other answers.",
            f"{detail} They were set for the lecture's own data and units, and are not used here.",
        )
    if only_new:
        return Finding(f"The choice of priors matters only for a new {words.one}.", detail)
    meaning = "Priors are what the model assumes before it sees the data."
    return Finding("The choice of priors matters.", f"{meaning} {detail}", True)


def withheld(view: View) -> Finding | None:
    """That the groups of one case have been left without their data."""
    words, labels = view.words, view.fit.withheld
    if not labels:
        return None
    return Finding(
        f"{words.count(len(labels))} a single case, whose result is withheld."
        if len(labels) == 1
        else f"{words.count(len(labels))} single cases, whose results are withheld.",
        f"This report shows {words.names(labels)} as if there were no data, with the estimate that "
        f"any other {words.one} would then have.",
    )
