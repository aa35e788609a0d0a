import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from backvalley.core.learn.baselines import MajorityClassifier, MeanRegressor, NoChangeRegressor
from backvalley.core.learn.kriging import Kriging
from backvalley.core.learn.mahalanobis import RandomMetric
from backvalley.core.learn.mlkr import MLKR, KernelRegressor
from backvalley.core.learn.neighbors import NeighborsClassifier, NeighborsRegressor
from backvalley.core.learn.ridge import TunedRidge


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator",
    [
        NeighborsRegressor(),
        NeighborsRegressor(3, "median", RandomMetric(), "polynomial"),
        NeighborsClassifier(),
        NeighborsClassifier(3, "weighted", RandomMetric()),
        RandomMetric(),
        MLKR(),
        KernelRegressor(MLKR()),
        Kriging(),
        TunedRidge(),
        MeanRegressor(),
        NoChangeRegressor(),
        MajorityClassifier(),
    ],
    ids=repr,
)
def test_scikit_learn_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}


def test_grid_search_reaches_the_metric_inside_a_pipeline():
    X = np.random.default_rng(0).normal(size=(90, 5))
    Y = np.c_[X[:, 0], np.abs(X[:, 0])]
    pipeline = make_pipeline(StandardScaler(), NeighborsRegressor(3, metric=MLKR()))
    setting = "neighborsregressor__metric__n_components"
    search = GridSearchCV(pipeline, {setting: [1, 5]}, cv=3).fit(X, Y)
    assert search.best_params_ == {setting: 5}
    assert search.best_score_ > 0.8
