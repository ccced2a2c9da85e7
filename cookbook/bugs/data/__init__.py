"""Data and starting values, from files or from Python, as arrays by name."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from cookbook.bugs import limits, texts
from cookbook.bugs.data.r_format import r_values
from cookbook.bugs.data.rectangular import columns_as_arrays, tables_in
from cookbook.errors import InputError


class Data(dict[str, np.ndarray]):
    """Arrays of floats, with NaN for a missing value, and the dialect of their files if known."""

    dialect: str | None = None


def read_data(*sources: Any) -> Data:
    """All the arrays in some files, texts, dicts and DataFrames.

    A file may be an R dump, a ``list(...)`` or a rectangular table. Two sources may give one array
    only if each has NA where the other has a different value.
    """
    data, dialects = Data(), set()
    for group in groups(sources):
        dialects.add(group.dialect)
        for name, new in group.items():
            data[name] = _merged(name, data[name], new) if name in data else new
    data.dialect = dialects.pop() if len(dialects) == 1 else None
    return data


def _merged(name: str, old: np.ndarray, new: np.ndarray) -> np.ndarray:
    gaps = old != old, new != new  # NaN, in arrays that need not hold numbers
    if old.shape != new.shape or not ((old == new) | gaps[0] | gaps[1]).all():
        raise InputError(f"the data give {name} twice, with different values")
    return np.where(gaps[0], new, old)


def groups(source: Any) -> Iterator[Data]:
    """The values of each dict, dump, ``list(...)`` and table in turn."""
    if isinstance(source, list | tuple):
        for each in source:
            yield from groups(each)
    elif is_file(source):
        text = texts.read(source, limits.DATA_BYTES)
        try:
            yield from _in_text(text)
        except InputError as error:
            raise InputError(f"{source}: {error}") from None
    elif isinstance(source, str):
        limits.at_most(limits.DATA_BYTES, len(source), "the data have too many characters")
        yield from _in_text(source)
    elif isinstance(source, Mapping) or hasattr(source, "columns"):
        names = source if isinstance(source, Mapping) else source.columns
        given = [(str(name), _numbers(name, source[name])) for name in names if _is_node(name)]
        yield _group(columns_as_arrays(given), getattr(source, "dialect", None))
    elif source is not None:
        raise InputError(f"data are a path, a dict or a DataFrame, not {type(source).__name__}")


def is_file(source: Any) -> bool:
    """Whether this is a path, and not the text of a program or of data."""
    if isinstance(source, str):
        return os.path.exists(source) or not re.search(r"[\n{=]|<-", source)
    return isinstance(source, os.PathLike)


def _is_node(name: Any) -> bool:
    return not str(name).startswith(".")  # as JAGS's .RNG.name does


def _in_text(text: str) -> Iterator[Data]:
    if not (text := texts.tidied(text)).strip():
        raise InputError("there are no values in it")
    tables, rest = tables_in(text)
    for values, dialect in [*r_values(rest), *((table, "WinBUGS") for table in tables)]:
        yield _group(values, dialect)


def _group(values: Mapping[str, np.ndarray], dialect: Any) -> Data:
    group = Data({name: x for name, x in values.items() if _is_node(name)})
    group.dialect = dialect if isinstance(dialect, str) else None
    return group


def _numbers(name: Any, value: Any) -> np.ndarray:
    """The value as floats. Anything else is kept, and is an error only if the program uses it."""
    import pandas as pd

    try:
        if np.ma.isMaskedArray(value):
            value = np.ma.filled(value.astype(float), np.nan)
        array = np.asarray(value)
        if array.dtype.kind == "O" and not any(isinstance(x, str) for x in array.flat):
            return np.where(pd.isna(array), np.nan, array).astype(float)
        return array.astype(float) if array.dtype.kind in "biuf" else array
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name!s:.40} in the data is not a number or a regular array") from None
