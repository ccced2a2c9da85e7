"""The parts that columns can play, and the words by which a header announces each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Role:
    """One column of the tidy frame.

    A header that ends in one of `words` names the role. `hints` count only if no header does.
    A role that is `inferred` may also take the only column left that could play it.
    """

    name: str
    words: str
    hints: str = ""
    inferred: bool = True
    count: bool = False


@dataclass(frozen=True)
class Roles:
    """The columns of a tidy frame, in order."""

    members: tuple[Role, ...]

    @property
    def options(self) -> tuple[str, ...]:
        """The names of the column options."""
        return tuple(role.name for role in self.members)


GROUP = Role(
    "group",
    "group school class classroom college hospital ward clinic centre center surgeon doctor "
    "provider trust practice pump machine device component batch lab laboratory site plant "
    "factory supplier operator team player treatment variety",
    "name label id code unit index region county district state country city area study",
)
VALUE = Role(
    "value",
    "value values score scores measurement measurements result results response mark marks yield",
    "y grade outcome measure",
)
# Were a size inferred, an age or a year could pass for one.
TRIALS = Role(
    "trials",
    "trials operations ops procedures surgeries patients admissions cases attempts births tests "
    "tested inspected population denominator",
    "n total size volume caseload",
    inferred=False,
    count=True,
)
EXPOSURE = Role(
    "exposure",
    "exposure time runtime uptime hours days weeks months years duration expected population "
    "miles km cycles",
    "t e",
    inferred=False,
)
EVENTS = Role(
    "events",
    "events event deaths death died dead failures failure failed successes success passed cases "
    "infections infected complications readmissions readmitted defects defective faults errors "
    "breakdowns accidents incidents claims hits positives observed outcome numerator",
    "y r k o count",
    count=True,
)

# With no trials column, events and their opposite add up to one.
OPPOSITES = [
    ({"deaths", "died", "dead"}, {"survivors", "survived", "alive"}),
    ({"failures", "failed"}, {"successes", "passed", "passes"}),
    ({"positives", "positive"}, {"negatives", "negative"}),
    ({"yes"}, {"no"}),
]
