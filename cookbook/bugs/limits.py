"""The largest inputs that are accepted. Anything larger is refused before the work is done."""

from cookbook.errors import InputError

PROGRAM_BYTES, DATA_BYTES = 200_000, 100_000_000
STATEMENTS = 2_000
NESTING = 20  # of brackets, and of loops
OPERATIONS = 150  # each on the result of the last, as in a sum of so many terms
DIMENSIONS = 10
NODES = 5_000_000  # in all arrays together
READS = 25_000_000  # elements that one expression reads, over all the turns of its loops
STEPS = 10_000  # in a recurrence of constants
RANDOM_STEPS = 1_000  # in a logical recurrence of unknowns, unless it is linear
SHAPES = 100  # that the nodes of one statement may have
AREAS = 3_000  # of a car.normal


def at_most(limit: int, count: float, what: str) -> None:
    if count > limit:
        raise InputError(f"{what}: the limit is {limit:,}")
