import io

import numpy as np
import pytest

from backvalley.core.learn.registry import METHODS, parse_method
from backvalley.core.model.errors import InputError

X, QUERIES, NOISE = np.random.default_rng(0).normal(size=(3, 30, 8))
Y = np.sin(X[:, :6]) + 0.1 * NOISE[:, :6]


def stored(spec, estimator):
    file = io.BytesIO()
    np.savez(file, **spec.state_of(estimator))
    file.seek(0)
    return dict(np.load(file, allow_pickle=False))


@pytest.mark.parametrize("text", [*METHODS, "lmnn:k=3:average=weighted", "kernel:degree=2"])
def test_a_restored_method_answers_as_the_original(text):
    spec = parse_method(text)
    original = spec.build(2).fit(X, Y)
    restored = spec.restore(2, stored(spec, original))
    assert (restored.predict(QUERIES) == original.predict(QUERIES)).all()
    assert hasattr(restored, "distances") == spec.has_distance
    if hasattr(restored, "distances"):
        assert (restored.distances(QUERIES) == original.distances(QUERIES)).all()


def test_kriging_without_a_metric_is_restored():
    spec = parse_method("kriging")
    with pytest.warns(UserWarning, match="Euclidean"):
        original = spec.build(2).fit(X[:3], Y[:3])
    restored = spec.restore(2, stored(spec, original))
    assert restored.metric_ is None
    assert (restored.predict(QUERIES) == original.predict(QUERIES)).all()


@pytest.mark.parametrize("name", ["lmnn", "kriging"])
def test_figures_find_the_metric_by_name(name):
    model = parse_method(name).build(2).fit(X, Y)
    state = stored(parse_method(name), model)
    assert (state["metric.components"] == model.metric_.components_).all()
    assert (state["metric.history"] == model.metric_.history_).all()
    assert state["metric.gap"] == model.metric_.gap_


def test_stored_names_keep_their_meaning():
    state = {
        "features": 3,
        "outcome_shape": [3],
        "points": [[0.0, 0, 0]],
        "coefficients": 2 * np.eye(3),
        "intercept": [1.0, 1, 1],
        "kernel.learned_scale": 0.0,
        "kernel.euclidean_map": [[0.5], [0], [0]],
        "kernel.landmarks": [[0.0]],
        "kernel.weights": [[0.0, 0, 1]],
    }
    model = parse_method("kriging").restore(1, {k: np.array(v) for k, v in state.items()})
    assert model.predict([[2, 0, 0]])[0] == pytest.approx([5, 1, 1 + 2 / np.e])


@pytest.mark.parametrize("missing", ["outcomes", "points", "features", "metric.components"])
def test_a_damaged_state_is_refused(missing):
    spec = parse_method("random")
    state = stored(spec, spec.build(2).fit(X, Y))
    del state[missing]
    with pytest.raises(InputError, match="damaged"):
        spec.restore(2, state)
