"""The operations that become plain Numba expressions, and how."""

from collections.abc import Callable

from pytensor.graph.basic import Apply
from pytensor.tensor.basic import Alloc, Join, MakeVector, ScalarFromTensor, TensorFromScalar
from pytensor.tensor.elemwise import CAReduce, DimShuffle, Elemwise
from pytensor.tensor.random.op import RandomVariable
from pytensor.tensor.shape import SpecifyShape

from cookbook.gibbs.graphs.operations import GATHERS, SCATTERS


def infix(symbol: str) -> Callable[..., str]:
    return lambda *terms: f" {symbol} ".join(terms)


# Keyed by the name of PyTensor's scalar operation.
SCALAR: dict[str, Callable[..., str]] = {
    name: infix(symbol)
    for name, symbol in {
        "Add": "+", "Sub": "-", "Mul": "*", "TrueDiv": "/", "IntDiv": "//", "Mod": "%",
        "LT": "<", "GT": ">", "LE": "<=", "GE": ">=", "EQ": "==", "NEQ": "!=",
        "AND": "&", "OR": "|", "XOR": "^",
    }.items()
} | {
    name: template.format
    for name, template in {
        "Identity": "{}", "Cast": "{}", "Neg": "-{}", "Invert": "~{}",
        "Abs": "abs({})", "Sign": "np.sign({})", "Reciprocal": "1.0 / {}", "Sqr": "{0} * {0}",
        "Sqrt": "math.sqrt({})", "Pow": "{} ** {}",
        "Exp": "math.exp({})", "Expm1": "math.expm1({})",
        "Log": "math.log({})", "Log1p": "math.log1p({})", "GammaLn": "math.lgamma({})",
        "Psi": "digamma(np.float64({}))",
        "Erf": "math.erf({})", "Erfc": "math.erfc({})", "Tanh": "math.tanh({})",
        "Sin": "math.sin({})", "Cos": "math.cos({})", "Tan": "math.tan({})",
        "Floor": "np.floor({})", "Ceil": "np.ceil({})", "RoundHalfToEven": "np.rint({})",
        "IsNan": "{0} != {0}", "IsInf": "abs({}) == math.inf", "Switch": "switch({}, {}, {})",
        "Maximum": "switch(({0} > {1}) | ({0} != {0}), {0}, {1})",
        "Minimum": "switch(({0} < {1}) | ({0} != {0}), {0}, {1})",
    }.items()
}  # fmt: skip

# These are longer to compile than a call to the C library, and faster on an array.
IN_LOOPS = SCALAR | {
    name: f"{name.lower()}(np.float64({{}}))".format for name in ("Exp", "Expm1", "Log", "Log1p")
}

# Where each reduction starts.
EMPTY = {
    "Add": "0", "Mul": "1", "AND": "True", "OR": "False",
    "Maximum": "-math.inf", "Minimum": "math.inf",
}  # fmt: skip

DRAWS = {
    "NormalRV": "{} + normal(bits, np.float64({}))",
    "GammaRV": "standard_gamma(bits, np.float64({})) * {}",
    "ExponentialRV": "exponential(bits, np.float64({}))",
    "UniformRV": "{0} + ({1} - {0}) * standard_uniform(bits)",
    "PoissonRV": "poisson(bits, np.float64({}))",
    "BinomialRV": "binomial(bits, np.int64({}), np.float64({}))",
    "pm.TruncatedNormalRV": f"truncated_normal(bits{', np.float64({})' * 4})",
    "pm.WaldRV": "inverse_gaussian(bits, np.float64({}), np.float64({})) + {}",
    "pm.PolyaGammaRV": "polya_gamma(bits, np.float64({}), np.float64({}))",
}

ALIASES = (ScalarFromTensor, TensorFromScalar, SpecifyShape)
# One element of these can be had without the others, so they need no array of their own.
POINTWISE = (Elemwise, DimShuffle, Alloc, *ALIASES, *GATHERS)


def empty(reduction: str, dtype: str) -> str:
    """Where a reduction starts. Integers stay integers, since a float holds only 53 bits."""
    if reduction in ("AND", "OR"):
        return EMPTY[reduction]
    if dtype.startswith("float"):
        return f"float({EMPTY[reduction]})"
    return f"np.int64({EMPTY[reduction].replace('math.inf', str(2**63 - 1))})"


def class_name(op: object) -> str:
    """The name of an operation of PyTensor's or PyMC's. A namesake is left to its own code."""
    name, package = type(op).__name__, type(op).__module__.partition(".")[0]
    return {"pytensor": name, "pymc": f"pm.{name}"}.get(package, "")


def indexed_axes(node: Apply) -> range | None:
    """The adjacent axes that integers index, or None if the indexing is of any other sort."""
    entries = node.op.idx_list
    axes = [axis for axis, entry in enumerate(entries) if entry != slice(None)]
    indices = node.inputs[2 if isinstance(node.op, SCATTERS) else 1 :]
    if not axes or any(isinstance(entries[axis], slice) for axis in axes):
        return None
    adjacent = axes[-1] - axes[0] + 1 == len(axes)
    integers = all("int" in getattr(index.type, "dtype", "") for index in indices)
    return range(axes[0], axes[-1] + 1) if adjacent and integers else None


def is_sliced(node: Apply) -> bool:
    """Whether the node indexes by slices alone, and those have no step."""
    return all(isinstance(entry, slice) and entry.step is None for entry in node.op.idx_list)


def is_plain(node: Apply) -> bool:
    op = node.op
    if isinstance(op, Elemwise):
        return class_name(op.scalar_op) in SCALAR
    if isinstance(op, CAReduce):
        return class_name(op.scalar_op) in EMPTY
    if isinstance(op, RandomVariable):
        return class_name(op) in DRAWS
    if isinstance(op, GATHERS + SCATTERS):
        return (is_sliced(node) or indexed_axes(node) is not None) and not getattr(
            op, "ignore_duplicates", False
        )
    return isinstance(op, (MakeVector, Join, *POINTWISE))
