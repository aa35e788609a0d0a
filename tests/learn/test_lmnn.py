import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from backvalley.core.learn.lmnn import LMNN, RegressionLMNN
from backvalley.core.learn.mahalanobis import Whitening
from backvalley.core.model.errors import InputError

pytestmark = pytest.mark.filterwarnings("error::sklearn.exceptions.ConvergenceWarning")


def planted(count, seed=0):
    """Outcomes follow two quiet directions among six louder ones. Also gives those two."""
    random = np.random.default_rng(seed)
    turn = np.linalg.qr(random.normal(size=(8, 8)))[0]
    hidden = random.normal(size=(count, 8))
    outcomes = hidden[:, :2] + 0.05 * random.normal(size=(count, 2))
    return hidden * [1, 1, 3, 3, 3, 3, 3, 3] @ turn, outcomes, turn[:2]


X, Y, _ = planted(40)


@parametrize_with_checks([RegressionLMNN(), LMNN()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("targets", "share"), [("outcome", 0.99), ("input", 0.6)])
def test_recovers_a_planted_metric(targets, share):
    inputs, outcomes, directions = planted(300)
    model = RegressionLMNN(targets=targets).fit(inputs[:200], outcomes[:200])
    factor = model.components_
    assert np.square(factor @ directions.T).sum() > share * np.square(factor).sum()

    def error(points):
        neighbour = KNeighborsRegressor(1).fit(points[:200], outcomes[:200])
        return np.linalg.norm(neighbour.predict(points[200:]) - outcomes[200:])

    assert error(model.transform(inputs)) < 0.7 * error(inputs)


def test_classical_metric_classifies_unscaled_wine():
    learned = make_pipeline(LMNN(), KNeighborsClassifier(3))
    wine = load_wine(return_X_y=True)
    assert cross_val_score(KNeighborsClassifier(3), *wine).mean() < 0.75
    assert cross_val_score(learned, *wine).mean() > 0.9


def test_grid_search_finds_the_better_targets():
    pipeline = make_pipeline(RegressionLMNN(), KNeighborsRegressor(1))
    grid = {"regressionlmnn__targets": ["input", "outcome"]}
    search = GridSearchCV(pipeline, grid, cv=3).fit(*planted(90)[:2])
    assert search.best_params_ == {"regressionlmnn__targets": "outcome"}


def test_the_margin_only_rescales_the_metric():
    unit, wide = RegressionLMNN().fit(X, Y), RegressionLMNN(margin=9.0).fit(X, Y)
    assert pdist(wide.transform(X)) == pytest.approx(3 * pdist(unit.transform(X)))
    assert wide.objective_ == pytest.approx(9 * unit.objective_)


def test_fits_repeat_exactly_and_ignore_units():
    model = RegressionLMNN().fit(X, Y)
    assert (RegressionLMNN().fit(X, Y).components_ == model.components_).all()
    assert model.transform(X) == pytest.approx((X - model.mean_) @ model.components_.T)
    for scale in (1e-9, 1e9):
        scaled = RegressionLMNN().fit((X + 1000) * scale, Y / scale)
        assert scaled.objective_ == pytest.approx(model.objective_, rel=1e-3)


def test_ties_break_by_case_order():
    line = 0.1 * np.arange(30.0)[:, None] + 7.3
    model = RegressionLMNN().fit(line, line[:, 0])
    assert model.targets_[2:-2].tolist() == [[i - 1, i + 1, i - 2] for i in range(2, 28)]


@pytest.mark.parametrize("copies", [2, 4])
def test_duplicates_are_each_others_targets(copies):
    model = RegressionLMNN().fit(X.repeat(copies, axis=0), Y.repeat(copies, axis=0))
    assert (model.targets_[:, : copies - 1].T // copies == np.arange(40).repeat(copies)).all()
    assert pdist(model.transform(X)).min() > 0.1
    assert model.gap_ <= 1e-3


def test_constant_and_repeated_columns_add_no_dimension():
    padded = np.c_[X, np.full(40, 0.1), X[:, 0] + X[:, 1]]
    assert RegressionLMNN().fit(padded, Y).components_.shape == (8, 10)
    assert RegressionLMNN(n_components=3).fit(padded, Y).components_.shape == (3, 10)


@pytest.mark.parametrize("shape", [(30, 8), (8, 30)])
def test_whitening_matches_scikit_learn(shape):
    inputs = np.random.default_rng(0).normal(size=shape)
    expected = PCA(4).fit_transform(inputs)
    whitened = Whitening.of(inputs, 4).apply(inputs)
    assert np.abs(whitened) == pytest.approx(np.abs(expected) / expected.std(axis=0))


def test_a_rare_label_gets_the_targets_that_it_can():
    labels = np.where(Y[:, 0] > 0, "right", "left").astype(object)
    labels[:3] = "rare", "rare", "alone"
    assert LMNN().fit(X, labels).targets_[:3].tolist() == [[1, 0, 0], [0, 1, 1], [2, 2, 2]]


def test_a_sample_spans_the_outcomes_and_is_fitted_alone():
    inputs, outcomes, _ = planted(200)
    model = RegressionLMNN(sample=50).fit(inputs, outcomes[:, 0])
    ranks = outcomes[:, 0].argsort().argsort()
    assert sorted(ranks[model.sample_] // 4) == list(range(50))
    alone = RegressionLMNN().fit(inputs[model.sample_], outcomes[model.sample_, 0])
    assert model.objective_ == alone.objective_
    assert (model.targets_ == model.sample_[alone.targets_]).all()


def test_a_sample_keeps_each_labels_share():
    labels = np.repeat([0, 1, 2], [120, 60, 20])
    model = LMNN(sample=50).fit(planted(200)[0], labels)
    assert np.bincount(labels[model.sample_]).tolist() == [30, 15, 5]


@pytest.mark.parametrize(
    ("model", "inputs", "outcomes", "cause"),
    [
        (RegressionLMNN(), X[:4], Y[:4], "at least 5 cases"),
        (RegressionLMNN(sample=4), X, Y, "at least 5 cases"),
        (RegressionLMNN(), np.where(X > 5, np.nan, X), Y, "NaN"),
        (RegressionLMNN(), X, np.where(Y > 1, np.nan, Y), "NaN"),
        (RegressionLMNN(), X, Y[1:], "inconsistent"),
        (RegressionLMNN(), np.full_like(X, 0.1), Y, "same inputs"),
        (RegressionLMNN(), X, np.full_like(Y, 0.1), "same outcome"),
        (RegressionLMNN(), X, np.eye(40), "nothing to learn"),
        (RegressionLMNN(), X, ["a", "b"] * 20, "not numbers"),
        (RegressionLMNN(mu=1), X, Y, "mu cannot be 1"),
        (RegressionLMNN(margin=0), X, Y, "margin cannot be 0"),
        (RegressionLMNN(n_targets=2.5), X, Y, "n_targets cannot be 2.5"),
        (RegressionLMNN(indicator="other"), X, Y, "impostor, printed"),
        (LMNN(), X, np.zeros(40), "same label"),
        (LMNN(), X[:10], np.arange(10), "share a label"),
        (LMNN(), X, Y[:, 0], "RegressionLMNN"),
    ],
)
def test_unusable_input_names_its_cause(model, inputs, outcomes, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(inputs, outcomes)
