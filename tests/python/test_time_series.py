"""Models as statsmodels builds them, most with modes on the unit circle, against its own filter."""

import numpy as np
import pytest
from scipy.linalg import block_diag
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.statespace.structural import UnobservedComponents
from support import close

import c3l


def structural(parameters, level, **parts):
    return lambda series: UnobservedComponents(series, level, **parts), parameters


def arima(parameters, order, seasonal_order=(0, 0, 0, 0), **parts):
    def build(series):
        return SARIMAX(series, order=order, seasonal_order=seasonal_order, **parts)

    return build, parameters


CONVERGING = {
    "local level": structural([1, 0.3], "llevel"),
    "local linear trend": structural([1, 0.3, 0.02], "lltrend"),
    "smooth trend": structural([1, 0.02], "strend"),
    "weekly": structural([1, 0.3, 0.02, 0.2], "lltrend", seasonal=7),
    "monthly": structural([1, 0.3, 0.02, 0.5], "lltrend", seasonal=12),
    "harmonics": structural(
        [1, 0.3, 0.05], "llevel", freq_seasonal=[{"period": 12, "harmonics": 3}]
    ),
    "ARMA(2, 1)": arima([0.5, 0.2, 0.4, 2], (2, 0, 1)),
    "ARIMA(1, 1, 1)": arima([0.5, 0.4, 2], (1, 1, 1)),
    "ARIMA(0, 2, 2)": arima([-0.9, 0.3, 2], (0, 2, 2)),
    "ARIMA(3, 1, 0)": arima([0.5, -0.2, 0.1, 2], (3, 1, 0)),
    "non-invertible": arima([2.5, 1], (0, 1, 1), enforce_invertibility=False),
    "measured with error": arima([0.5, 0.4, 0.3, 2], (1, 1, 1), measurement_error=True),
    "quarterly airline": arima([-0.4, -0.6, 2], (0, 1, 1), (0, 1, 1, 4)),
    "weekly SARIMA": arima([0.3, -0.4, 0.2, -0.6, 2], (1, 1, 1), (1, 1, 1, 7)),
    "monthly airline": arima([-0.4, -0.6, 2], (0, 1, 1), (0, 1, 1, 12)),
}
# A mode on the unit circle gets no noise, so the recursion comes to its limit only as 1 / t.
MARGINAL = {
    "constant": structural([1], "dconstant"),
    "walk with drift": structural([0.3], "rwdrift"),
    "local level with drift": structural([1, 0.3], "lldtrend"),
    "fixed trend": structural([1], "dtrend"),
    "fixed weekly": structural([1, 0.3], "llevel", seasonal=7, stochastic_seasonal=False),
    "fixed monthly": structural([1, 0.3], "lldtrend", seasonal=12, stochastic_seasonal=False),
    "unit MA root": arima([-1, 2], (0, 0, 1), enforce_invertibility=False),
    "overdifferenced": arima([-0.4, -1, 2], (0, 1, 1), (0, 1, 1, 4), enforce_invertibility=False),
}


def filtered(build, parameters, steps):
    """c3l's keywords for the model, the series, and what statsmodels' filter makes of it."""
    series = np.random.default_rng(0).normal(size=steps)
    model = build(series)
    model.ssm.tolerance = 0  # or it stops updating the covariance early
    theirs = model.filter(np.array(parameters, float), return_ssm=True)
    names = {"A": "transition", "C": "design", "Q": "state_cov", "R": "obs_cov"}
    keywords = {term: model[name] for term, name in (names | {"noise_input": "selection"}).items()}
    return keywords, series, theirs


@pytest.mark.parametrize("case", CONVERGING.values(), ids=list(CONVERGING))
def test_converging_filters(case):
    keywords, series, theirs = filtered(*case, 3000)
    ours = c3l.kalman(**keywords)
    close(ours.P, theirs.predicted_state_cov[..., -1], 1e-8)
    close(keywords["A"] @ ours.L, theirs.kalman_gain[..., -1], 1e-8)
    assert not ours.marginal
    agent = c3l.solve(**keywords, bits=np.inf).agent
    close(c3l.Runner(agent).run(series)[-1], theirs.filtered_state[:, -1], 1e-8)
    assert agent.loss == pytest.approx(np.trace(theirs.filtered_state_cov[..., -1]), 1e-8, 1e-10)


@pytest.mark.parametrize("case", MARGINAL.values(), ids=list(MARGINAL))
def test_marginal_filters(case):
    """Richardson's extrapolation in 1 / t gives the limit of statsmodels' recursion."""
    steps = 84 * 80
    keywords, _, theirs = filtered(*case, steps)
    quarter, half, whole = (theirs.predicted_state_cov[..., steps // k] for k in (4, 2, 1))
    ours = c3l.kalman(**keywords)
    np.testing.assert_allclose(ours.P, (8 * whole - 6 * half + quarter) / 3, rtol=0, atol=1e-5)
    assert ours.marginal
    assert np.abs(np.linalg.eigvals(ours.K)).max() == pytest.approx(1, abs=1e-6)
    loss = c3l.solve(**keywords, bits=np.inf).agent.loss
    assert loss == pytest.approx(np.trace(ours.M), 1e-8, 1e-10)
    stack = c3l.kalman(**keywords | {"A": np.stack([keywords["A"]] * 2)})
    np.testing.assert_allclose(stack.P, [ours.P] * 2, rtol=0, atol=1e-8)
    assert stack.marginal.all()


def test_marginal_filters_of_blocks_and_fleets():
    """y_t = w_t - w_{t-1} reveals its state in the limit, and a lone AR(1) does not."""
    A, C, Q = np.array([[0.0, 1], [0, 0]]), np.array([[1.0, 0]]), np.array([[1.0, -1], [-1, 1]])
    lone = 0.5, 1.0, 1.0, 1.0
    blocks = [block_diag(M, M, other) for M, other in zip((A, C, Q, 0.0), lone, strict=True)]
    P = (0.25 + np.sqrt(4.0625)) / 2
    assert c3l.solve(*blocks, bits=np.inf).agent.loss == pytest.approx(P / (P + 1), 1e-9)
    design = c3l.design_fleet(np.stack([A, A]), C, Q, 0, bits=np.inf)
    assert design.agent.loss == pytest.approx(0, abs=1e-9)
