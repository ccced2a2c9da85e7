"""The command of a hierarchical recipe."""

import shlex
import sys
from argparse import Namespace
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import fields

from cookbook import report
from cookbook.cli import command
from cookbook.cli.answer import Answer
from cookbook.cli.columns import add_column_options, column_options
from cookbook.cli.command import Parser, finite_number, whole_number
from cookbook.cli.grouped_findings import add_withheld
from cookbook.cli.grouped_sections import add_sections
from cookbook.errors import InputError
from cookbook.grouped.fitted import Fitted
from cookbook.grouped.privacy import without_cases
from cookbook.grouped.recipe import DRIVERS, SAMPLERS, Recipe
from cookbook.report.options import Options
from cookbook.report.view import View


def main(recipe: Recipe, argv: Sequence[str] | None = None) -> int:
    """Run a recipe from the command line, and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    parser = _parser(recipe)
    return command.run(
        parser, lambda args: _run(recipe, args, [*parser.prog.split(), *words]), words
    )


def _parser(recipe: Recipe) -> Parser:
    parser = Parser(
        prog=f"python -m cookbook.{recipe.name}",
        description=f"Fit the {recipe.name} model. With no file, this is the lecture: its data, "
        "priors and steps. A file gets weak priors and the collapsed sampler.",
        epilog="Exit status: 0 done, 2 bad input, 3 the chains did not converge.",
    )
    add_column_options(parser, recipe.roles)
    add = parser.add_argument_group("fitting").add_argument
    add("--priors", choices=["lecture", "weak"], help="the lecture's suit only its own units")
    add("--sampler", choices=SAMPLERS, help="the lecture's steps need the lecture's priors")
    add("--driver", choices=DRIVERS, default="compiled", help="one compiled loop, or pm.sample")
    add("--draws", type=whole_number(1), metavar="N", help="draws in each chain")
    add("--tune", type=whole_number(0), metavar="N", help="warm-up sweeps in each chain")
    add("--chains", type=whole_number(1), metavar="N", default=4, help="4 by default")
    add("--seed", type=whole_number(0), metavar="N", help="repeats a run; random by default")
    add = parser.add_argument_group("what to compare with, and how to say it").add_argument
    add("--threshold", type=_level, metavar="X", help="give the chance to exceed X: 0.1, or 10%%")
    add("--reference", metavar="LABEL", help="give each group's difference from this one")
    add("--better", choices=["high", "low"], help="which end of the scale is good")
    add("--per", type=finite_number, metavar="N", help="show rates per N, such as 1000")
    add("--title", metavar="TEXT", help="the report's title")
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object, with every group")
    add("--out", metavar="DIR", help="write report.html, groups.csv and posterior.nc")
    add("--keep-rows", action="store_true", help="keep the rows about single cases in that folder")
    return parser


def _level(text: str) -> float:
    """An option type for a number, which may be written as a percentage."""
    return finite_number(text.removesuffix("%")) / (100 if text.endswith("%") else 1)


def _run(recipe: Recipe, args: Namespace, words: list[str]) -> int:
    columns = column_options(args, recipe.roles)
    if columns and args.file is None:
        flag = next(iter(columns)).replace("_", "-")
        raise InputError(f"--{flag} needs a file; give its path, or - for stdin")
    if args.keep_rows and args.out is None:
        raise InputError("--keep-rows is about the report's folder; give one with --out DIR")
    if args.out is not None:
        report.check_folder(args.out)
    data = recipe.read(args.file, **columns)
    options = {field.name: getattr(args, field.name) for field in fields(Options)}
    Options(**options).check(recipe.form(data).family.from_frame(data))
    with redirect_stdout(sys.stderr):  # PyMC draws its progress bar on standard output
        result = recipe.fit(
            data,
            priors=args.priors,
            sampler=args.sampler,
            driver=args.driver,
            draws=args.draws,
            tune=args.tune,
            chains=args.chains,
            random_seed=args.seed,
            progressbar=sys.stderr.isatty(),
            compute_convergence_checks=False,  # judged below, where the answer can share the work
        )
    fit, answer, page = Fitted(result), Answer(), None
    fit.verdict.store(result)
    complaint = "The chains did not converge: {}."
    if args.out is not None and fit.verdict.problems and report.page_in(args.out).exists():
        complaint += f" The earlier report in {args.out} is left as it was."
    elif args.out is not None:
        seed = ["--seed", str(result.attrs["seed"])] if args.seed is None else []
        with answer.saving():
            repeat = shlex.join(words + seed)
            kept = fit if args.keep_rows else without_cases(fit)
            page = report.write(kept, args.out, command=repeat, keep_rows=True, **options)
    add_sections(answer, View(fit, **options), data, page)
    if page:
        add_withheld(answer, View(kept, **options))
    answer.add(recipe=recipe.name)
    answer.add_verdict(fit.verdict.problems, complaint)
    return answer.deliver(args.json)
