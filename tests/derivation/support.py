"""Small, lopsided data, and what the derivation tests all do with a model."""

import warnings

import numpy as np
import pymc as pm

import cookbook as cb
from cookbook.gibbs.derivation.blanket import Blanket
from cookbook.gibbs.derivation.exact import full_conditional
from cookbook.gibbs.graphs.families import family
from cookbook.gibbs.graphs.operations import is_random

GROUP = np.array([2, 0, 0, 1, 2, 2])
OTHER = np.array([1, 0, 1, 1, 0, 0])
X = np.array([1.0, 0.4, 2.5, 0.3, 1.7, 3.1])
REAL = np.array([0.7, -1.2, 2.9, 0.1, 1.4, -0.5])
POSITIVE = np.array([0.7, 1.2, 2.9, 0.1, 1.4, 0.5])
COUNTS = np.array([3, 0, 7, 1, 4, 2])
TRIALS = np.array([9, 4, 7, 5, 11, 6])
FLAGS = np.array([1, 0, 1, 1, 0, 1])
DESIGN = np.column_stack([np.ones(6), X, OTHER])
TABLE = np.column_stack([REAL, POSITIVE])
COVARIANCE = np.array([[2.0, 0.6], [0.6, 0.9]])


def built(build):
    with pm.Model() as model, warnings.catch_warnings():
        warnings.simplefilter("ignore", pm.exceptions.ImputationWarning)
        build()
    return model


def drawn_from(conditional):
    """The distribution itself, where the conditional shifts or reshapes one."""
    return conditional if is_random(conditional) else drawn_from(conditional.owner.inputs[0])


def checked_families(model):
    """The family of each variable's conditional, or None, once all are held to the joint."""
    cb.check(cb.derive(model))
    found = {var: full_conditional(Blanket(model, var)).conditional for var in model.free_RVs}
    cb.check([cb.Conjugate(var, x, model=model) for var, x in found.items() if x is not None])
    return {var.name: None if x is None else family(drawn_from(x)) for var, x in found.items()}
