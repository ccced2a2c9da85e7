"""The recipes that exist, so that a fit can find the one that made it."""

from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from cookbook.errors import InputError

if TYPE_CHECKING:
    from cookbook.grouped.recipe import Recipe

RECIPES: dict[str, "Recipe"] = {}  # Every `Recipe` enters itself.


def find(name: str) -> "Recipe":
    """The recipe of this name: one that is defined, or one that an installed package declares."""
    if name not in RECIPES:
        for declared in entry_points(group="cookbook.recipes", name=name):
            declared.load()
    if name not in RECIPES:
        raise InputError(f"the recipe {name!r} made this fit; import the module that defines it")
    return RECIPES[name]
