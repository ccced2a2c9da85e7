"""A program and its data as a PyMC script, and the model that this script builds."""

import os
import re
import traceback
import warnings
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from cookbook.bugs import limits, texts
from cookbook.bugs.data import Data, is_file, read_data
from cookbook.bugs.graph.evaluation import spelling
from cookbook.bugs.graph.graph import Graph
from cookbook.bugs.language.grammar import parse
from cookbook.bugs.language.meaning import dialect_of, resolved
from cookbook.bugs.language.syntax import Program
from cookbook.bugs.script.wrapping import wrapped
from cookbook.bugs.script.writer import Writer
from cookbook.errors import InputError

HEADING = '''\
"""A BUGS program as a PyMC model.

Indices count from 0 here. The script suits data with the sizes and the missing values of those
that it was written for; translate the program again for others.
"""
'''
IMPORTS = {
    "np": "import numpy as np",
    "pm": "import pymc as pm",
    "pt": "import pytensor.tensor as pt",
    "special": "from scipy import special",
}
MAIN = """
if __name__ == "__main__":
{}
    print(az.summary(cb.sample(model=model), var_names=[x.name for x in model.free_RVs]))
"""
SCRIPT = "<BUGS program>"


class Translation:
    """`program` is a path or a text, and `data` is one source for `read_data` or a list."""

    def __init__(self, program: Any, data: Any = None):
        if not isinstance(program, str | os.PathLike):
            raise InputError(f"a program is a path or a text, not {type(program).__name__}")
        self._prefix = f"{program}: " if is_file(program) else ""
        text = texts.read(program, limits.PROGRAM_BYTES) if is_file(program) else str(program)
        self.sources = list(data) if isinstance(data, list | tuple) else [data] * (data is not None)
        self.data = read_data(*self.sources)
        try:
            self.simulation, self.writer = _written(text, self.data)
        except InputError as error:
            raise InputError(f"{self._prefix}{error}") from None
        self.graph = self.writer.graph
        used = self.graph.arrays | (self.simulation.graph.arrays if self.simulation else {})
        self.unused = [name for name in self.data if name not in used]
        # With no data for any node, the run would quietly give the prior.
        for given, name in product(self.unused * (not self.writer.variables.likelihood), used):
            if spelling(given) == spelling(name) and used[name].given is None:
                raise InputError(f"{self._prefix}the data have {given}, but the program has {name}")

    @cached_property
    def _lines(self) -> list[tuple[str, int]]:
        body = [*_simulate(self.simulation), ("def build(data):", 0)]
        body += [("    data = simulate(data)", 0)] * bool(self.simulation)
        body += [*self.writer.lines, ("    return model", 0), ("", 0)]
        used = set(re.findall(r"(?<![\w.\"])(\w+)\.", "\n".join(line for line, _ in body)))
        paths = [repr(os.fspath(x)) for x in self.sources if is_file(x)]
        files = ", ".join(paths) if len(paths) == len(self.sources) else "*sys.argv[1:]"
        imports = ["import sys", ""] * (files == "*sys.argv[1:]") + ["import arviz as az"]
        imports += [line for name, line in IMPORTS.items() if name in used]
        imports += ["", "import cookbook as cb", "from cookbook import bugs", "", ""]
        main = MAIN.format(f"    model = build(bugs.read_data({files}))")
        head = [(line, 0) for line in [*HEADING.split("\n"), *imports]]
        return head + body + [(line, 0) for line in main.split("\n")]

    @property
    def script(self) -> str:
        return "\n".join(line for line, _ in self._lines)

    def build(self) -> Any:
        return _run(self._lines, "build", self.data, self._prefix)


def _run(lines: list[tuple[str, int]], function: str, data: Data, prefix: str = "") -> Any:
    """Call a function of the script. A failure names the line of the program that it comes from."""
    scope: dict[str, Any] = {"__name__": "translation"}
    exec(compile("\n".join(line for line, _ in lines), SCRIPT, "exec"), scope)
    try:
        with np.errstate(all="ignore"), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Data in .* contains missing values")
            return scope[function](data)
    except (ValueError, TypeError, ArithmeticError, LookupError, NotImplementedError) as error:
        frames = [x for x in traceback.extract_tb(error.__traceback__) if x.filename == SCRIPT]
        line, reason = lines[(frames[-1].lineno or 1) - 1][1], str(error).partition("\n")[0]
        cause = reason if isinstance(error, InputError) else f"PyMC cannot build this: {reason}"
        raise InputError(f"{prefix}line {line}: {cause}") from error


def _written(text: str, data: Data) -> tuple[Writer | None, Writer]:
    """The two dialects read 1:n + 1 differently. Take the reading that works, or that is meant."""
    loose = parse(text, "WinBUGS")
    dialect = dialect_of(loose) or data.dialect
    readings = {"WinBUGS": loose, "JAGS": parse(text, "JAGS") if ":" in text else loose}
    if readings["JAGS"] == loose:
        return _stages(resolved(loose, dialect), data)
    found, errors = [], []
    for name in sorted(readings, key=lambda name: name != dialect):
        try:
            found.append(_stages(resolved(readings[name], dialect or name), data))
        except InputError as error:
            errors.append(error)
        if found and dialect:
            break
    if len(found) == 1:
        return found[0]
    if not found:
        raise errors[0]
    pairs = zip(
        loose.data + loose.model, readings["JAGS"].data + readings["JAGS"].model, strict=True
    )
    line = next((a.line for a, b in pairs if a != b), 1)
    raise InputError(
        f"line {line}: WinBUGS reads a range such as 1:n + 1 as 1:(n + 1), and JAGS as (1:n) + 1; "
        "add brackets to this statement or its loop"
    )


def _stages(program: Program, data: Data) -> tuple[Writer | None, Writer]:
    """The model, after the data block if that simulates data and so is a model of its own."""
    if not any(relation.stochastic for relation in program.data):
        return None, Writer(Graph(program, data), data)
    first = Writer(Graph(replace(program, model=()), data), data)
    if first.variables.likelihood:
        raise InputError(
            "the data block is simulated forward, so its stochastic nodes take no data"
        )
    imports = [(line, 0) for line in [*IMPORTS.values(), "from cookbook import bugs"]]
    data = _run(imports + _simulate(first), "simulate", data)
    return first, Writer(Graph(replace(program, data=()), data), data)


def _simulate(writer: Writer | None) -> list[tuple[str, int]]:
    if not writer:
        return []
    storage = writer.storage
    held = storage.fixed | {
        name: replace(x, text=storage.name(name), offset=0) for name, x in storage.tensors.items()
    }
    items = ", ".join(f'"{name}": {code}' for name, code in held.items())
    last = wrapped(f"draws = bugs.drawn({{{items}}}, seed=1)", "    ")
    tail = [*last, "    return {**data, **draws}", "", ""]
    return [("def simulate(data):", 0), *writer.lines, *((line, 0) for line in tail)]


def translate(program: Any, data: Any = None) -> str:
    """A BUGS or JAGS program as the text of a PyMC script.

    Parameters
    ----------
    program : path or str
        The model file, or its text.
    data : path, str, dict or DataFrame, or a list of them
        Files may be R dumps, ``list(...)`` or rectangular tables. NaN is a missing value.

    Returns
    -------
    str
        Its function ``build(data)`` returns the model. The data themselves are not in it.
    """
    return Translation(program, data).script


def model(program: Any, data: Any = None, inits: Any = None) -> Any:
    """The `pm.Model` that the text of `translate` builds. `inits` are given as data are."""
    translation = Translation(program, data)
    built = translation.build()
    if inits is not None:
        from cookbook.bugs.starts import initial_values

        for name, value in initial_values(translation, built, read_data(inits))[0].items():
            built.set_initval(built[name], value)
    return built
