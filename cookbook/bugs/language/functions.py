"""The functions whose Python is a template, for NumPy and for PyTensor."""

from dataclasses import dataclass

from cookbook.bugs.language.code import ANYTHING, ATOM, COMPARISON, SIGN


@dataclass(frozen=True)
class Function:
    """In a template ``{m}`` is ``np`` or ``pt``, and ``{0:a}`` is an argument in any brackets.

    `ranks` are those of the arguments, and the result has the first `result` axes of the first.
    With no ranks it applies to each element.
    """

    template: str
    ranks: tuple[int, ...] = ()
    result: int = 0
    tensor: str = ""  # PyTensor's template, where it differs
    binding: int = ATOM
    kind: type = float
    between: tuple[float, float] = ANYTHING

    @property
    def arity(self) -> int:
        return sum(f"{{{k}" in self.template for k in range(3))


F = Function
NAMESAKES = "abs arccos arccosh arcsin arcsinh arctan arctanh cos cosh exp floor log sin sinh sqrt"
FUNCTIONS = {name: F(f"{{m}}.{name}({{0}})") for name in f"{NAMESAKES} tan tanh trunc".split()} | {
    "cloglog": F("{m}.log(-{m}.log1p(-{0:a}))"),
    "dround": F("bugs.rounded({0}, {1})"),
    "gammap": F("special.gammainc({0}, {1})", tensor="pt.gammainc({0}, {1})"),
    "icloglog": F("-{m}.expm1(-{m}.exp({0}))", binding=SIGN),
    "ilogit": F("special.expit({0})", tensor="pm.math.invlogit({0})"),
    "logfact": F("special.gammaln({0:a} + 1)", tensor="pt.gammaln({0:a} + 1)"),
    "loggam": F("special.gammaln({0})", tensor="pt.gammaln({0})"),
    "logit": F("special.logit({0})", tensor="pm.math.logit({0})"),
    "phi": F("special.ndtr({0})", tensor="pm.math.invprobit({0})"),
    "probit": F("special.ndtri({0})", tensor="pm.math.probit({0})"),
    "round": F("bugs.rounded({0})"),
    # Of vectors and matrices.
    "dinterval": F("({0:a}[..., None] > {1:a}).sum(axis=-1)", (0, 1), kind=int),
    "eigen.vals": F("np.linalg.eigvalsh({0})", (2,), 1, "pt.linalg.eigh({0})[0]"),
    "interp.lin": F("bugs.interpolated({0}, {1}, {2})", (0, 1, 1)),
    "inverse": F("{m}.linalg.inv({0})", (2,), 2),
    "logdet": F("{m}.linalg.slogdet({0})[1]", (2,)),
    "order": F("bugs.order({0})", (1,), 1, kind=int),
    "rank": F("bugs.ranks({0})", (1,), 1, kind=int),
    "sort": F("{m}.sort({0})", (1,), 1),
    # The rest are the translator's own, and a space keeps their names from a program.
    "larger of": F("{m}.maximum({0}, {1})"),
    "smaller of": F("{m}.minimum({0}, {1})"),
    "is near": F("abs({0} - {1:a}) < 1e-9", binding=COMPARISON, kind=bool),
    "element of": F("bugs.element({0}, {1})", (1, 0)),
}
LOGARITHMS = ("log", "logit", "probit", "cloglog")

# Each of these makes one number of many. Padding takes the value that is given here.
REDUCTIONS = {"sum": "0", "prod": "1", "max": "-np.inf", "min": "np.inf", "mean": "0", "sd": "0"}
OPERATORS = ("+", "-", "*", "/", "^", "<", ">", "<=", ">=", "==", "!=", "&&", "||")
# The functions that have code of their own, and the number of their arguments.
ARITIES = {
    **dict.fromkeys([*OPERATORS, ":", "%*%", "inprod", "rep"], 2),
    **dict.fromkeys([*REDUCTIONS, "neg", "t", "length", "dim"], 1),
    "ifelse": 3,
}
ALIASES = {
    **{"pow": "^", "equals": "==", "acos": "arccos", "acosh": "arccosh", "asin": "arcsin"},
    **{"asinh": "arcsinh", "atan": "arctan", "atanh": "arctanh", "dsum": "sum"},
}
# The start of the name of each function that a distribution has, as in pnorm or cdf.norm.
OF_DISTRIBUTIONS = {
    **{"logdensity.": "logp", "d": "density", "p": "cdf", "q": "quantile"},
    **{"pdf.": "density", "cdf.": "cdf", "dev.": "deviance"},
}
# What BUGS has and this package does not, by the start of its name.
REFUSED = {
    "it has no posterior distribution to sample": ["cut"],
    "it is for differential equations": ["ode", "ode.", "D", "piecewise"],
    "it is a functional": ["integral", "solution", "F"],
    "it belongs to an add-on module": [
        *["car.", "spatial.", "mv.car", "dpois.conv", "min.bound", "max.bound", "co.", "jump."],
        *["dscaled.", "dordered.", "dmstate", "mexp", "dwiener", "dstable", "dlike.emp"],
        *["dpolygene", "dvonmises", "dbs", "dburrX", "dgpz", "dgumbel", "dinv.gauss", "dlog.logis"],
    ],
    "write a second node with the same distribution": [
        *["replicate.", "post.p.value", "prior.p.value", "p.valueM"],
    ],
    "use logdensity.norm, pnorm or their like": ["cumulative", "density", "deviance"],
    "its density is too costly to work out": ["dsample"],
}
