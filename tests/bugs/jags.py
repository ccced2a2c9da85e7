"""JAGS as the judge of a translation, at fixed values of the unknowns and with no sampling."""

import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pytest

from cookbook.bugs.graph.pieces import Role
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.joint import Joint
from tests.benchmarks.peers import as_r

needs_jags = pytest.mark.skipif(not shutil.which("jags"), reason="JAGS is not installed")


def run(program, data, monitors):
    """The value of each monitored node after one sweep, by names such as p[2,1]."""
    script = ["load dic", "load mix", "model in model.bug", "data in data.R", "compile"]
    script += ["initialize", *(f"monitor {name}" for name in monitors), "update 1", "coda *\n"]
    data = {name: x for name, x in data.items() if not np.isnan(x).all()}
    with tempfile.TemporaryDirectory() as scratch:
        for name, text in [
            ("model.bug", program),
            ("data.R", as_r(data)),
            ("run", "\n".join(script)),
        ]:
            Path(scratch, name).write_text(text)
        done = subprocess.run(["jags", "run"], cwd=scratch, capture_output=True, text=True)
        assert Path(scratch, "CODAindex.txt").exists(), done.stdout + done.stderr
        names, values = (
            Path(scratch, f"CODA{x}.txt").read_text().splitlines() for x in ("index", "chain1")
        )
    return {
        x.split()[0]: float(y.split()[1].replace("NA", "nan"))
        for x, y in zip(names, values, strict=True)
    }


def states(translation, count=2):
    """Possible states of the translated model: every array's values, and the log density."""
    model, graph = translation.build(), translation.graph
    joint = Joint(model)
    names = [
        name for name in graph.arrays if translation.writer.storage.is_random(graph.arrays[name])
    ]
    nodes = [joint.of_values(model[translation.writer.placing.labels(x, x)]) for x in names]
    total = sum(term.sum() for term in joint.natural_terms.values())
    evaluate = interpret(joint.values, [total, *nodes])
    for seed in range(count):
        with np.errstate(all="ignore"):
            logp, *values = evaluate(*joint.start(np.random.default_rng(seed)).values())
        constants = {name: array.values for name, array in graph.arrays.items()}
        yield constants | dict(zip(names, values, strict=True)), float(logp)


def disagreements(translation, program):
    """Where the translation differs from `program` in JAGS, given the same stochastic nodes.

    JAGS's deviance is then -2 times the joint log density, which ours may miss by a constant.
    """
    graph, found, gaps, sizes = translation.graph, [], [], []
    logical = {x.array.name for x in graph.pieces if x.role is Role.LOGICAL and x.random}
    for values, logp in states(translation):
        data = dict(translation.data)
        for piece in (x for x in graph.pieces if x.random):
            name = piece.array.name
            solved = piece.role is Role.LOGICAL and re.search(rf"dsum\([^)]*\b{name}\b", program)
            if piece.is_stochastic or solved:
                data[name] = np.array(data.get(name, np.full(piece.array.shape, np.nan)))
                data[name].put(piece.elements, np.ravel(values[name])[piece.elements])
        theirs = run(program, data, [*logical, "deviance"])
        for piece in (x for x in graph.pieces if x.role is Role.LOGICAL and x.random):
            for element in piece.elements.flat:
                label, ours = (
                    piece.array.label(element),
                    np.ravel(values[piece.array.name])[element],
                )
                other = theirs.get(label, theirs.get(piece.array.name))
                if other is None or not np.isclose(ours, other, 2e-5, 1e-9, equal_nan=True):
                    found.append(f"{label} is {ours}, not {other}")
        gaps.append(theirs["deviance"] + 2 * logp)
        sizes.append(abs(theirs["deviance"]))
    if not np.ptp(gaps) < 1e-5 * sum(sizes):
        found.append(f"the log densities differ by {gaps}")
    return found
