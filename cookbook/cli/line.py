"""The command for a straight line: prior, posterior and prediction."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

import pandas as pd

from cookbook.cli.answer import Answer
from cookbook.cli.closed_form import HEADER, add_options, cells, finish, summary_table
from cookbook.cli.columns import add_column_options, column_options
from cookbook.cli.command import Parser, finite_number, run
from cookbook.cli.output import paragraph, table
from cookbook.foundations.line import Priors
from cookbook.foundations.line_checks import check_line
from cookbook.foundations.line_quadrature import Line
from cookbook.tables import Roles


def main(
    roles: Roles,
    load: Callable[..., pd.DataFrame],
    posterior: Callable[..., Line],
    fit: Callable[..., Any],
    lecture: Priors,
    argv: Sequence[str] | None = None,
) -> int:
    """Run the command with the recipe's functions and its `lecture` priors."""
    parser = Parser(
        prog="python -m cookbook.regression",
        description="The line y = beta0 + beta1 x. With no file: simulated data and the "
        "lecture's priors. With a file: weak priors, but for those that you state.",
    )
    add_column_options(parser, roles)
    add = parser.add_argument_group("priors").add_argument
    add("--priors", choices=["lecture", "weak"], help="for whatever is not stated below")
    pair: dict[str, Any] = {"nargs": 2, "type": finite_number}
    add("--slope", **pair, metavar=("MEAN", "SD"), help="a normal prior for beta1")
    add("--root", **pair, metavar=("MEAN", "SD"), help="one for the x at which the line is zero")
    add("--sigma", **pair, metavar=("GUESS", "N"), help="the scatter, as if from N observations")
    parser.add_argument(
        "--at",
        action="append",
        type=finite_number,
        metavar="X",
        help="predict y there; repeat it for more (by default the least, mean and greatest x)",
    )
    add_options(parser)

    def command(args: argparse.Namespace) -> int:
        data = load(args.file, **column_options(args, roles))
        kind = args.priors or ("lecture" if args.file is None else "weak")
        stated = {name: tuple(vars(args)[name]) for name in asdict(lecture) if vars(args)[name]}
        priors = replace(lecture if kind == "lecture" else Priors(), **stated)
        return _answer(args, data, priors, partial(posterior, data), partial(fit, data))

    return run(parser, command, argv)


def _answer(
    args: argparse.Namespace,
    data: pd.DataFrame,
    priors: Priors,
    posterior: Callable[..., Line],
    fit: Callable[..., Any],
) -> int:
    line = posterior(priors=priors)
    prior, exact = line.prior(), line.summary()
    names, notes = data.attrs["names"], data.attrs["notes"]
    # Weak priors are scaled to the data, so their predictive would be misleading.
    stated = all(asdict(priors).values())
    stages = {"prior": prior, "posterior": line} if stated else {"posterior": line}
    at = list(dict.fromkeys(args.at or [data.x.min(), data.x.mean(), data.x.max()]))
    future = {stage: lines.predict(at) for stage, lines in stages.items()}
    implied, words = prior.summary(), _prior_formulas(line, priors)

    answer = Answer()
    heading = f"{names['y']} = beta0 + beta1 * {names['x']} + noise, from {len(data):,} rows"
    answer.add(*map(paragraph, [heading, *notes]), rows=len(data), columns=names)
    remarks = check_line(data.x, data.y, priors, at)
    answer.add(
        *(paragraph(f"Caution: {remark.text}") for remark in remarks),
        notes=notes + [remark.text for remark in remarks],
        remarks=[remark._asdict() for remark in remarks],
    )
    answer.add("Priors", *(paragraph(text, "  ") for text in words), priors=words, prior=implied)
    estimates = [*exact.iterrows(), ("beta0, implied prior", implied.loc["beta0"])]
    ratio = [] if priors.root else ["The root, where the line is zero, is a ratio with no mean."]
    answer.add(summary_table("by quadrature", estimates), *ratio)
    rows = [
        [f"{stage} predictive", f"{x:.10g}", *cells(row)]
        for stage, predicted in future.items()
        for x, row in predicted.iterrows()
    ]
    records = {stage: each.reset_index().to_dict("records") for stage, each in future.items()}
    header = [f"a future {names['y']}", names["x"], *HEADER]
    answer.add(table(header, rows), predictive={"prior": None} | records)

    def pictures() -> list[Any]:
        from cookbook.report.line import plot_parameters, plot_predictive

        alone = posterior(priors=Priors(sigma=None if line.sums.scattered else priors.sigma))
        return [
            plot_parameters(line, None if priors == Priors() else alone),
            plot_predictive(line, data, prior=stated),
        ]

    return finish(answer, args, exact, pictures, partial(fit, priors=priors, known=exact))


def _prior_formulas(line: Line, priors: Priors) -> list[str]:
    c = line.constants
    second = "root = -beta0 / beta1" if c.root else "the line's height at the mean of x"
    rows = [
        ("beta1 ~ Normal(mean {:.6g}, sd {:.3g})".format(*c.slope), priors.slope),
        ("{} ~ Normal(mean {:.6g}, sd {:.3g})".format(second, *c.root or c.level or ()), c.root),
        (f"1 / sigma^2 ~ Gamma(shape {c.shape:.3g}, rate {c.rate:.3g})", priors.sigma),
    ]
    return [text if stated else f"{text}: weak, scaled to the data" for text, stated in rows]
