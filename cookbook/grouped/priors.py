"""The constants of a recipe's lecture priors."""

import math
from dataclasses import asdict, dataclass, fields
from numbers import Real

import pymc as pm
from pytensor.graph.basic import Variable

from cookbook.errors import InputError

ANY_SIGN = {"any sign": True}


@dataclass(frozen=True)
class Constants:
    """The base class of each recipe's `Priors`. A constant is positive unless marked `ANY_SIGN`."""

    def __post_init__(self) -> None:
        for constant in fields(self):
            value, signed = getattr(self, constant.name), constant.metadata == ANY_SIGN
            if not (
                isinstance(value, Real) and math.isfinite(value) and (signed or float(value) > 0)
            ):
                kind = "finite" if signed else "positive"
                raise InputError(f"{constant.name} must be a {kind} number, not {value!r}.")
            object.__setattr__(self, constant.name, float(value))  # NumPy's numbers are not JSON

    def as_data(self) -> list[Variable]:
        """Add them to the current model, where the steps and `explain` find them by name."""
        return [pm.Data(name, value) for name, value in asdict(self).items()]

    @classmethod
    def of(cls, model: pm.Model) -> list[Variable]:
        """The variables that `as_data` added to this model."""
        if any(constant.name not in model.named_vars for constant in fields(cls)):
            raise InputError(
                "The lecture's steps need the lecture's prior families, and these priors are "
                "weak. Choose the lecture priors, or the collapsed sampler."
            )
        return [model[constant.name] for constant in fields(cls)]
