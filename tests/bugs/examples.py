"""Small data for the programs in programs/, which are in the styles of well-known textbooks."""

from pathlib import Path

import numpy as np

PROGRAMS = {x.stem: x for x in sorted(Path(__file__).with_name("programs").glob("*.bug"))}


def with_gaps(values, every=4):
    values = np.array(values, float)
    values.flat[2::every] = np.nan
    return values


def data_of(name, n=8):
    """Data with about `n` rows."""
    rng = np.random.default_rng(0)
    normal, turns = rng.normal(size=n), np.arange(n)
    match name:
        case "survival":
            first = 1 + turns % 4
            y = rng.integers(2, size=(n, 7))
            return {"n": n, "K": 7, "first": first, "y": y, "effort": rng.normal(size=6)}
        case "m_array":
            m = np.triu(rng.integers(5, size=(n, n + 1)))
            return {"T": n, "m": m, "released": m.sum(axis=1)}
        case "states":
            y = with_gaps(rng.integers(1, 4, size=(n, 7)), 9)
            return {"n": n, "T": 7, "y": y, "prior": [[5, 2, 1], [1, 2, 5]]}
        case "abundance":
            y = with_gaps(rng.poisson(1, (n, 3)), 7)
            return {"n": n, "y": y, "X": np.column_stack([np.ones(n), normal])}
        case "growth":
            return {"n": n, "y": np.where(turns < n - 2, 20 + normal, np.nan)}
        case "level":
            return {"n": n, "y": with_gaps(np.sin(turns / 3) + normal / 2)}
        case "population":
            return {"n": n, "y": 20 + 2 * normal}
        case "network":
            na = 2 + turns % 3
            absent = np.arange(4) >= na[:, None]
            t = np.sort([1 + rng.permutation(5)[:4] for _ in turns])
            r = rng.binomial(20, 0.3, (n, 4)) * (turns > 0)[:, None]
            columns = {"t": t, "r": r, "size": 20}
            return {"n": n, "nt": 5, "na": na} | {
                k: np.where(absent, np.nan, x) for k, x in columns.items()
            }
        case "learning":
            reward, choice = rng.integers(2, size=(2, 2, n))
            return {"n": n, "reward": reward, "choice": choice, "y": normal}
        case "pedigree":
            order = rng.permutation(n)
            parent = np.empty(n)
            parent[order] = 1 + order[turns // 2]
            return {
                "y": normal,
                "parent": parent,
                "root": order[0] + 1,
                "others": np.sort(order[1:]) + 1,
            }
        case "mixture":
            return {"n": n, "y": 2 * normal, "class": np.where(turns < 3, turns + 1, np.nan)}
        case "curves":
            size = 2 + turns % 2
            v = np.where(np.arange(3) < size[:, None], rng.normal(size=(n, 3)), np.nan)
            matrices = {"R": [[2, 0.5], [0.5, 1]], "S": np.eye(3) + 0.3}
            return {
                "y": rng.normal(size=(n, 4)),
                "x": [1, 2, 4, 8],
                "size": size,
                "v": v,
            } | matrices
        case "censoring":
            late, limit = turns % 3 == 0, 1.5 + turns % 2
            time = np.where(late, np.nan, rng.uniform(0.1, 1.4, n))
            seen = {"kept": abs(normal), "rounded": normal.round(1), "count": 1 + turns % 4}
            return {
                "n": n,
                "late": late,
                "limit": limit,
                "time": time,
                "grade": turns % 3,
                "positive": 1,
            } | seen
        case "margins":
            return {
                "n": n,
                "total": 5 + turns % 6,
                "y": normal,
                "zeros": np.zeros(n),
                "ones": np.ones(n),
            }
        case "indexing":
            return {"n": n, "g": 1 + turns * 2 % 3}
