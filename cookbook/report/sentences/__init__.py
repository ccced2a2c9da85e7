"""The findings, in plain sentences. Each is a function from a `View` to a `Finding` or None."""

from collections.abc import Callable, Iterable
from typing import Any

from cookbook.grouped.fitted import Result
from cookbook.report.sentences import adjustment, answers, context, trust
from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View

type Topic = Callable[[View], Finding | None]

# What the reader came for. In a meta-analysis the average and the spread come even before these.
ANSWERS: list[Topic] = [answers.reference, answers.out_of_line, answers.alerts, answers.threshold]
ALLOWANCES: list[Topic] = [adjustment.group_covariates, adjustment.moved, adjustment.rows]
CONTEXT: list[Topic] = [context.average, context.spread, context.variation, context.ranking]
TRUST: list[Topic] = [trust.model_checks, trust.chosen_priors, trust.withheld, adjustment.case_mix]


def findings(result: Result, threshold: float | None = None, **options: Any) -> list[str]:
    """What the fit shows, a few sentences to each finding. The keywords are `Options`."""
    view = View(result, threshold=threshold, **options)
    return list(map(str, dict.fromkeys([*gather(view).values(), trust.priors(view)])))


def gather(view: View) -> dict[str, Finding]:
    """The findings by topic: the answers, then any reason to doubt them, then the rest."""
    first, last = _found(view, ANSWERS), _found(view, TRUST)
    doubts = {topic: item for topic, item in last.items() if item.caution}
    adjusted = _found(view, [adjustment.case_mix] * bool(view.fit.adjust) + ALLOWANCES)
    pooled = _found(view, [context.average, context.spread] * view.meta)
    return (
        _found(view, [trust.convergence])
        | pooled
        | first
        | doubts
        | adjusted
        | _found(view, CONTEXT)
        | last
    )


def in_full(view: View) -> set[str]:
    """The topics that the screen gives in full."""
    pooled: list[Topic] = [context.average, context.spread, adjustment.case_mix]
    return {topic.__name__ for topic in ANSWERS + ALLOWANCES + pooled * view.meta}


def _found(view: View, topics: Iterable[Topic]) -> dict[str, Finding]:
    return {topic.__name__: item for topic in topics if (item := topic(view))}
