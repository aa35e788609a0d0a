import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import multivariate_normal
from sklearn.gaussian_process.kernels import Matern
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import KFold, cross_val_predict

from backvalley.core.learn import evidence
from backvalley.core.learn.kriging import Kriging, MaternFeatures
from backvalley.core.learn.lmnn import RegressionLMNN
from backvalley.core.learn.ridge import TunedRidge
from backvalley.core.model.errors import InputError

X, QUERIES, NOISE = np.random.default_rng(0).normal(size=(3, 80, 6))


def rms(errors):
    return np.sqrt((errors**2).mean(axis=-1)).mean()


def test_features_give_the_matern_kernel():
    features = MaternFeatures(np.r_[X, X[:3]]).values
    expected = Matern(np.sqrt(3), nu=1.5)(np.r_[X, X[:3]])
    assert features @ features.T == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("cases", [5, 30])
def test_the_fit_is_the_textbook_average_of_gaussian_processes(cases):
    features, y = X[:cases], X[:cases, 0] + NOISE[:cases, 0]
    priors = [np.array([1.0, 1, 0, 0, 0, 0]), np.full(6, 0.2)]
    contrasts = np.linalg.svd(np.ones((1, cases)))[2][1:]
    inputs, outputs = contrasts @ features, contrasts @ y
    fits, likelihoods = [], []
    for prior in priors:
        for noise in evidence._NOISES:
            covariance = inputs * prior @ inputs.T + noise * np.eye(cases - 1)
            dual = np.linalg.solve(covariance, outputs)
            scale = outputs @ dual / (cases - 1)
            fits.append(prior * (inputs.T @ dual))
            likelihoods.append(multivariate_normal(cov=scale * covariance).logpdf(outputs))
    expected = np.average(fits, 0, np.exp(np.array(likelihoods) / evidence._TEMPERATURE))
    groups = [evidence.OutputGroup(slice(None), priors)]
    slopes, intercept = evidence.averaged_fit(features, y[:, None], np.ones(cases), groups)
    assert slopes[:, 0] == pytest.approx(expected, abs=1e-6)
    assert intercept[0] == pytest.approx((y - features @ expected).mean(), abs=1e-6)


@pytest.mark.parametrize("n_points", [None, 2])
def test_a_linear_rule_is_extrapolated(n_points):
    rule = NOISE[:6]
    model = Kriging(n_points=n_points).fit(X, X @ rule + 3)
    assert model.predict(10 * QUERIES) == pytest.approx(10 * QUERIES @ rule + 3, abs=0.01)


@pytest.mark.parametrize(("cases", "metric", "limit"), [(150, "lmnn", 0.3), (900, None, 0.1)])
def test_a_curved_rule_is_learned_exactly_and_at_low_rank(cases, metric, limit):
    def rule(points):
        return np.c_[np.sin(2 * points[:, 0]), points[:, 0] * points[:, 1]]

    inputs = np.random.default_rng(1).uniform(-2, 2, (cases, 3))
    queries = np.random.default_rng(2).uniform(-2, 2, (100, 3))
    model = Kriging(metric).fit(inputs, rule(inputs))
    assert len(model.landmarks_) == min(cases, 500)
    assert rms(model.predict(queries) - rule(queries)) < limit * rms(rule(queries))


def test_an_attribute_that_decides_the_outcome_is_used():
    attribute, new = NOISE[:, :1], NOISE[:, 1:2]
    model = Kriging(n_points=2).fit(np.c_[X, attribute], X + 2 * attribute)
    assert model.predict(np.c_[QUERIES, new]) == pytest.approx(QUERIES + 2 * new, abs=0.01)


def test_a_few_wild_outcomes_do_less_harm_than_to_ridge():
    Y = X + 0.1 * NOISE
    Y[:3] += 15
    kriging, ridge = (
        rms(m.fit(X, Y).predict(QUERIES) - QUERIES) for m in (Kriging(), TunedRidge())
    )
    assert kriging < 0.5 * ridge


def test_units_origin_and_repeated_cases_change_nothing():
    Y = np.tanh(X) + 0.3 * NOISE
    expected = Kriging(None, 2).fit(X, Y).predict(QUERIES)
    model = Kriging(None, 2).fit(400 * np.r_[X, X[:40]] + 900, 400 * np.r_[Y, Y[:40]] - 50)
    assert (model.predict(400 * QUERIES + 900) + 50) / 400 == pytest.approx(expected, abs=1e-5)


def test_flat_curves_stay_flat():
    flat = np.tile([0, 1, 1], 2)
    model = Kriging(n_points=2).fit(X * flat, (X + 0.1 * NOISE) * flat)
    assert model.predict(QUERIES * flat) == pytest.approx(QUERIES * flat, abs=0.2)
    assert not model.predict(QUERIES * flat)[:, ::3].any()


def test_a_collapsed_metric_gives_way_to_euclidean_distance():
    with pytest.warns(UserWarning, match="Euclidean"):
        model = Kriging(RegressionLMNN(mu=0.0001)).fit(X, NOISE)
    assert model.metric_ is None
    assert model.distances(QUERIES) == pytest.approx(cdist(QUERIES, X))
    assert model.predict(QUERIES) == pytest.approx(Kriging(None).fit(X, NOISE).predict(QUERIES))


def test_columns_that_are_not_curves_are_refused():
    with pytest.raises(InputError, match="take 9 columns"):
        Kriging(n_points=3).fit(X, X)


def test_it_beats_ridge_on_electricity_demand(real_data):
    inputs, outcomes = (
        np.loadtxt(real_data / "adelaide" / name, delimiter=",", skiprows=1)[:, 1:]
        for name in ("X.csv", "Y.csv")
    )
    folds = KFold(3, shuffle=True, random_state=0)
    kriging, ridge = (
        rms(cross_val_predict(model, inputs, outcomes, cv=folds) - outcomes)
        for model in (Kriging(), RidgeCV(np.logspace(-3, 6, 19)))
    )
    assert kriging < 0.8 * ridge


@pytest.mark.parametrize("model", [Kriging(), TunedRidge()], ids=repr)
def test_near_repeats_of_a_patient_do_not_cause_overfitting(model):
    random = np.random.default_rng(0)
    inputs, queries, jitter = random.normal(size=(3, 40, 36)) * 0.9 ** np.arange(36)
    outcomes = inputs[:, :3] + 0.5 * random.normal(size=(40, 3))
    once = rms(model.fit(inputs, outcomes).predict(queries) - queries[:, :3])
    twice = np.r_[inputs, inputs + 0.01 * jitter], np.r_[outcomes, outcomes + 0.01 * NOISE[:40, :3]]
    assert rms(model.fit(*twice).predict(queries) - queries[:, :3]) > 1.3 * once
    model.fit(*twice, groups=np.tile(np.arange(40), 2))
    assert rms(model.predict(queries) - queries[:, :3]) == pytest.approx(once, rel=0.03)
    if isinstance(model, Kriging):
        assert model.distances(twice[0]).argmin(axis=1).tolist() == list(range(80))
