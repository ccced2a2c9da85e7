"""Small files, written out in the tests that read them."""

import io

import pytest

from cookbook.errors import InputError
from cookbook.tables import EVENTS, EXPOSURE, GROUP, TRIALS, VALUE, Role, Roles, read

NORMAL = Roles((GROUP, VALUE))
BINOMIAL = Roles((GROUP, TRIALS, EVENTS))
POISSON = Roles((GROUP, EXPOSURE, EVENTS))
XY = Roles((Role("x", "x predictor"), Role("y", "y response outcome")))

WARDS = "ward,operations,deaths\nA,47,0\nB,1480,18\nC,119,8\n"
CLEAN = [["A", 47, 0], ["B", 1480, 18], ["C", 119, 8]]


def load(source, roles=BINOMIAL, **options):
    if isinstance(source, str):
        source = source.encode()
    return read(io.BytesIO(source) if isinstance(source, bytes) else source, roles, **options)


def rows(source, roles=BINOMIAL, **options):
    return load(source, roles, **options).to_numpy().tolist()


def notes(source, roles=BINOMIAL, **options):
    return " ".join(load(source, roles, **options).attrs["notes"])


def refusal(source, roles=BINOMIAL, **options):
    with pytest.raises(InputError) as caught:
        load(source, roles, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)
