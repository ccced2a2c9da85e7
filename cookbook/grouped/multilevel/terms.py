"""The design matrix: a column for each numeric covariate, and for each category but one."""

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from cookbook.errors import InputError
from cookbook.grouped.arrays import chunks

MOST_TERMS = 200
MOST_CELLS = 100_000_000
REDUNDANT = 1e-9  # A term is dropped if the earlier ones leave less of its variance than this.


def design_matrix(
    covariates: pd.DataFrame, size: np.ndarray, cases: np.ndarray
) -> tuple[np.ndarray, pd.DataFrame]:
    """The matrix, centred on the whole file's mix, and a table that describes its columns.

    A number is divided by its sd, so that its units do not matter. A category is set against the
    commonest one. The table has each term's ``column``, ``level``, ``reference`` and ``scale``, and
    the number of ``cases`` in the smaller part if it divides them in two.
    """
    # Formulaic evaluates a formula as code, so it sees neither the user's names nor their labels.
    coded: dict[str, np.ndarray | pd.Categorical] = {}
    terms = []
    for name, column in covariates.items():
        if isinstance(column.dtype, pd.CategoricalDtype):
            codes, labels = column.cat.codes.to_numpy(), column.cat.categories.astype(str)
            share = np.bincount(codes, size, len(labels)) / size.sum()
            order = np.lexsort((labels, -share.round(9)))[: np.count_nonzero(share)]
            terms += [(f"{name} = {x}", name, x, labels[order[0]]) for x in labels[order[1:]]]
            if len(order) > 1:
                coded[f"x{len(coded)}"] = pd.Categorical(codes, order)
        elif column.min() < column.max():
            terms.append((name, name, "", ""))
            coded[f"x{len(coded)}"] = column.to_numpy(float)
    table = pd.DataFrame(terms, columns=["term", "column", "level", "reference"]).set_index("term")
    if len(terms) > MOST_TERMS or len(terms) * len(size) > MOST_CELLS:
        raise InputError(
            f"the covariates make {len(terms):,} coefficients for {len(size):,} different rows; "
            f"the limits are {MOST_TERMS}, and {MOST_CELLS:,} for the product of the two"
        )
    x = _expanded(coded) if coded else np.empty((len(size), 0))
    scale, fewest = np.ones(len(terms)), np.full(len(terms), cases.sum())
    for k, values in enumerate(x.T):
        low, high = values == values.min(), values == values.max()
        values -= values[0]  # first, to keep the digits of a covariate that is far from zero
        values /= (width := np.ptp(values))
        values -= np.average(values, weights=size)
        if (low | high).all():
            scale[k], fewest[k] = width, min(cases[low].sum(), cases[high].sum())
        else:
            values /= (sd := np.sqrt(np.average(values**2, weights=size)))
            scale[k] = width * sd
    table = table.assign(scale=scale, cases=fewest)
    kept = independent(gram(x, size))
    return np.ascontiguousarray(x if kept.all() else x[:, kept]), table[kept]


def _expanded(coded: dict[str, np.ndarray | pd.Categorical]) -> np.ndarray:
    from formulaic import Formula  # slow to import

    frame = pd.DataFrame(coded, copy=False)
    matrix = Formula(" + ".join(coded)).get_model_matrix(frame, output="numpy", na_action="ignore")
    return np.array(np.asarray(matrix)[:, 1:], float, order="F")  # without the intercept


def gram(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """x' diag(weights) x, with no copy of the whole of x."""
    blocks = chunks(*x.shape)
    return np.sum([x[b].T @ (weights[b, None] * x[b]) for b in blocks], axis=0)


def totals(x: np.ndarray, weights: np.ndarray, group: np.ndarray, groups: int) -> np.ndarray:
    """The weighted sum of the rows of x in each group."""
    return csc_array((weights, group, np.arange(len(group) + 1)), (groups, len(group))) @ x


def rotated(xx: np.ndarray, xy: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The fewest rows x and y with these x'x and x'y. An eigenvalue below `least` counts as 0."""
    values, vectors = np.linalg.eigh(xx)
    lengths, vectors = np.sqrt(values[values > least]), vectors[:, values > least]
    return (vectors * lengths).T, xy @ vectors / lengths


def independent(products: np.ndarray) -> np.ndarray:
    """Which columns are no combination of earlier ones, judged from their `gram` matrix."""
    left, kept = products.copy(), np.zeros(len(products), bool)
    for k in range(len(left)):
        kept[k] = left[k, k] > REDUNDANT * products[k, k]
        if kept[k]:
            left -= np.outer(left[k], left[k]) / left[k, k]
    return kept
