"""The parts shared by the commands that have an exact answer and sample only on request."""

import argparse
import logging
import secrets
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cookbook.cli.answer import Answer
from cookbook.cli.command import Parser, whole_number
from cookbook.cli.output import say, table
from cookbook.grouped.arrays import DIAGNOSTICS, ESTIMATES
from cookbook.report.folder import check_folder, staged
from cookbook.text import digits_for, number

PICTURES = ("posterior.png", "predictive.png")
HEADER = ["mean", "sd", "median", "95% interval"]


def add_options(parser: Parser) -> None:
    """Add the options for output and for sampling."""
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--out", metavar="DIR", help=f"save {' and '.join(PICTURES)} there")
    group = parser.add_argument_group("checking the answer with PyMC; any of these asks for it")
    group.add_argument("--sample", action="store_true", help="also run the Gibbs steps")
    group.add_argument("--draws", type=whole_number(1), metavar="N", help="for each chain")
    group.add_argument("--chains", type=whole_number(1), metavar="N", help="4 by default")
    group.add_argument("--seed", type=whole_number(0), metavar="N", help="for the same draws again")


def finish(
    answer: Answer,
    args: argparse.Namespace,
    exact: pd.DataFrame,
    pictures: Callable[[], Sequence[Any]],
    fit: Callable[..., Any],
) -> int:
    """Sample and save pictures if the options ask for it, and deliver the answer."""
    if args.out is not None:
        check_folder(args.out, PICTURES)
    if args.sample or any(given is not None for given in (args.draws, args.chains, args.seed)):
        _add_draws(answer, args, exact, fit)
    else:
        parameters = exact.reindex(columns=ESTIMATES + DIAGNOSTICS)
        answer.add(parameters=parameters, seed=None, converged=True, problems=[])
    if args.out is not None:
        with answer.saving():
            _save(args.out, pictures())
    return answer.deliver(args.json)


def summary_table(title: str, rows: Iterable[tuple[Any, Any]]) -> str:
    """A table of summaries, each with its name."""
    return table([title, *HEADER], [[name, *cells(summary)] for name, summary in rows])


def cells(summary: Any) -> list[str]:
    """A summary under `HEADER`, with digits enough to tell its limits apart."""
    digits = digits_for(summary["lower"], summary["upper"])
    counts = isinstance(summary["median"], int)

    def text(name: str) -> str:
        value = summary[name]
        whole = isinstance(value, int) or (counts and value >= 1000)
        return f"{value:,.0f}" if whole else number(value, digits)

    limits = f"{text('lower')} to {text('upper')}"
    return [text("mean"), number(summary["sd"]), text("median"), limits]


def _add_draws(
    answer: Answer, args: argparse.Namespace, exact: pd.DataFrame, fit: Callable[..., Any]
) -> None:
    from cookbook.grouped.summary import summarize  # imports PyMC

    seed = secrets.randbelow(2**31) if args.seed is None else args.seed
    log = logging.getLogger("cookbook")
    log.disabled = True  # The answer states the verdict, so the fit need not.
    try:
        result = fit(draws=args.draws or 5000, chains=args.chains or 4, random_seed=seed)
    finally:
        log.disabled = False
    sampled = summarize(result, exact.index)
    sampled[["mean", "sd"]] = sampled[["mean", "sd"]].where(exact.notna())
    # A chain that never moves is right if nearly all the probability is on its value.
    sampled.loc[(sampled.ess == 0) & (exact.lower == exact.upper), DIAGNOSTICS] = np.nan
    rows = [
        [name, *cells(row), f"{row.ess:.0f}".replace("nan", "-"), number(row.r_hat, 4)]
        for name, row in sampled.iterrows()
    ]
    header = [f"sampled, seed {seed}", *HEADER, "ESS", "R-hat"]
    answer.add(table(header, rows), parameters=sampled, exact=exact, seed=seed)
    complaint = "not converged: {}. The exact answer does not use the draws."
    answer.add_verdict(result.attrs["problems"].splitlines(), complaint)


def _save(folder: str, pictures: Sequence[Any]) -> None:
    from cookbook.report.style import render

    contents = [render(picture, "png") for picture in pictures]
    with staged(folder, PICTURES) as scratch:
        for name, content in zip(PICTURES, contents, strict=True):
            (scratch / name).write_bytes(content)
    say(f"Saved {' and '.join(PICTURES)} in {folder}")
