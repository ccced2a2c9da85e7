"""``python -m cookbook.bugs``: run a program, or print it as PyMC."""

import logging
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from os.path import expanduser
from pathlib import Path
from typing import Any

import cookbook as cb
from cookbook import bugs
from cookbook.bugs import files
from cookbook.cli import command
from cookbook.cli.answer import Answer
from cookbook.cli.command import Parser, whole_number
from cookbook.cli.output import paragraph, table
from cookbook.errors import InputError
from cookbook.text import digits_for, number, shorten

HEADER = ["node", "mean", "sd", "MC error", "2.5%", "median", "97.5%", "ESS", "R-hat"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return the exit status."""
    parser = Parser(
        prog="python -m cookbook.bugs",
        description="Run a WinBUGS, OpenBUGS or JAGS program as it is, or print it as PyMC.",
        epilog="Exit status: 0 done, 2 bad input, 3 the chains did not converge.",
    )
    parser.add_argument("model", metavar="MODEL", help="the program")
    parser.add_argument("data", nargs="*", metavar="DATA", help="R dumps, list(...) or tables")
    add = parser.add_argument_group("fitting").add_argument
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add("--inits", **several, metavar="FILE", help="initial values, which the chains take in turn")
    add("--draws", type=whole_number(1), metavar="N", help="draws in each chain")
    add("--tune", type=whole_number(0), metavar="N", help="warm-up sweeps in each chain")
    add("--thin", type=whole_number(1), metavar="N", default=1, help="keep one sweep in N")
    add("--chains", type=whole_number(1), metavar="N", help="4 by default")
    add("--seed", type=whole_number(0), metavar="N", help="repeats a run; random by default")
    add = parser.add_argument_group("output").add_argument
    add("--monitor", **several, metavar="NAME", help="such as beta, p[2,1] or deviance")
    add("--dic", action="store_true", help="give the deviance, pD, DIC and LOO")
    add("--pymc", action="store_true", help="print the model as a PyMC script, and stop")
    add("--json", action="store_true", help="print one JSON object")
    add("--out", metavar="DIR", help="write the script, posterior.nc, CODA files and plots")
    parser.parse_args = parser.parse_intermixed_args  # type: ignore[method-assign, assignment]
    return command.run(parser, _run, argv)


def _run(args: Namespace) -> int:
    program, data, answer = Path(args.model), [*map(Path, args.data)], Answer()
    if args.pymc:
        if args.out is not None:
            raise InputError("--pymc only prints; save that with > model.py, or leave it out")
        script = bugs.translate(program, data)
        answer.add(script.rstrip("\n"), script=script)
        return answer.deliver(args.json)
    if args.out is not None:
        files.check_folder(args.out)
    options = {
        key: vars(args)[key] for key in ("monitor", "dic", "draws", "tune", "thin", "chains")
    }
    options |= {"random_seed": args.seed, "progressbar": sys.stderr.isatty()}
    complaint = "The chains did not converge: {}. Try a larger --thin, or other --inits."
    log = logging.getLogger("cookbook")
    log.disabled = True  # The answer states the verdict, so the fit need not.
    try:
        result = bugs.fit(program, data, [*map(Path, args.inits or [])], **options)
    except RuntimeError as error:
        if not isinstance(error, cb.ConvergenceError):
            raise
        result = error.result
    finally:
        log.disabled = False

    problems = result.attrs["problems"].splitlines()
    _add_sections(answer, result)
    if args.out is not None and problems and Path(expanduser(args.out), files.DRAWS).exists():
        complaint += f" The earlier fit in {args.out} is left as it was."
    elif args.out is not None:
        with answer.saving():
            files.write(result, args.out)
            answer.add(paragraph(f"Saved the script, the draws and the plots in {args.out}."))
    answer.add_verdict(problems, complaint)
    return answer.deliver(args.json)


def _add_sections(answer: Answer, result: Any) -> None:
    steps = [line.split("\t") for line in result.attrs["steps"].splitlines()]
    fields = [dict(zip(("nodes", "step", "reason"), row, strict=True)) for row in steps]
    lines = [paragraph(f"{step:<12}{nodes} ({shorten(why, 160)})") for nodes, step, why in steps]
    answer.add(*lines, steps=fields)

    summary, posterior = bugs.summarize(result), result["posterior"]
    rows = [[name, *_cells(row)] for name, row in summary.iterrows()]
    answer.add(table(HEADER, rows), parameters=summary)
    if "log_likelihood" in result.children:
        criteria = dict(result["log_likelihood"].attrs)
        answer.add(*_criteria(criteria), dic=criteria)

    chains, draws, seed = posterior.sizes["chain"], posterior.sizes["draw"], result.attrs["seed"]
    tune, thin = posterior.attrs.get("tuning_steps", 0), posterior.attrs.get("thin", 1)
    seconds, notes = posterior.attrs["sampling_cpu_seconds"], result.attrs["notes"].splitlines()
    run = f"{chains} chain{'s' * (chains > 1)} of {draws:,} draws after {tune:,} sweeps of warm-up"
    run += f", keeping one sweep in {thin:,}" * (thin > 1) + f", seed {seed}."
    run += (
        " The chains have NOT converged."
        if result.attrs["problems"]
        else " The chains have converged."
    )
    sentences = map(paragraph, [run] * bool(steps) + notes)
    answer.add(*sentences, notes=notes, seed=int(seed), chains=chains, draws=draws, tune=tune)
    answer.add(thin=thin, sampling_cpu_seconds=seconds)


def _cells(row: Any) -> list[str]:
    digits = max(4, digits_for(row.lower, row.upper))
    return [
        *(number(row["mean"], digits), number(row.sd, 4), number(row.mcse, 2)),
        *(number(row[key], digits) for key in ("lower", "median", "upper")),
        *(f"{row.ess:.0f}".replace("nan", "-"), number(row.r_hat, 4)),
    ]


def _criteria(found: Mapping[str, Any]) -> list[str]:
    def cells(*keys: str) -> list[str]:
        return [f"{found[key]:,.1f}".replace("nan", "-") if key else "" for key in keys]

    rows = [
        ["DIC", *cells("DIC", "", "pD", "deviance", "deviance_at_means")],
        ["LOO", *cells("LOOIC", "LOOIC_se", "p_LOO", "", "")],
    ]
    lines = [table(["criterion", "value", "se", "pD", "mean deviance", "at the means"], rows)]
    if found["pD_from"] == "variance":
        lines.append("pD is half the deviance's variance, since it has no value at the means.")
    if found["unreliable"]:
        share = f"{found['unreliable']:,} of {found['observations']:,} observations"
        lines.append(f"LOO is unreliable: {share} have a high Pareto k.")
    return lines
