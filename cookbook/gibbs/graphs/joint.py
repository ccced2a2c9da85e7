"""All that a step needs of a model: its joint density, and points at which that is positive."""

from collections.abc import Collection
from copy import copy
from functools import cached_property
from typing import Self

import numpy as np
import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.gibbs.graphs.density import Density, Point
from cookbook.gibbs.graphs.starts import Initvals, Starts


class Joint(Density):
    """`initvals` are the user's, from which the example and the check begin."""

    def __init__(self, model: pm.Model, initvals: Initvals | None = None):
        super().__init__(model)
        self._initvals = initvals

    @cached_property
    def starts(self) -> Starts:
        return Starts(self, self._initvals)

    @property
    def example(self) -> Point:
        """Some point of the posterior's support."""
        return self.starts.example

    def start(self, rng: np.random.Generator, initvals: Initvals | None = None) -> Point:
        return self.starts.draw(rng, initvals)

    def without(self, rvs: Collection[Variable]) -> Self:
        """The density with `rvs` integrated out. No other variable may depend on them."""
        view = copy(self)
        view.ignored, view.starts = set(rvs), self.starts
        return view
