"""Chapter 3's draws against quadrature, and the numbers that it quotes."""

from tests.mcse import assert_agrees

# The prior
assert_agrees([intercepts], mean=5, sd=np.sqrt(79))
assert np.isclose(exact.prior().summary().sd["beta0"], np.sqrt(79), rtol=1e-4)

# The run
for name, truth in exact.summary().iterrows():
    assert_agrees(draws[name], mean=truth["mean"], sd=truth.sd, name=name)
assert sampled.r_hat.max() < 1.01
assert sampled.ess_bulk[["beta1", "root"]].between(1200, 3200).all()
assert sampled.ess_bulk["sigma"] > 12_000
assert np.corrcoef(draws["beta1"].values.ravel(), draws["root"].values.ravel())[0, 1] > 0.8

# The ridge
assert ess["Collapsed"] > 50 * ess["One at a time"]
assert_agrees(runs["Collapsed"].posterior["beta1"], mean=far_exact.summary()["mean"]["beta1"])

# The prior's contribution
alone = data_alone.summary().loc["beta1"]
assert alone["mean"] < slope["mean"] < 5
assert slope.sd < alone.sd

# Prediction
for values, truth in [(future, at_five), (heights, exact.predict(5, noise=False).iloc[0])]:
    assert_agrees(values, quantiles={0.025: truth.lower, 0.975: truth.upper})
assert slope.lower < 4 < slope.upper
assert x.max() == 4
