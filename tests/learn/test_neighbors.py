import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsRegressor

from backvalley.core.learn import search
from backvalley.core.learn.mahalanobis import RandomMetric
from backvalley.core.learn.neighbors import NeighborsClassifier, NeighborsRegressor, neighbor_graph
from backvalley.core.model.errors import InputError

X, QUERIES, Y = np.random.default_rng(0).normal(size=(3, 40, 4))


@pytest.mark.parametrize(
    ("average", "expected"), [("mean", 40), ("median", 20), ("weighted", 42.5 / 1.75)]
)
def test_averages(average, expected):
    model = NeighborsRegressor(3, average).fit([[1], [2], [4], [9]], [10, 20, 90, 1000])
    assert model.predict([[0]]) == pytest.approx([expected])


def test_weighted_mean_agrees_with_scikit_learn_on_new_and_known_cases():
    queries = np.r_[QUERIES, X[:3]]
    expected = KNeighborsRegressor(5, weights="distance").fit(X, Y).predict(queries)
    assert NeighborsRegressor(5, "weighted").fit(X, Y).predict(queries) == pytest.approx(expected)


@given(seed=st.integers(0, 999), k=st.integers(1, 30), offset=st.sampled_from([0, 1e7]))
def test_search_in_blocks_breaks_ties_by_case_order(seed, k, offset):
    points, queries = np.random.default_rng(seed).integers(0, 3, (2, 30, 3)) + float(offset)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_BLOCK_CELLS", 12 * 30)
        found = neighbor_graph(queries, k, points, output="indices")
    assert (found == cdist(queries, points).argsort(kind="stable")[:, :k]).all()


@pytest.mark.parametrize("kernel", ["rbf", "linear"])
def test_kernel_ranks_as_euclidean(kernel):
    ranks = neighbor_graph(QUERIES, len(X), X, kernel=kernel, output="indices")
    assert (ranks == cdist(QUERIES, X).argsort()).all()


def test_polynomial_distance_is_that_between_explicit_features():
    def features(points):
        scaled = (points - X.mean(axis=0)) / np.sqrt(X.var(axis=0).sum())
        padded = np.c_[np.ones(len(points)), scaled]
        return np.einsum("ni,nj->nij", padded, padded).reshape(len(points), -1)

    model = NeighborsRegressor(kernel="polynomial", degree=2).fit(X, Y)
    assert model.distances(QUERIES) == pytest.approx(cdist(features(QUERIES), features(X)))


def test_random_metric_is_the_seeded_quadratic_form():
    model = NeighborsRegressor(metric=RandomMetric(7)).fit(X, Y)
    factor = np.random.RandomState(7).standard_normal((4, 4))
    expected = cdist(QUERIES, X, "mahalanobis", VI=factor.T @ factor)
    assert model.distances(QUERIES) == pytest.approx(expected)
    assert (model.predict(QUERIES) == Y[expected.argmin(axis=1)]).all()


@pytest.mark.parametrize(
    ("k", "average", "expected"), [(2, "mean", "z"), (3, "mean", "a"), (3, "weighted", "z")]
)
def test_votes(k, average, expected):
    model = NeighborsClassifier(k, average).fit([[4], [1], [5]], ["a", "z", "a"])
    assert list(model.predict([[0]])) == [expected]


def test_graph_within_a_set_never_links_a_case_to_itself():
    points = [[0], [0], [0], [5]]
    assert neighbor_graph(points, output="indices").tolist() == [[1], [0], [0], [0]]
    assert neighbor_graph(points, 2).toarray().tolist() == [
        [0, 1, 1, 0],
        [1, 0, 1, 0],
        [1, 1, 0, 0],
        [1, 1, 0, 0],
    ]


def test_graph_between_sets_holds_distances_under_the_metric():
    metric = RandomMetric().fit(X)
    graph = neighbor_graph(QUERIES[:5], 3, X, metric=metric, output="distances")
    expected = np.sort(cdist(metric.transform(QUERIES[:5]), metric.transform(X)))[:, :3]
    assert graph.shape == (5, 40)
    assert np.sort(graph.toarray())[:, -3:] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NeighborsRegressor(41).fit(X, Y), "k is 41.*only 40"),
        (lambda: NeighborsRegressor(0).fit(X, Y), "k cannot be 0"),
        (lambda: NeighborsRegressor(kernel="cubic").fit(X, Y), "polynomial"),
        (lambda: NeighborsClassifier(average="median").fit(X, Y[:, 0] > 0), "mean, weighted"),
        (lambda: neighbor_graph(X, 40), "only 39"),
        (lambda: neighbor_graph(X, 1, X[:, :2]), "4 columns"),
        (lambda: neighbor_graph([[0], [np.nan]]), "NaN"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
