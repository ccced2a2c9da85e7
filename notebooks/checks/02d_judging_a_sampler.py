"""Chapter 2d's diagnostics against their exact values. An estimated ESS is good to about 10%."""

from tests.mcse import assert_agrees

# The samplers
for draws in (quick, slow, runs["Collapsed"]):
    assert_agrees(draws, mean=0, sd=1)
for lag in (1, 10):
    assert_agrees(slow[:, lag:] * slow[:, :-lag], mean=0.95 ** (2 * lag))

# ESS and MCSE
assert (round(slow.size / exact_ess, 1), round(exact_ess, -1)) == (19.5, 2050)
assert np.allclose(np.log([effective_size(slow), az.ess(slow)]), np.log(exact_ess), atol=0.5)
assert_agrees([averages], mean=0, sd=np.sqrt(19.5 / 1000))

# R-hat
for draws in (early, slow):
    assert np.isclose(r_hat(draws), az.rhat(draws, method="split"))
assert r_hat(early) > 1.1
assert r_hat(slow) < 1.01
assert az.rhat(humps["Started together"]) < 1.01
assert humps["Started together"].min() > 0
assert az.rhat(humps["Started apart"]) > 1.1

# Collapsing
assert ess["Collapsed"] > 20 * ess["Plain Gibbs"]
