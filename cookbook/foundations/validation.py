"""Validation of counts and probabilities."""

from cookbook.errors import InputError

# Accuracy is tested up to here. With more trials, a double cannot tell 1 - 1/n from its neighbours.
MAX_TRIALS = 10**10


def check_counts(events: float, trials: float) -> None:
    """Refuse counts that cannot be `events` out of `trials`."""
    for name, count in [("trials", trials), ("events", events)]:
        if not 0 <= count <= MAX_TRIALS or count != int(count):
            raise InputError(f"{name} must be a whole number from 0 to {MAX_TRIALS:,}, not {count}")
    if events > trials:
        raise InputError(f"{events:,} events cannot come from {trials:,} trials")


def check_probability(name: str, value: float, *, strict: bool = False) -> None:
    """Refuse a value outside [0, 1] or, if `strict`, outside (0, 1)."""
    if not (0 < value < 1 if strict else 0 <= value <= 1):
        between = "strictly between" if strict else "between"
        raise InputError(f"{name} must lie {between} 0 and 1, not {value:g}")
