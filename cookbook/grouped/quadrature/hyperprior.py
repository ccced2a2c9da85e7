"""The hyperprior, read from the PyMC model so that it is written only there."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.replace import vectorize_graph

from cookbook.gibbs.graphs.evaluation import interpret, with_data_evaluated
from cookbook.gibbs.graphs.stability import stabilised


class Hyperprior:
    """The joint prior of a model's hyperparameters, evaluated on arrays with no compile.

    Parameters
    ----------
    model
        A recipe's model.
    names
        The variables that the density covers. Names that the model lacks are ignored.
    """

    def __init__(self, model: pm.Model, names: tuple[str, ...]) -> None:
        self._model = model
        variables = [rv for rv in model.free_RVs if rv.name in names]
        self._names = [rv.name for rv in variables]
        values = [model.rvs_to_values[rv] for rv in variables]
        logp = pt.add(*model.logp(variables, sum=False))
        logp = stabilised(logp)  # keeps 1 - mu accurate when mu is nearly 1

        # Weak priors hold summaries of the data, which are worked out here once.
        (logp,) = with_data_evaluated([logp], values)
        arrays = [pt.dvector() for _ in values]
        logp = vectorize_graph(logp, dict(zip(values, arrays, strict=True)))
        self._log_density = interpret(arrays, logp)
        self.parameter = cache(self._parameter)

    def log_density(self, values: Mapping[str, np.ndarray]) -> np.ndarray:
        """The log density at values on PyMC's unconstrained scale, Jacobian included."""
        return self._log_density(*(values[name] for name in self._names))

    def _parameter(self, name: str, position: int) -> float:
        """The value of one parameter of a variable's prior, by its position in PyTensor."""
        node = self._model[name].owner
        return float(interpret([], node.op.dist_params(node)[position])())
