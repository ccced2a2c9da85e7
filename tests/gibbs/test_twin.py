"""The kernel against its plain twin, on random graphs and states and on whole sweeps.

For more graphs than the suite has time for: python -m tests.gibbs.test_twin 100
"""

import sys
import warnings
from itertools import product

import numpy as np
import pytensor
import pytensor.tensor as pt
import pytest
from pytensor.compile.mode import Mode
from pytensor.graph.traversal import ancestors

import cookbook as cb
from cookbook import surgical
from cookbook.gibbs.chain import Chain, Sweep
from cookbook.gibbs.compiler import Kernel, Update, expressions, kernel, matrices, sections
from cookbook.gibbs.compiler.updates import fitted
from cookbook.gibbs.graphs.evaluation import interpret, simulate
from cookbook.gibbs.graphs.families import noise
from cookbook.gibbs.graphs.joint import Joint
from cookbook.gibbs.graphs.operations import is_random
from cookbook.gibbs.graphs.rebuilding import substituted
from tests import bugs
from tests.gibbs.twin import assert_twins, compiled_sweep

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

a, b = pt.dscalars("a", "b")
v, w, m = pt.dvector("v"), pt.dvector("w"), pt.dmatrix("m")
k, z = pt.lscalar("k"), pt.lvector("z")
SHAPES = {a: (), b: (), v: (4,), w: (4,), m: (4, 4), k: (), z: (4,)}
# No two huge numbers cancel, since the order of a sum would then decide its value.
EDGES = [0, -1, 1, 0.5, 40, -40, 750, -750, 1e-200, 1e200, -1.7e200, np.inf, -np.inf, np.nan]

UNARY = "abs sign neg reciprocal sqr sqrt exp expm1 log log1p sigmoid softplus erf erfc psi sin cos"
UNARY += " tanh floor ceil round isnan isinf"
BINARY = "add sub mul true_div pow lt gt le ge eq neq maximum minimum"
REDUCTIONS = "sum prod max min any all"


def random_state(rng, far):
    def values(x, shape):
        if x.dtype == "int64":
            return rng.integers(-4, 4, shape)
        return np.where(rng.random(shape) < far, rng.choice(EDGES, shape), rng.normal(0, 2, shape))

    return {x: np.asarray(values(x, shape)) for x, shape in SHAPES.items()}


def random_graph(rng, depth):
    """An expression whose axes all have length 4, or 1 for broadcasting."""

    def pick(options):
        return options[rng.integers(len(options))]

    def number():
        return pt.cast(random_graph(rng, depth - 1), "float64")

    if depth == 0:
        data = [pt.constant(rng.normal(size=4)), pytensor.shared(rng.normal())]
        return pick([*SHAPES, *data, pt.constant(pick([0.0, 1, 2, 0.5, -1, 3]), dtype="float64")])
    x, kind = number(), rng.integers(6)
    if kind == 0:
        return getattr(pt, pick(UNARY.split()))(x)
    if kind == 1:
        return getattr(pt, pick(BINARY.split()))(x, random_graph(rng, depth - 1))
    if kind == 2:
        return pick([pt.switch, pt.clip, lambda c, y, u: c * y + u])(x, number(), number())
    x = x + pick([v, w, m, w[:, None] * v])
    if kind == 3:
        return getattr(pt, pick(REDUCTIONS.split()))(x, axis=pick([None, 0, -1]))
    if kind == 4:
        return pick([x[z], x[k], x[..., z], x[::-1], x.T, x @ w, pt.concatenate([x[1:], x[:1]])])
    added = number()
    added = added if added.ndim <= x.ndim else added.sum()
    return pick([x[z].inc(added), x[k].set(b), x[1:3].inc(a), x[::-1].set(added)])


def random_sweeps(seed):
    rng = np.random.default_rng(seed)

    def update():
        changed = rng.choice([a, b, v, w, m], rng.integers(1, 4), replace=False)
        changes = {}
        for old in changed:
            new = random_graph(rng, rng.integers(3))
            new = new if new.ndim <= old.ndim else new.sum()
            changes[old] = new if new.type == old.type else new + pt.zeros(old.shape)
        return Update(changes, times=pt.abs(k) if rng.random() < 0.3 else None)

    states = [random_state(rng, far) for far in (0, 0, 0, 0.1, 0.1, 0.3, 0.3, 0.8)]
    assert_twins(states, recorded=[random_graph(rng, 3) for _ in range(12)], rtol=1e-7)
    assert_twins(states, [update() for _ in range(3)], [random_graph(rng, 1)], rtol=1e-7)


@pytest.mark.parametrize("seed", range(1))
def test_random_graphs(seed):
    random_sweeps(seed)


def test_random_graphs_in_sections(monkeypatch):
    monkeypatch.setattr(sections, "LONG", 0)
    monkeypatch.setattr(sections, "SECTION", 3)
    random_sweeps(1)
    state = {v: np.ones(4), a: np.array(0.0), k: np.array(4)}
    with pytest.raises(IndexError):
        compiled_sweep(Kernel(state, [Update({a: v.sum() * v[k], v: v + 1})]), state, [])


def test_each_operation_at_the_edges():
    x, y = np.meshgrid(EDGES, EDGES)
    graphs = [getattr(pt, name)(v) for name in UNARY.split()]
    graphs += [getattr(pt, name)(v, w) for name in [*BINARY.split(), "int_div", "mod"]]
    graphs += [pt.gammaln(pt.maximum(v, -1e300))]  # PyTensor's back ends differ at -inf
    graphs += [v**power for power in (-2, -1, 1.5, 2, 3, k)] + [pt.clip(a, v, w)]
    assert_twins([{v: x.ravel(), w: y.ravel(), a: np.array(0.7), k: np.array(-1)}], [], graphs)


def test_spelled_out_operations_have_pytensors_values():
    x, y = (grid.ravel() for grid in np.meshgrid(EDGES, EDGES))
    graphs = [pt.softplus(v), pt.log1mexp(v), pt.clip(0.7, v, w), pt.second(v, w)]
    own = pytensor.function([v, w], graphs, mode=Mode("py", None))
    np.testing.assert_allclose(interpret([v, w], graphs)(x, y), own(x, y), rtol=1e-14)


@pytest.mark.parametrize("largest", [matrices.LARGEST, 3])
def test_linear_algebra_on_small_matrices_and_large(largest, monkeypatch):
    monkeypatch.setattr(matrices, "LARGEST", largest)
    linalg, stack = pt.linalg, pt.dtensor3("stack")
    square = m @ m.T + pt.eye(4)
    graphs = [linalg.cholesky(square)]
    if largest > 4:
        graphs += [linalg.cholesky(square + stack @ stack.mT, lower=False)]
        graphs += [linalg.inv(m), linalg.inv(stack), linalg.solve(m, stack[0]), m @ stack]
        for lower, (x, y, ndim) in product([True, False], [(m, stack, 2), (stack, v, 1)]):
            graphs += [linalg.solve_triangular(x, y, lower=lower, b_ndim=ndim)]
            graphs += [linalg.cho_solve((x, lower), y, b_ndim=ndim)]
        graphs += [z.cumsum(), stack.cumsum(1), m.cumsum(), v[:0].cumsum()]
        graphs += [pt.sort(z), pt.argsort(z, stable=True), pt.sort(stack, 1), pt.sort(pt.log(v))]
    rng = np.random.default_rng(0)
    states = [random_state(rng, 0) | {stack: rng.normal(size=(3, 4, 4))} for _ in range(4)]
    states[0][m][0, 0] = 1e-3  # so elimination must swap rows
    built = assert_twins(states, [], graphs, rtol=1e-7)
    assert (not built._parts[0].source.functions) == (largest > 4)


def test_a_matrix_that_is_not_positive_definite_has_nan_for_its_root():
    state = {m: np.array([[1.0, 2], [2, 1]])}
    _, (root,) = compiled_sweep(Kernel(state, [], [pt.linalg.cholesky(m)]), state, [state[m]])
    assert np.isnan(root[1, 1])


def test_integers_keep_every_digit():
    large = pytensor.shared(2**60 + 1)
    graphs = [z.sum(), z.prod(), z.max(), z.min(), z + large, k**3, k // 0, k % -7]
    graphs += [z.astype(dtype) for dtype in ("int8", "uint8", "int32")] + [a.astype("float32")]
    state = {z: np.array([2**53 + 1, 2, 300, -1]), k: np.array(2**20 + 1), a: np.array(0.1)}
    assert_twins([state], [], graphs)


def test_narrow_integers_do_not_overflow():
    s, n = pytensor.shared(np.int32(70_000)), pytensor.shared(np.array([200, 100], "uint8"))
    graphs = [a * s**2, a * (n[1] - n[0]), a * (n * n).sum(), a * (k.astype("int8") * np.int8(100))]
    state = {a: np.array(1.0), k: np.array(100)}
    _, got = compiled_sweep(Kernel(state, [], graphs), state, [np.zeros(())] * 4)
    assert got == [4.9e9, -100, 50_000, 10_000]


def test_updates_are_simultaneous():
    updates = [Update({v: v + 1, w: v}), Update({v: w, w: v}, times=k), Update({m: m.T})]
    assert_twins([random_state(np.random.default_rng(0), 0) | {k: np.array(3)}], updates)


def test_changes_to_a_few_elements_are_simultaneous_too():
    updates = [
        Update({v: v[z].inc(w), w: w[k].set(v.sum()), a: v[k]}),
        Update({v: v[z].inc(v)}, times=k),
        Update({v: v[1:].set(v[:-1]), w: v}, times=k),
        Update({v: v[z].set(w), w: w[z].inc(v), z: z[z].set(k)}, times=k),
        Update({m: m[k].set(v), v: v + m[k]}, times=k),
    ]
    assert_twins([random_state(np.random.default_rng(0), 0) | {k: np.array(3)}], updates, [m])


REPEATING = [
    Update({a: a + 1, v: v * 2}, until=v.max() > 100),
    Update({b: b + v.sum()}, times=k),
    Update({w: w + pt.add(*(pt.sin(a + i) * v for i in range(12)))}, until=w.min() > -1e9),
]


@pytest.mark.parametrize("longest", [kernel.LONGEST, 5])
def test_repetition_whole_and_in_parts(longest, monkeypatch):
    monkeypatch.setattr(kernel, "LONGEST", longest)
    state = random_state(np.random.default_rng(0), 0) | {v: np.arange(4.0)}
    built = assert_twins([state | {k: np.array(n)} for n in (0, 3)], REPEATING, [a + b, w])
    assert (built.text.count("def part") > 1) == (longest == 5)


def test_a_draw_is_made_once_however_its_update_is_cut_up(monkeypatch):
    monkeypatch.setattr(kernel, "LONGEST", 5)
    draw = noise(pt.random.normal, 0.0, 1.0, size=v.shape)
    total = pt.add(
        *(pt.exp(draw + i).sum() * pt.exp(-i * pt.ones_like(a) + 0 * a) for i in range(12))
    )
    state = {a: np.array(0.0), v: np.zeros(4)}
    after, _ = compiled_sweep(Kernel(state, [Update({a: total, v: draw})]), state, [])
    assert after[a] == pytest.approx(12 * np.exp(after[v]).sum())


UNEQUAL = {
    "product": (v * w[:k]).sum(),
    "one by chance": (v * w[: k - 1]).sum(),
    "indices": m[z, z[:k]].sum(),
    "increment": v[z].inc(w[:k]).sum(),
    "stated": pt.specify_shape(v, 3).sum(),
}


@pytest.mark.parametrize("name", UNEQUAL)
def test_unequal_lengths_raise_as_in_pytensor(name):
    state = random_state(np.random.default_rng(0), 0) | {k: np.array(2)}
    with pytest.raises((ValueError, IndexError, AssertionError)):
        interpret(list(state), UNEQUAL[name])(*state.values())
    with pytest.raises(ValueError, match="different lengths"):
        compiled_sweep(Kernel(state, [], [UNEQUAL[name]]), state, [np.zeros(())])


def test_a_value_that_does_not_fit_its_variable_or_trace_raises():
    state = {v: np.ones(4), w: np.ones(3)}
    for built, like in [
        (Kernel(state, [Update({v: w})]), []),
        (Kernel(state, [], [v]), [state[w]]),
    ]:
        with pytest.raises(ValueError, match="different lengths"):
            compiled_sweep(built, state, like)


def test_indices_broadcast_as_in_numpy():
    one = pytensor.shared(np.array([1]))
    graphs = [m[one, z], m[z, one], m[one, z].inc(v)]
    assert_twins([random_state(np.random.default_rng(0), 0)], [], graphs)


@pytest.mark.parametrize("name", ["collapsed", "seeds"])
def test_whole_sweeps(name):
    """With each draw held at one value, a sweep is a function of the state."""
    model = bugs.seeds() if name == "seeds" else surgical.model()
    steps = cb.derive(model) if name == "seeds" else surgical.RECIPE.collapsed(model)
    joint, rng = Joint(model), np.random.default_rng(0)
    moves = [move for step in steps for move in step.moves(joint)]
    chain, states = Chain(Sweep(joint, moves), joint.example, rng), []
    chain.begin(tune=50)
    for _ in range(6):
        chain.advance(10)
        states.append({x: value.copy() for x, value in chain.state.items()})
    updates = [update for move in moves for update in move.updates]
    changes = [{old: fitted(old, new) for old, new in u.changes.items()} for u in updates]
    draws = [x for x in ancestors(x for each in changes for x in each.values()) if is_random(x)]
    held = {x: x.type() for x in draws}
    for state in states:
        state |= zip(held.values(), simulate(list(state), draws)(rng, *state.values()), strict=True)
    updates = [
        Update(dict(zip(each, substituted(each.values(), held), strict=True)), update.times)
        for each, update in zip(changes, updates, strict=True)
    ]
    assert_twins(states, updates, rtol=1e-9)


def test_the_twin_catches_a_wrong_operation(monkeypatch):
    monkeypatch.setitem(expressions.SCALAR, "Maximum", "switch({0} > {1}, {0}, {1})".format)
    state = {a: np.array(np.nan), b: np.array(2.0)}
    with pytest.raises(AssertionError, match="larger"):
        assert_twins([state], [], [pt.maximum(a, b).copy("larger")])


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for seed in range(int(sys.argv[1])):
        try:
            random_sweeps(seed)
        except AssertionError as error:
            print(f"seed {seed}: {error}", flush=True)
