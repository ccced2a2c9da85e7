"""The command for one proportion: the posterior, other priors, prediction and classical tests."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from cookbook.cli.answer import Answer
from cookbook.cli.closed_form import HEADER, add_options, cells, finish, summary_table
from cookbook.cli.command import Parser, finite_number, run, whole_number
from cookbook.cli.output import paragraph, table
from cookbook.cli.prior_text import HELP, parse_prior
from cookbook.errors import InputError
from cookbook.foundations import FLAT, REFERENCE, ImproperError, Prior
from cookbook.foundations.frequentist import CLASSICAL, against_null, interval
from cookbook.foundations.sensitivity import bayes_factor, compare
from cookbook.text import number

LISTED = 1000  # JSON lists the probability of every future count, up to this many trials


def main(
    fit: Callable[..., Any],
    example: tuple[int, int],
    example_priors: Mapping[str, Prior],
    argv: Sequence[str] | None = None,
) -> int:
    """Run the command. Without counts it analyses the `example` under each of `example_priors`."""
    parser = Parser(
        prog="python -m cookbook.pins",
        description="A proportion, from events in trials. With no counts: the lecture's pins.",
        epilog=f"priors:\n{HELP}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("--events", type=whole_number(0), metavar="Y", help="how many of the trials were events")
    add("--trials", type=whole_number(0), metavar="N", help="how many trials there were")
    add("--prior", action="append", help="flat by default; repeat it to compare with the first")
    add("--future", type=whole_number(0), default=10, metavar="N", help="trials to predict (10)")
    add("--null", type=finite_number, default=0.5, metavar="THETA", help="value to test (0.5)")
    add_options(parser)

    def command(args: argparse.Namespace) -> int:
        if (args.events is None) != (args.trials is None):
            raise InputError("give both --events and --trials, or neither for the lecture's pins")
        priors = {text.strip().lower(): parse_prior(text) for text in args.prior or ["flat"]}
        if args.events is None:
            args.events, args.trials = example
            priors |= REFERENCE | dict(example_priors)
            return _answer(args, priors, fit, "The lecture's pins: ")
        return _answer(args, priors | REFERENCE, fit, "")

    return run(parser, command, argv)


def _answer(
    args: argparse.Namespace, priors: dict[str, Prior], fit: Callable[..., Any], title: str
) -> int:
    y, n = args.events, args.trials
    prior = next(iter(priors.values()))
    posterior, answer = prior.update(y, n), Answer()
    lines = f"{title}{y:,} events in {n:,} trials", f"Prior      {prior}", f"Posterior  {posterior}"
    answer.add(
        *map(paragraph, lines), events=y, trials=n, prior=str(prior), posterior=str(posterior)
    )
    _other_priors(answer, priors, y, n)
    _prediction(answer, prior, posterior, args.future)
    _tests(answer, prior, y, n, args.null)
    _classical(answer, y, n)

    def pictures() -> list[Any]:
        from cookbook.report.proportion import plot_predictive, plot_update

        return [plot_update(prior, y, n), plot_predictive(prior, y, n, args.future)]

    return finish(answer, args, posterior.table(), pictures, partial(fit, y, n, prior=prior))


def _other_priors(answer: Answer, priors: dict[str, Prior], y: int, n: int) -> None:
    usable, notes = {}, []
    for name, prior in priors.items():
        try:
            prior.update(y, n)
            usable[name] = prior
        except ImproperError as reason:
            notes.append(f"Not {name}: {reason}.")
    compared = compare(usable, y, n)
    factors = {name: bayes_factor(p, FLAT, y, n) for name, p in usable.items() if p.proper}
    rows = [[name, *cells(compared.loc[name]), number(factors.get(name))] for name in usable]
    header = ["theta, by prior", *HEADER, "Bayes factor to flat"]
    answer.add(table(header, rows), *map(paragraph, notes), priors=compared, notes=notes)


def _prediction(answer: Answer, prior: Prior, posterior: Prior, trials: int) -> None:
    stages = {"prior": prior, "posterior": posterior} if prior.proper else {"posterior": posterior}
    predicted: dict[str, Any] = {}
    for stage, theta in stages.items():
        predicted[stage] = (counts := theta.predict(trials)).summary()
        if trials <= LISTED:
            predicted[stage]["pmf"] = counts.pmf(np.arange(trials + 1))
    rows = [(f"{stage} predictive", summary) for stage, summary in predicted.items()]
    predictive = {"trials": trials, "prior": None, **predicted}
    answer.add(summary_table(f"events in {trials:,} more", rows), predictive=predictive)


def _tests(answer: Answer, prior: Prior, y: int, n: int, null: float) -> None:
    tests = against_null(y, n, null, prior)
    rows = [[name, *map(number, row)] for name, row in tests.iterrows()]
    lines = [table(["H0", "p-value", "P(H0 | data)"], rows)]
    if prior.proper and null not in prior.atoms:
        lines.append(f"To test theta = {null:g}, half of the prior is moved there.")
    answer.add(*lines, tests=tests)


def _classical(answer: Answer, y: int, n: int) -> None:
    intervals = {method: interval(method, y, n) for method in CLASSICAL if n}
    rows = []
    for method, (lower, upper) in intervals.items():
        summary = {"mean": y / n, "sd": None, "lower": lower, "median": y / n, "upper": upper}
        rows.append([method.title(), *cells(summary)[2:]])
    lines = [table(["without a prior", "estimate", "95% confidence"], rows)] if n else []
    answer.add(*lines, confidence_intervals=intervals)
