"""The numbers behind the plots of a metric, against known answers."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.dataset import Dataset
from backvalley.core.evaluation.insight import LANDMARKS, MetricInsight, embed, surroundings
from backvalley.core.evaluation.settings import Settings
from backvalley.core.model.errors import InputError


@pytest.fixture(scope="module")
def dataset():
    return Dataset.of(demo_cohort(cases=40), Settings(points=10))


def test_euclidean_weight_is_the_variance(dataset):
    variance = dataset.inputs.var(axis=0)
    shares = MetricInsight(dataset).curve_shares
    np.testing.assert_allclose(shares.ravel(), variance / variance.sum(), atol=1e-12)


def test_weight_where_backs_do_not_vary_counts_for_nothing(dataset):
    heavy_at_l5 = np.diag([1e6] * 3 + [1.0] * 27)
    np.testing.assert_allclose(
        MetricInsight(dataset, heavy_at_l5).curve_shares,
        MetricInsight(dataset).curve_shares,
        atol=1e-12,
    )


def test_a_metric_of_one_coordinate_has_one_mode(dataset):
    sideways = 3 * 6
    insight = MetricInsight(dataset, np.eye(30)[[sideways]])
    np.testing.assert_allclose(insight.spectrum, [1])
    assert insight.curve_shares.argmax() == sideways
    assert insight.curve_shares[:, 0].sum() > 0.9
    assert abs(insight.mode(0)[6, 0]) == pytest.approx(dataset.inputs[:, sideways].std())
    with pytest.raises(InputError, match="only 1 mode"):
        insight.mode(1)


def test_attributes_get_their_own_shares():
    settings = Settings(points=10, attributes=("curve_type", "age"))
    insight = MetricInsight(Dataset.of(demo_cohort(cases=40), settings))
    # Each is scaled to a ninth of the curves' variance.
    assert insight.attribute_shares == pytest.approx({"curve_type": 1 / 11, "age": 1 / 11})
    assert insight.curve_shares.sum() == pytest.approx(9 / 11)
    assert insight.mode(0).shape == (10, 3)


def test_impostors_follow_the_definition(dataset):
    components = 8 * np.random.default_rng(0).normal(size=(5, 30))
    targets = squareform(pdist(dataset.inputs)).argsort(axis=1)[:, 1:4]
    learned = squareform(pdist(dataset.inputs @ components.T, "sqeuclidean"))
    outcomes, seen = squareform(pdist(dataset.outcomes)), 0
    for row in range(0, 40, 5):
        _, after = surroundings(MetricInsight(dataset, components), targets, row, "impostor")
        expected = {
            other
            for target in targets[row, :1]
            for other in range(40)
            if outcomes[row, other] > outcomes[row, target]
            and learned[row, other] < learned[row, target] + 1
        }
        assert set(np.flatnonzero(after.impostors)) == expected
        seen += len(expected)
    assert seen


def test_a_rescaled_euclidean_metric_changes_nothing(dataset):
    targets = squareform(pdist(dataset.inputs)).argsort(axis=1)[:, 1:4]
    before, after = surroundings(MetricInsight(dataset, 9 * np.eye(30)), targets, 0, "impostor")
    np.testing.assert_allclose(before.distances, after.distances)


@pytest.mark.parametrize("count", [30, LANDMARKS + 50])
def test_a_flat_cohort_is_mapped_exactly(count):
    random = np.random.default_rng(0)
    points = random.normal(size=(count, 2)) @ random.normal(size=(2, 7))
    flat = embed(points, 2)
    np.testing.assert_allclose(pdist(flat.places), pdist(points), atol=1e-8)
    assert flat.shown.sum() == pytest.approx(1)
    np.testing.assert_array_equal(flat.neighbours, squareform(pdist(points)).argsort()[:, 1:3])
