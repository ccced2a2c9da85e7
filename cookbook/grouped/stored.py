"""What a fit records beside its draws, so that every comparison can be made without its rows.

This is format 2, which docs/reports.md describes. Format 1 held only the rows, and what format 2
records is worked out from them.
"""

import json
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from cookbook.errors import InputError
from cookbook.grouped.checking import run_checks
from cookbook.grouped.family import Check, Family

FORMAT = 2
NEEDED = ("posterior", "sample_stats", "group_data", "group_totals", "row_checks", "terms")


def record(
    result: xr.DataTree, family: Family, totals: Family, checks: list[Check], alone: list[str]
) -> None:
    """Add the groups' data as the comparisons read them and as given, and the checks of rows.

    `alone` names groups of a single case, if their sizes do not show it.
    """
    single = totals.labels.isin(alone) | ((totals.size == 1) & totals.whole_sizes)
    result["group_data"] = as_dataset(family)
    result["group_totals"] = as_dataset(totals).assign(alone=("group", single.astype("int8")))
    result["row_checks"] = as_node(run_checks(checks, len(family)), "feature")
    result.attrs["format"] = FORMAT


def record_rows(result: xr.DataTree, data: pd.DataFrame) -> None:
    """Add the tidy data. netCDF cannot take every name, so the columns are numbered."""
    columns: dict[str, Any] = {}
    for k, (name, column) in enumerate(data.items()):
        about = {"name": name}
        if isinstance(column.dtype, pd.CategoricalDtype):
            about["labels"], column = json.dumps(list(column.cat.categories)), column.cat.codes
        columns[f"column_{k}"] = ("case", column.to_numpy(), about)
    result["rows"] = xr.Dataset(columns)


def withheld(result: xr.DataTree) -> np.ndarray:
    """Which groups had one case, whose data are no longer in the result."""
    totals = result["group_totals"].to_dataset()
    return (totals["alone"].values > 0) & (totals["size"].values == 0)


def as_dataset(family: Family) -> xr.Dataset:
    values = {field.name: getattr(family, field.name) for field in fields(family)[1:]}
    variables = {name: (("group",) * np.ndim(value), value) for name, value in values.items()}
    return xr.Dataset(variables, {"group": family.labels.to_numpy(object)})


def as_family(kind: type[Family], node: Any) -> Family:
    values = {field.name: node[field.name].values[()] for field in fields(kind)[1:]}
    return kind(pd.Index(node["group"].values, dtype=str), **values)


def as_node(table: pd.DataFrame, dim: str) -> xr.Dataset:
    """A table as a group of the file. netCDF has no use for one with no rows."""
    plain = {
        c: (dim, x.to_numpy(float if x.dtype.kind in "biuf" else object)) for c, x in table.items()
    }
    return xr.Dataset(plain, {dim: table.index.to_numpy(object)}) if len(table) else xr.Dataset()


def as_table(result: xr.DataTree, name: str, columns: list[str]) -> pd.DataFrame:
    node = result.children.get(name)
    if node is None or not node.data_vars:
        return pd.DataFrame(columns=columns, dtype=float)
    return node.to_dataset().to_dataframe()[columns].rename_axis(None)


def current(result: xr.DataTree, kind: type[Family]) -> xr.DataTree:
    """The result in today's format, with all that it held. The one given is not changed."""
    version = result.attrs.get("format", 1)
    if version == FORMAT:
        return result
    if version != 1:
        raise InputError(f"this fit has format {version}; open it with a newer gibbs-cookbook")
    labels = pd.Index(result["posterior"]["group"].values, dtype=str)
    (observed,) = (x.values for x in result["observed_data"].data_vars.values())
    given = {name: x.values for name, x in result["constant_data"].data_vars.items()}
    if "school" in given:
        columns = {"group": pd.Categorical.from_codes(given["school"], labels), "value": observed}
    else:
        role, name = ("trials", "n") if "n" in given else ("exposure", "t")
        columns = {"group": pd.Categorical(labels, labels), role: given[name], "events": observed}
    data, result = pd.DataFrame(columns), result.copy()
    family = kind.from_frame(data)
    record(result, family, family, family.row_checks(data), [])
    return result
