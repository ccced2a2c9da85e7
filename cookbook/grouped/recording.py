"""What a recipe adds to the draws: how they were made, and the data that the comparisons read."""

import json
from functools import partial
from typing import Any

import pandas as pd
import pymc as pm
from xarray import DataTree

from cookbook import gibbs
from cookbook.gibbs.explanation import prior
from cookbook.grouped import stored
from cookbook.grouped.family import Family
from cookbook.grouped.multilevel import Design, is_multilevel, variation
from cookbook.grouped.multilevel.equivalent import reduce


def record_method(result: DataTree, model: pm.Model, steps: list[Any], seed: Any) -> None:
    """Add the priors and the steps as text, the seed and the length of the warm-up."""
    dims, multilevel = model.named_vars_to_dims, is_multilevel(model)
    shown = [rv for rv in model.free_RVs if multilevel or "group" not in dims.get(rv.name, ())]
    result.attrs |= {
        "multilevel": int(multilevel),
        "priors_text": "\n".join(map(prior, shown)),
        "steps_text": str(gibbs.explain(steps)) or "NUTS on all variables together",
        "seed": seed if isinstance(seed, int) and seed < 2**63 else str(seed),
        "tune": int(result["posterior"].attrs["tuning_steps"]),
    }


def record_data(
    result: DataTree, kind: type[Family], data: pd.DataFrame, design: Design | None
) -> Family:
    """Add all that the comparisons need of the tidy data, and return the groups' part of it."""
    result.attrs |= {
        "family": kind.name,
        "names": json.dumps(data.attrs["names"]),
        "notes": json.dumps(data.attrs["notes"]),
        "adjust": json.dumps(data.attrs.get("adjust", [])),
    }
    family = totals = design.totals if design else kind.from_frame(data)
    if design:
        family, checks = reduce(result, design, data)
        result["terms"] = stored.as_node(design.terms.assign(own=design.between.own), "term")
        stored.record_rows(result, data)
    elif data.attrs.get("varied"):
        checks = [partial(variation.check, Design.of(data, kind, merge=False))]
    else:
        checks = totals.row_checks(data)
    stored.record(result, family, totals, checks, data.attrs.get("alone", []))
    return family
