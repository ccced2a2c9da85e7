"""Slips in adding up a parameter: each kind of slip, made in the share of each factor in turn."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np
from scipy.special import logit

from cookbook.gibbs.checking.forms import Form, Terms, raised
from cookbook.gibbs.checking.implied import Implied, Source

LEFT_OUT = "the {source} was left out of {term}"
WRONG_SIGN = "the {source} of {term} has the wrong sign"
# What each slip multiplies a share by.
FACTORS = {
    LEFT_OUT: 0,
    "the {source} of {term} is doubled, as if it lacks a factor 1/2": 2,
    "the {source} of {term} is halved": 1 / 2,
    WRONG_SIGN: -1,
}
MISCOUNTS = {
    -0.5: "1/2 too small, as with (n - 1) / 2 for n / 2",
    0.5: "1/2 too large, as with (n + 1) / 2 for n / 2",
    -1: "1 too small, as with n - 1 for n",
    1: "1 too large, as with n + 1 for n",
}
COUNTS = ("shape", "df", "a", "b")


def the(key: str) -> str:
    return key if len(key) == 1 else f"the {key}"


def slips(form: Form, implied: Implied, k: int) -> Iterator[tuple[str, Terms]]:
    """Each slip in term `k`, with what it would add to all the terms."""
    term, sources = the(form.terms[k]), _sources(implied)

    def only(change: np.ndarray | float) -> Terms:
        return [np.asarray(change if j == k else 0.0) for j in range(len(form.terms))]

    for source, (shares, entries) in sources.items():
        factors = dict(FACTORS)
        if form.terms[k] in COUNTS:  # nobody subtracts a count
            del factors[WRONG_SIGN]
        if entries > 2:
            text = f"the {{source}} of {{term}} is that of one observation, and there are {entries}"
            factors[text] = 1 / entries
        for text, factor in factors.items():
            changes = [np.nan_to_num((factor - 1) * share) for share in shares]
            for change in (only(changes[k]), changes):  # in that term alone, or in every term
                yield text.format(source=source, term=term), change
        if form.terms == ("a", "b") and source != "prior term":
            excess = shares[1] - shares[0]
            yield "the successes and the failures are swapped", [excess, -excess]

    if not sources or implied.prior is None:
        return
    prior = implied.prior[k]
    if implied.flat is not None and np.allclose(implied.flat[k], 1):
        yield LEFT_OUT.format(source="prior term", term=term), only(1 - prior)
    if form.terms[k] in COUNTS:
        yield from ((f"{term} is {text}", only(by)) for by, text in MISCOUNTS.items())
    for name, power in form.powers.items() if form.terms[k] in form.powers else ():
        with suppress(np.linalg.LinAlgError):
            text = f"the prior's {name} was used where its {form.terms[k]} belongs"
            yield text, only(raised(prior, power, prior.ndim == 2) - prior)


def _sources(implied: Implied) -> dict[str, Source]:
    children = implied.children
    if implied.prior is None or not children:
        return {}
    shares = [np.sum(each, 0) for each in zip(*(x.terms for x in children.values()), strict=True)]
    data = Source(shares, sum(x.entries for x in children.values()))
    sources = {"prior term": Source(implied.prior, 1), "data term": data}
    if len(children) > 1:
        sources |= {f"term from {name}": source for name, source in children.items()}
    return sources


def explaining(form: Form, implied: Implied, given: dict[str, np.ndarray], key: str) -> set[str]:
    """The slips that would make this parameter what was given."""

    def stated(terms: Terms) -> np.ndarray:
        return seen(key, form.stated(terms, [*given])[key])

    actual, right = seen(key, given[key]), stated(implied.terms)
    error, size = abs(actual - right).max(), max(abs(actual).max(), abs(right).max())
    allowed = min(1e-3 * error, 1e-6 * size) + 1e-11 * size
    found = set()
    for text, changes in slips(form, implied, [*given].index(key)):
        with suppress(np.linalg.LinAlgError):
            slipped = stated([x + change for x, change in zip(implied.terms, changes, strict=True)])
            if abs(slipped - actual).max() <= allowed:
                found.add(text)
    return found


def seen(key: str, x: np.ndarray) -> np.ndarray:
    """A parameter on the scale on which two of its values are compared."""
    return np.clip(logit(x), -20, 20) if key == "p" else x
