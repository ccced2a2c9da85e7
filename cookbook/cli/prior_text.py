"""Priors for a proportion, as they are typed after --prior."""

import math
import re
from collections.abc import Callable

from cookbook.errors import InputError
from cookbook.foundations import (
    REFERENCE,
    Beta,
    Mixture,
    Prior,
    Truncated,
    discrete,
    elicit,
    point_null,
)

# For each kind: the numbers that it takes, what it means, and the function that makes it.
KINDS: dict[str, tuple[str, str, Callable[..., Prior]]] = {
    "beta": ("A,B", "Beta(A, B); plain A,B will do", Beta),
    "uniform": ("LOW,HIGH", "flat between two limits", Truncated),
    "truncated": ("LOW,HIGH,A,B", "Beta(A, B) between two limits", Truncated),
    "values": ("V,V,...", "a finite set, equally likely", lambda *values: discrete(values)),
    "null": ("V", "half the mass on V, the rest flat", point_null),
    "mean": ("M,SIZE", "the Beta with mean M, worth SIZE trials", elicit.from_mean),
    "mode": ("M,SIZE", "the Beta with mode M, worth SIZE trials", elicit.from_mode),
    "quantiles": (
        "P,X,Q,Y",
        "the Beta with probability P below X and Q below Y",
        lambda p, x, q, y: elicit.from_quantiles({p: x, q: y}),
    ),
    "future": (
        "N,MEAN,LOW,HIGH,P",
        "the Beta that expects MEAN in N, and LOW to HIGH with probability P",
        lambda n, mean, low, high, p: elicit.from_future(n, mean, (low, high), p),
    ),
}
HELP = "\n".join(
    f"  {form:26}{meaning}"
    for form, meaning in [
        (", ".join(REFERENCE), "Beta(1, 1), Beta(1/2, 1/2), Beta(0, 0)"),
        *((f"{kind}:{numbers}", meaning) for kind, (numbers, meaning, _) in KINDS.items()),
        ("W@PRIOR+W@PRIOR", "a mixture with weights W, as in 0.8@20,20+0.2@flat"),
    ]
)


def parse_prior(text: str) -> Prior:
    """The prior that `text` names; `HELP` lists the forms."""
    text = text.strip().lower()
    if "@" not in text:
        return _single(text)
    terms = [term.partition("@") for term in re.split(r"(?<!\de)\+", text)]
    if not all(at for _, at, _ in terms):
        raise InputError(f"each part of the mixture {text!r} needs a weight, as in 0.2@flat")
    weights = [_number(weight, text) for weight, _, _ in terms]
    return Mixture([_single(part.strip()) for _, _, part in terms], weights)


def _single(text: str) -> Prior:
    if text in REFERENCE:
        return REFERENCE[text]
    # Beta(2, 3), as the output spells it, is beta:2,3.
    kind, colon, given = re.sub(r"^(\w+) *\((.*)\)$", r"\1:\2", text).rpartition(":")
    kind = kind if colon or "," not in given else "beta"
    if kind not in KINDS:
        forms = ", ".join([*REFERENCE, "A,B", *(f"{name}:..." for name in KINDS)])
        raise InputError(f"{text!r} is not a prior; give one of {forms} (see --help)")
    form, _, make = KINDS[kind]
    numbers = [_number(word, text) for word in given.split(",")]
    if not form.endswith("...") and len(numbers) != len(form.split(",")):
        raise InputError(f"the prior {text!r} must have the form {kind}:{form}")
    return make(*numbers)


def _number(word: str, text: str) -> float:
    above, slash, below = word.partition("/")
    try:
        number = float(above) / (float(below) if slash else 1)
    except (ValueError, ZeroDivisionError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{word!r} in the prior {text!r} is not a finite number")
    return int(number) if number.is_integer() else number
