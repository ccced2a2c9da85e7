"""The parts that columns can play, and the words by which a header announces each."""

import re
import tomllib
from dataclasses import dataclass
from functools import lru_cache
from importlib.resources import files

NAMED, HINTED = 2, 1
VOCABULARY = tomllib.loads(files(__package__).joinpath("vocabulary.toml").read_text("utf-8"))
HEADERS = {kind: set(known.split()) for kind, known in VOCABULARY["headers"].items()}
COUNTING = HEADERS["identifiers"] | {"count", "total", "number", "num", "no", "nr", "n"}
QUALIFIER = re.compile(r" (?:in|at|after|within|by|for|on|to|with|since|ending|scaled)\b.*")
SCALED = re.compile(r"100k|(?<!\d)1(?:00)?[, ]?000|000s|‰|/ ?(?:10|year|yr|day|pop)")


@lru_cache(4096)
def words(header: str) -> tuple[str, ...]:
    """The header's words in lower case, however they were joined. "Non-events" is one."""
    spaced = SCALED.sub(" scaled ", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())
    return tuple(re.findall(r"[^\W\d_]+|%", re.sub(r"\b(no[nt]|age(?=.adj))[ _.-]", r"\1", spaced)))


def noun(header: str) -> str:
    """What a header is about: "deaths", for "No. of hospital deaths within 30 days (2020)"."""
    said = " ".join(words(re.sub(r"[(\[].*?[)\]]", " ", header)))
    main, *rest = QUALIFIER.sub("", said).split(" of ", 1)
    *before, last = (rest[0] if rest and main in COUNTING else main).split() or [""]
    if before and last in COUNTING:
        last = before[-1] + "s" * (last == "count" and not before[-1].endswith(("s", "ed")))
    return "expected" if re.search("expected|predicted", said) else last


def about(header: str, *kinds: str) -> bool:
    """Whether the header's noun is of one of these kinds in the vocabulary, such as "periods"."""
    return any(noun(header) in HEADERS[kind] for kind in kinds)


def mentions(header: str, *kinds: str) -> bool:
    """Whether any word of the header is of one of these kinds."""
    return any(word in HEADERS[kind] for word in words(header) for kind in kinds)


def describes(header: str) -> bool:
    """Whether the column only identifies its row, or holds remarks on it."""
    return about(header, "remarks") or mentions(header, "identifiers")


@dataclass(frozen=True)
class Role:
    """One column of the tidy frame. Every role but `GROUP` holds numbers.

    A header about one of `words` names the role, and `hints` count only if no header does.
    A header with a word from `never` is ruled out. If the role is `inferred`, it may also take
    the only column left. A `count` is a whole number, and not negative.
    """

    name: str
    words: str
    hints: str = ""
    never: str = ""
    inferred: bool = True
    count: bool = False

    def evidence(self, header: str) -> int:
        """How clearly the header names this role: `NAMED`, `HINTED` or 0."""
        # "hours run" is as much a time as "test hours", but "operations cancelled" is no trials.
        leads = not set(self.words.split()).isdisjoint(words(header)[:1])
        named = noun(header) in self.words.split() or (leads and self is EXPOSURE)
        hinted = noun(header) in self.hints.split() or (leads and self.inferred)
        return 0 if self.rules_out(header) else NAMED if named else HINTED * hinted

    def rules_out(self, header: str) -> bool:
        """Whether the header says that it is something else, as "death rate" is no count."""
        derived = self.count and mentions(header, "rates", "other_numbers")
        named_otherwise = not set(self.never.split()).isdisjoint(words(header))
        return derived or named_otherwise or (self is not GROUP and describes(header))


@dataclass(frozen=True)
class Roles:
    """The columns of a tidy frame, in order. With `EVENTS`, each group's rows are added up.

    With `summaries`, a value may be a mean beside its `N` and `SD`, or an estimate beside its `SE`.
    With `covariates`, the user may name further columns to adjust for.
    """

    members: tuple[Role, ...]
    summaries: bool = False
    covariates: bool = False

    @property
    def options(self) -> tuple[str, ...]:
        return tuple(role.name for role in self.members)

    @property
    def optional(self) -> tuple[Role, ...]:
        return (N, SD, SE) if self.summaries else ()


GROUP, VALUE, TRIALS, EXPOSURE, EVENTS, WEIGHTS = (
    Role(name, **VOCABULARY[name])
    for name in ("group", "value", "trials", "exposure", "events", "weights")
)
ESTIMATE = Role("value", **VOCABULARY["estimate"])  # the value of a summary
N, SD, SE, COVARIATE = Role("n", "", count=True), Role("sd", ""), Role("se", ""), Role("adjust", "")
