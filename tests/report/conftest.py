import pytest

from cookbook.report import page, sampler_plots


@pytest.fixture
def no_pictures(monkeypatch):
    """Leave out the slowest part of a page, for tests that read only its words."""
    monkeypatch.setattr(page, "render", lambda *_: b"")
    for plot in "marginals", "trace_plot", "rank_plot":
        monkeypatch.setattr(sampler_plots, plot, lambda _: None)
