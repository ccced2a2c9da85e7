"""Generated code against PyTensor's own evaluation of the same graphs."""

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest

from cookbook.gibbs.compiler import Kernel, Update
from cookbook.gibbs.graphs.evaluation import interpret
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.stability import stabilised

a, v, m = pt.scalar("a"), pt.vector("v"), pt.matrix("m")
k, z = pt.lscalar("k"), pt.lvector("z")
data = pytensor.shared(np.array([0.3, 1.7, 2.5, 0.9]))


def state():
    rng = np.random.default_rng(0)
    return {
        a: np.array(0.7),
        v: rng.uniform(0.1, 2, 4),
        m: rng.uniform(0.1, 2, (3, 4)),
        k: np.array(2),
        z: np.array([2, 0, -1, 2, 1]),
    }


def evaluated(expressions, values):
    expected = interpret(list(values), expressions)(*values.values())
    traces = [np.empty((1, *x.shape), x.dtype) for x in expected]
    Kernel(values, [], expressions).bind(values, np.random.default_rng(0), traces)(0, 1, 1)
    return [trace[0] for trace in traces], expected


UNARY = "abs sign neg reciprocal sqr sqrt exp expm1 log log1p gammaln sigmoid softplus erf erfc"
BINARY = "add sub mul true_div int_div mod pow lt gt le ge eq neq maximum minimum"
GRAPHS = {
    "arithmetic": [
        *(getattr(pt, name)(a) for name in f"{UNARY} tanh floor ceil round isnan isinf".split()),
        *(getattr(pt, name)(a, -k if name == "mod" else k) for name in BINARY.split()),
        *[k / 3, k // -3, k**2, (-a) ** k, pt.clip(a, 0.8, 0.9), (a * 9).astype("int64")],
        *[~(a > 1), (a > 0) & (k > 5), (a > 0) | (k > 5), (a > 0) ^ (k > 5), (a > 0) * (k > 0)],
        *[3.0 * ((a > 0) + (k > 0)), pt.switch(~((a > 0) * (k > 0)), a, k), ~(v > 1).max()],
        *[(a > 0) + (k > 0), pt.switch(a > 1, k, a), pt.switch(k, 1, 2), pt.log(a - 1)],
    ],
    "broadcasting and reductions": [
        *[m * v + a, m.T * v[:, None], v[:, None] - v, pt.alloc(v, 2, v.shape[0]) * a],
        *[m.sum(), m.sum(0), m.prod(1), m.max(0), m.min(), (m > 1).any(1), (m > 0).all()],
        *[(z > 0).sum(), z.max(), m - m.mean(1, keepdims=True), (v * data).sum() + data.sum()],
        *[pt.special.softmax(m, axis=1), pt.logsumexp(m, axis=0), pt.stack([a, a * 2])],
    ],
    "indexing": [
        *[v[z], m[z], m[:, z], m[z, z], m[z[:, None], z], m[k], m[:, k], m[k, -1], pt.exp(v)[z]],
        *[v[z].inc(a), pt.zeros(4)[z].inc(z * a), m[z].inc(v), m[:, z].inc(1), v[k].set(a)],
    ],
    "rewritten": [
        *[
            m @ v + a,
            m[:, 0] @ m,
            v @ v,
            v[1:] - v[:-1],
            m[::-1, 1::2],
            m.reshape((2, -1)),
            m.ravel(),
        ],
        *[v[data > 1], v[1:].inc(a), m[:2, z[:2]].set(a), pt.concatenate([m, m[:, :1] * a], 1)],
        *[pt.ones_like(m * a).sum(0), pt.log(pt.exp(v)[z] * a), pt.log1p(-pt.sigmoid(v)[:, None])],
        *[1 - pt.sigmoid(a), pt.log(1 + pt.exp(a)), pt.log(a**-0.5), 1 / (1 / a), k**-2.0],
    ],
    "slices": [
        *[v[-k:], v[k:99], v[3:k].sum(), v[-99:-k], m[1:, :k], m[:k, 1:].inc(a), m[:, 3:] * a],
        *[*pt.split(m, [k, 4 - k], n_splits=2, axis=-1), pt.concatenate([m[k:], m, v[None]]), v**3],
    ],
    "left to PyTensor": [
        *[m @ m.T, v[:k][1:].sum() * a, v[:k].shape[0], pt.exp(v[v > 1]).sum(), pt.cos(a)],
    ],
}


@pytest.mark.parametrize("kind", GRAPHS)
@pytest.mark.filterwarnings("ignore:invalid value")
def test_code_agrees_with_pytensor(kind):
    for expression, got, expected in zip(
        GRAPHS[kind], *evaluated(GRAPHS[kind], state()), strict=True
    ):
        message = pytensor.dprint(expression, file="str")
        np.testing.assert_allclose(got, expected, rtol=1e-12, err_msg=message)


def test_updates_follow_one_another_and_repeat():
    values, b = state(), pt.scalar()
    values[b] = np.array(5.0)
    before = values[v].copy()
    updates = [Update({a: b, b: a}), Update({v: v * a}, times=k), Update({a: a + v.sum()})]
    Kernel(values, updates).bind(values, np.random.default_rng(0))(0, 0, 1)
    np.testing.assert_allclose(values[v], 25 * before)
    assert (values[a], values[b]) == pytest.approx((5 + 25 * before.sum(), 0.7))


def test_draws_are_the_generators_own_and_made_once():
    draw = noise(pt.random.normal, 0.0, 1.0, size=[3])
    traces = [np.empty((2, 3)), np.empty(2)]
    kernel = Kernel([a], [], [draw * a, draw.sum()])
    run = kernel.bind(state(), np.random.default_rng(5), traces)
    run(0, 1, 1)
    run(1, 1, 1)
    expected = np.random.default_rng(5).normal(size=(2, 3))
    np.testing.assert_allclose(traces[0], 0.7 * expected)
    np.testing.assert_allclose(traces[1], expected.sum(1))


def test_an_index_out_of_range_raises():
    values = state() | {k: np.array(4)}
    run = Kernel(values, [Update({a: v[k]})]).bind(values, np.random.default_rng(0))
    with pytest.raises(IndexError):
        run(0, 0, 1)


def test_other_data_and_constants_give_the_same_code():
    def text(values, constant):
        return Kernel([a], [Update({a: pt.log(constant + a * values).sum()})]).text

    assert text(np.arange(5.0), 3.7) == text(np.sqrt(np.arange(80.0)), 11.1)


def test_densities_stay_finite_at_the_edge():
    p, rate = pt.sigmoid(a), pt.exp(-a)
    graphs = [pt.log(1 - p), pt.log1p(-p), pt.log(3 * rate), pt.log(1 + pt.exp(a)), pt.log(p)]
    traces = np.empty((len(graphs), 1))
    Kernel([a], [], [*map(stabilised, graphs)]).bind(
        {a: np.array(2000.0)}, np.random.default_rng(), traces
    )(0, 1, 1)
    np.testing.assert_allclose(traces[:, 0], [-2000, -2000, np.log(3) - 2000, 2000, 0])
