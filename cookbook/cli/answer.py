"""A command's result, which is printed either as text or as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cookbook.cli.command import BAD_INPUT, DONE, NOT_CONVERGED
from cookbook.cli.output import print_json, say
from cookbook.errors import InputError


class Answer:
    """Sections that are gathered one by one, and printed together at the end."""

    def __init__(self) -> None:
        self.sections: list[str] = []
        self.fields: dict[str, Any] = {}
        self.complaints: dict[int, str] = {}  # Messages for standard error, by exit status.

    def add(self, *lines: str, **fields: Any) -> None:
        """Add a section as lines for the screen, and as fields for the JSON object."""
        self.sections += ["\n".join(lines)] if lines else []
        self.fields |= fields

    def add_verdict(self, problems: list[str], complaint: str) -> None:
        """Add the verdict. If there are problems, they go in the complaint's ``{}``."""
        self.add(converged=not problems, problems=problems)
        if problems:
            self.complaints[NOT_CONVERGED] = complaint.replace("{}", "; ".join(problems), 1)

    @contextmanager
    def saving(self) -> Iterator[None]:
        """Turn a failure to write files into a complaint, so that the answer is still printed."""
        try:
            yield
        except InputError as error:
            self.complaints[BAD_INPUT] = f"error: {error}"

    def deliver(self, as_json: bool) -> int:
        """Print the answer, then any complaint, and return the exit status."""
        if as_json:
            print_json(self.fields)
        else:
            print(*self.sections, sep="\n\n")
        for complaint in self.complaints.values():
            say(complaint)
        return min(self.complaints, default=DONE)
