"""Wrong conditionals are refused with the reason, and right ones pass on any data."""

import re
from types import SimpleNamespace

import numpy as np
import pymc as pm
import pytest

import cookbook as cb
from cookbook import pumps, schools, surgical

PRIORS = {
    schools: schools.Priors(a=2.5, b=3.0, mu00=1.5, sigma00_2=0.4, a0=1.7, b0=0.3),
    surgical: surgical.Priors(),
    pumps: pumps.Priors(alpha_rate=0.6, a1=2.3, b1=4.0),
}
MODELS = {recipe: recipe.model(priors=priors) for recipe, priors in PRIORS.items()}
Gamma, Normal, Beta = pm.Gamma.dist, pm.Normal.dist, pm.Beta.dist

P = SimpleNamespace(**MODELS[pumps].named_vars)
H = SimpleNamespace(**MODELS[surgical].named_vars)
S = SimpleNamespace(**MODELS[schools].named_vars)
n, ybar, _ = schools.summaries(MODELS[schools])
within = ((S.y - S.mu[S.school]) ** 2).sum()
p, total = n * S.tau + S.tau0, n * ybar * S.tau + S.mu0 * S.tau0
a, b = H.mu * H.phi, (1 - H.mu) * H.phi

SCALE = "the scale was given where the rate belongs"
PRIOR_SCALE = "the prior's scale was used where its rate belongs"
LEFT_OUT = "the prior term was left out of the "


def gamma_slips(recipe, var, shape, count, rate, amount):
    """The conditional is Gamma(shape + count, rate + amount)."""
    return [
        (recipe, var, Gamma(shape + count, 1 / (rate + amount)), "rate", SCALE),
        (recipe, var, Gamma(shape + count, 1 / rate + amount), "rate", PRIOR_SCALE),
        (recipe, var, Gamma(shape + count, amount), "rate", LEFT_OUT + "rate"),
        (recipe, var, Gamma(count, rate + amount), "shape", LEFT_OUT + "shape"),
        (recipe, var, Gamma(shape + 2 * count, rate + amount), "shape", "factor 1/2"),
    ]


def normal_slips(var, total, precision, prior_mean, prior_precision):
    mean, data = total / precision, precision - prior_precision
    data_total = total - prior_mean * prior_precision
    slips = [
        (Normal(mean, tau=1 / precision), "precision", "variance was given where the precision"),
        (Normal(mean, 1 / precision), "sd", "variance was given where the sd"),
        (Normal(mean, precision), "sd", "precision was given where the sd"),
        (Normal(data_total / data, tau=data), "precision", LEFT_OUT + "precision"),
        (Normal(data_total / precision, tau=precision), "mean", LEFT_OUT + "mean"),
        (Normal(mean, tau=data + 1 / prior_precision), "precision", "prior's variance was used"),
    ]
    return [(schools, var, *slip) for slip in slips]


SLIPS = [
    *gamma_slips(pumps, "theta", P.alpha, P.y, P.beta, P.t),
    *gamma_slips(schools, "tau", 2.5, 1978 / 2, 3.0, within / 2),
    *normal_slips("mu", total, p, S.mu0, S.tau0),
    (
        schools,
        "mu",
        Normal(total / p, tau=n / S.tau + S.tau0),
        "precision",
        "`tau` should be inverted",
    ),
    (surgical, "theta", Beta(H.r + 1, b + H.n - H.r), "a", "prior term was left out of a"),
    (surgical, "theta", Beta(a + H.r, H.n - H.r), "b", "prior term was left out of b"),
    (surgical, "theta", Beta(b + H.n - H.r, a + H.r), "a", "swapped"),
]


def complaint(var, conditional, model=None):
    with pytest.raises(cb.ConditionalError, match=var.name) as caught:
        cb.check([cb.Conjugate(var, conditional, model=model)])
    return str(caught.value)


@pytest.mark.parametrize(("recipe", "name", "conditional", "parameter", "slip"), SLIPS)
def test_each_slip_is_named(recipe, name, conditional, parameter, slip):
    message = complaint(MODELS[recipe][name], conditional, MODELS[recipe])
    assert f"{parameter} is given as" in message
    assert slip in message.partition("Likely slip")[2]


def test_the_message_holds_both_values():
    with pm.Model():
        rate = pm.Gamma("rate", 2, 3)
        pm.Poisson("y", 5 * rate, observed=4)
        message = complaint(rate, Gamma(6, 1 / 8))
    assert "rate: the rate is given as 0.125, but the model implies 8." in message
    assert "shape" not in message


def test_one_wrong_element_is_found_and_no_slip_is_invented():
    error = np.where(np.arange(10) == 6, 0.01, 0)
    message = complaint(P.theta, Gamma(P.alpha + P.y + error, P.beta + P.t), MODELS[pumps])
    given, implied = re.search(
        r"theta\[6\]: the shape is given as (\S+), .* (\S+)\.", message
    ).groups()
    assert float(given) - float(implied) == pytest.approx(0.01, abs=1e-3)
    assert "slip" not in message


def test_a_vague_prior_left_out_is_caught():
    model = schools.model()
    mu, tau0 = model["mu"], model["tau0"]
    assert LEFT_OUT in complaint(model["mu0"], Normal(mu.mean(), tau=38 * tau0), model)


@pytest.mark.parametrize("centre", [0.3, 50])
def test_a_normal_for_a_half_normal(centre):
    with pm.Model():
        x = pm.HalfNormal("x", 1)
        pm.Normal("y", x, 1, observed=centre)
        assert "the model rules out" in complaint(x, Normal(centre / 2, tau=2))
        cb.check(cb.Conjugate(x, pm.TruncatedNormal.dist(centre / 2, tau=2, lower=0)))


def test_independent_normals_for_an_ordered_vector():
    y = np.array([-9.0, 0, 9])
    with pm.Model():
        x = pm.Normal("x", 0, 1, shape=3, transform=pm.distributions.transforms.ordered, initval=y)
        pm.Normal("y", x, 1, observed=y)
        assert "the model rules out" in complaint(x, Normal(y / 2, tau=2))


def test_a_scalar_distribution_for_a_vector_is_held_to_every_element():
    with pm.Model():
        x = pm.Gamma("x", 2, 3, shape=4)
        pm.Poisson("y", x, observed=[1, 1, 1, 5])
        assert "x[3]" in complaint(x, Gamma(3, 4))


def test_too_narrow_a_support():
    with pm.Model():
        x = pm.Normal("x", 5, 1)
        assert "rules out values" in complaint(x, pm.TruncatedNormal.dist(5, 1, lower=0))


def test_wrong_family_dependent_elements_and_a_potential():
    with pm.Model():
        s = pm.Exponential("s", 2)
        x = pm.Normal("x", 0, 1, shape=3)
        pm.Normal("y", x.sum(), s, observed=1)
        assert "does not have a Gamma conditional" in complaint(s, Gamma(2, 2))
        assert "cannot be drawn independently" in complaint(x, Normal(0, 1))
        w = pm.Normal("w", 0, 1)
        pm.Potential("tilt", 2 * w)
        assert "the model implies 2" in complaint(w, Normal(0, 1))


def test_wrong_class_probabilities():
    with pm.Model():
        z = pm.Bernoulli("z", 0.3, shape=3)
        y = np.array([0.2, 40, -1])
        pm.Normal("y", 2 * z, 1, observed=y)
        assert "disagrees" in complaint(z, pm.Bernoulli.dist(logit_p=2 * y - 2))
        cb.check(cb.Conjugate(z, pm.Bernoulli.dist(logit_p=np.log(3 / 7) + 2 * y - 2)))


def test_what_cannot_be_checked_is_refused():
    with pm.Model():
        x = pm.Gamma("x", 2, 3, shape=4)
        assert "shape" in complaint(x, Gamma(np.ones(3), 3))
        assert "draws int64" in complaint(x, pm.Poisson.dist(2))
        assert "cannot be drawn from" in complaint(x, Gamma(-2, 3))
        assert "cannot be checked" in complaint(x, Gamma(Gamma(2, 1), 3))
        assert "disagrees" in complaint(x, Gamma(2 + x, 3))
        top = pm.Pareto("top", 2, 1)
        pm.Uniform("below", 0, top)
        assert "bounds of below" in complaint(top, pm.Pareto.dist(3, 1))


@pytest.mark.parametrize("trials", [1, 10**7, 10**12])
@pytest.mark.parametrize("rate", [1e-6, 0.5, 1 - 1e-6])
def test_large_counts_raise_no_false_alarm_and_hide_no_slip(trials, rate):
    r = np.random.default_rng(0).binomial(trials, rate, 50)
    with pm.Model():
        theta = pm.Beta("theta", 0.001, 2.5, shape=50)
        pm.Binomial("r", trials, theta, observed=r.astype(float))
        cb.check(cb.Conjugate(theta, Beta(0.001 + r, 2.5 + (trials - r))))
        slip = 1 + 0.01 * (trials * rate * (1 - rate)) ** 0.5  # a hundredth of an sd, or one count
        a, b = (slip, 0) if rate < 0.5 else (0, slip)
        complaint(theta, Beta(0.001 + r + a, 2.5 + (trials - r) + b))


def test_a_step_in_a_nested_model_answers_to_the_whole_model():
    with pm.Model():
        with pm.Model("inner"):
            x = pm.Gamma("x", 2, 3)
            right, prior = cb.Conjugate(x, Gamma(5, 4)), cb.Conjugate(x, Gamma(2, 3))
        pm.Poisson("y", x, observed=3)
    cb.check(right)
    with pytest.raises(cb.ConditionalError):
        cb.check(prior)


def test_data_in_large_units_hide_no_slip():
    y = 1e7 * (1 + np.linspace(-1.5, 1.5, 10))
    with pm.Model():
        mu, tau = pm.Normal("mu", 0, 1e6), pm.Gamma("tau", 0.001, 0.001)
        pm.Normal("y", mu, tau=tau, observed=y)
        assert LEFT_OUT in complaint(mu, Normal(y.mean(), tau=10 * tau))
        precision = 10 * tau + 1e-12
        cb.check(cb.Conjugate(mu, Normal(y.sum() * tau / precision, tau=precision)))


def test_a_bound_in_the_conditionals_tail():
    with pm.Model():
        capped, free = pm.Uniform("capped", 0, 0.99), pm.Beta("free", 1, 1)
        rate = pm.Gamma("rate", 9, 1)
        pm.Potential("floor", pm.math.switch(rate > 0.01, 0, -np.inf))
        pm.Binomial("y", 10, [capped, free], observed=[7, 7])
        assert "the model rules out" in complaint(capped, Beta(8, 4))
        assert "the model rules out" in complaint(rate, Gamma(9, 1))
        assert "rules out values" in complaint(free, pm.Truncated.dist(Beta(8, 4), upper=0.99))


def test_a_few_wrong_elements_in_a_long_discrete_vector():
    y = np.r_[np.full(995, 5), np.zeros(5)]
    with pm.Model():
        z = pm.Bernoulli("z", 0.5, shape=1000, initval=np.ones(1000, int))
        pm.Poisson("y", 5 * z, observed=y)
        complaint(z, pm.Bernoulli.dist(1.0))
        cb.check(cb.Conjugate(z, pm.Bernoulli.dist(np.where(y, 1, 1 / (1 + np.exp(5))))))
