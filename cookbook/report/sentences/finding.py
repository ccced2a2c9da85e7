"""`Finding`, the form that every conclusion takes."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A conclusion, the figures behind it, and whether it calls for care."""

    headline: str
    detail: str
    caution: bool = False

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}"
