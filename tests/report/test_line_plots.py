"""The pictures of a straight line."""

import numpy as np
from scipy import stats

from cookbook import regression
from cookbook.report.line import plot_parameters


def test_the_prior_curves_are_smooth_and_true_from_end_to_end():
    _, slope, root, _ = plot_parameters(regression.posterior()).axes
    for ax, prior in [(slope, stats.norm(5, 1)), (root, stats.norm(-1, 3**0.5))]:
        x, height = ax.lines[0].get_data()
        assert np.abs(height - prior.pdf(x)).max() < 0.025 * height.max()
        assert np.abs(np.diff(height, 2)).max() < 0.002 * height.max()
