"""What chapter 10 says, held to its variables. Every exact answer sums the labels out."""


def close(draws, exact):
    draws = np.asarray(draws, float)
    return abs(draws.mean() - exact) < 4.5 * az.mcse(draws)


# The label by hand
products = np.array([0.65, 0.35]) * np.exp(-((16 - np.array([12, 18])) ** 2) / 6)
assert products.round(3).tolist() == [0.045, 0.18]

# Label switching
assert az.rhat(means[..., 0]) > 1.5
assert np.allclose(means.mean(axis=(0, 1)), 14, atol=0.5)
assert older.mean(axis=1).tolist() == [1, 0, 1, 0]
assert by_size.r_hat.max() < 1.01
assert np.allclose(by_size["mean"], [12, 18, 0.35, 1.7], atol=[0.8, 0.8, 0.1, 0.1])
assert round(y[~truly_older].mean(), 1) == 11.5

try:
    cb.sample(mixture_steps, initvals=starts, random_seed=10, progressbar=False)
except cb.ConvergenceError as error:
    failure = str(error)
assert "label switching" in failure

# The mixture, on a grid over one of its two peaks
axes = [np.linspace(10, 12.7, 22), np.linspace(15.8, 19.1, 22), np.linspace(0.17, 0.7, 22)]
M0, M1, W, Tau = np.meshgrid(*axes, np.geomspace(0.12, 0.8, 22), sparse=True)
logs = (
    np.log(W * (1 - W))
    - ((M0 - 15) ** 2 + (M1 - 15) ** 2) / 200
    + (2 + n / 2) * np.log(Tau)
    - 4 * Tau
)
for one in y:
    logs += np.log(
        (1 - W) * np.exp(-Tau * (one - M0) ** 2 / 2) + W * np.exp(-Tau * (one - M1) ** 2 / 2)
    )
mass = softmax(logs)
for draws, values in zip(relabelled.values(), [M0, M1, W, Tau**-0.5], strict=True):
    mean = (mass * values).sum()
    assert close(draws, mean)
    assert close((draws - mean) ** 2, (mass * (values - mean) ** 2).sum())
assert 0.15 < p_older[abs(y - 15).argmin()] < 0.85

# The change point
assert (T, C[-1], year[exact_k.argmax()]) == (112, 191, 1891)
assert exact_k[(year >= 1886) & (year <= 1896)].sum() > 0.95
for one in range(1886, 1894):
    assert close(last_year == one, exact_k[one - 1851])
assert close(change.posterior["early"], exact_k @ ((2 + C) / (1 + t)))
assert close(change.posterior["late"], exact_k @ ((2 + C[-1] - C) / (1 + T - t)))
assert [round(change.posterior[name].mean().item()) for name in ("early", "late")] == [3, 1]

# The hidden chain, by the forward and backward recursions on a grid of the two rates
rates = np.stack(np.meshgrid(np.linspace(0.2, 1.5, 50), np.linspace(1.8, 4.5, 50)), axis=-1)
emitted = stats.poisson.pmf(explosions[:, None, None, None], rates)
moves = np.array([[stay, 1 - stay], [1 - stay, stay]])
forward, backward = emitted.copy(), np.ones_like(emitted)
for i in range(1, T):
    forward[i] *= forward[i - 1] @ moves
    backward[-i - 1] = (backward[-i] * emitted[-i]) @ moves
joint = forward * backward * stats.gamma.pdf(rates, 2).prod(axis=-1, keepdims=True)
joint /= joint[0].sum()
exact_dangerous = joint[..., 1].sum(axis=(1, 2))
for one in (1887, 1890, 1893, 1896, 1908, 1931, 1936, 1941, 1947):
    assert close(states.posterior["s"][..., one - 1851], exact_dangerous[one - 1851])
for state in (0, 1):
    assert close(states.posterior["rate"][..., state], (joint[0].sum(-1) * rates[..., state]).sum())
assert 0.15 < exact_dangerous[(year >= 1930) & (year < 1940)].max() < 0.18
