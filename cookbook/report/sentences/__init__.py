"""The findings, in plain sentences. Each is a function from a `View` to a `Finding` or None."""

from collections.abc import Callable, Iterable
from typing import Any

from cookbook.grouped.fitted import Result
from cookbook.report.sentences import answers, context, trust
from cookbook.report.sentences.finding import Finding
from cookbook.report.view import View

type Topic = Callable[[View], Finding | None]

# What the reader came for. The screen gives these in full, and the others by their headlines.
ANSWERS: list[Topic] = [answers.reference, answers.out_of_line, answers.threshold]
CONTEXT: list[Topic] = [context.average, context.variation, context.ranking]
TRUST: list[Topic] = [trust.model_checks, trust.chosen_priors, trust.case_mix]


def findings(result: Result, threshold: float | None = None, **options: Any) -> list[str]:
    """What the fit shows, a few sentences to each finding. The keywords are `Options`."""
    view = View(result, threshold=threshold, **options)
    return list(map(str, dict.fromkeys([*gather(view).values(), trust.priors(view)])))


def gather(view: View) -> dict[str, Finding]:
    """The findings by topic: the answers, then any reason to doubt them, then the rest."""
    first, last = _found(view, [trust.convergence, *ANSWERS]), _found(view, TRUST)
    doubts = {topic: item for topic, item in last.items() if item.caution}
    return first | doubts | _found(view, CONTEXT) | last


def _found(view: View, topics: Iterable[Topic]) -> dict[str, Finding]:
    return {topic.__name__: item for topic in topics if (item := topic(view))}
