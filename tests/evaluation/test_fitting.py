import threading
import warnings
from dataclasses import replace

import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge

from backvalley import Dataset, FitError, Method, MethodSettings, demo_cohort
from backvalley.core.evaluation.cross_validation import cross_validate
from backvalley.core.evaluation.fitting import Model
from backvalley.core.learn.registry import parse_method

DATA = Dataset.of(demo_cohort(cases=12, surfaces=False))
LINEAR = Method("linear", "Linear", "A line.", Ridge, state={"w": "coef_", "b": "intercept_"})


def test_a_declared_state_is_restored_without_a_refit():
    model = Model.fit(LINEAR, DATA)
    restored = Model.restore(LINEAR, DATA.subset(np.arange(3)), model.state())
    assert (restored.predict(DATA) == model.predict(DATA)).all()


def test_a_method_with_no_state_is_refitted():
    method = replace(LINEAR, state={})
    model = Model.fit(method, DATA)
    assert model.state() == {}
    assert (Model.restore(method, DATA, {}).predict(DATA) == model.predict(DATA)).all()


@pytest.mark.parametrize("state", [{"w": "coef_"}, {**LINEAR.state, "code": "predict"}])
def test_a_state_that_is_partial_or_not_plain_is_refused_at_training(state):
    with pytest.raises(FitError, match="does not restore"):
        Model.fit(replace(LINEAR, state=state), DATA).state()


@pytest.mark.parametrize("answer", [np.zeros(12), np.full(DATA.outcomes.shape, np.nan)])
def test_an_unusable_prediction_is_refused(answer, monkeypatch):
    monkeypatch.setattr(DummyRegressor, "predict", lambda *_: answer)
    with pytest.raises(FitError, match="finite numbers in the shape"):
        Model.fit(replace(LINEAR, estimator=DummyRegressor), DATA).predict(DATA)


def test_only_the_workers_catch_warnings():
    kriging, few = parse_method("kriging"), DATA.subset(np.arange(4))
    (note,) = cross_validate(few, kriging, list(np.arange(4)[:, None])).notes
    assert "Euclidean" in note and "4 of 4 folds" in note
    with warnings.catch_warnings(record=True) as heard:
        warnings.simplefilter("always")
        Model.fit(kriging, few)
    assert "Euclidean" in str(heard[0].message)


def test_a_method_made_inside_a_function_reaches_the_workers():
    _unpicklable = threading.Lock()

    class Settings(MethodSettings):
        fit_intercept: bool = False

    method = replace(LINEAR, estimator=lambda **given: Ridge(**given), settings=Settings())
    first, second = np.arange(12).reshape(2, 6)
    expected = Ridge(fit_intercept=False).fit(DATA.inputs[second], DATA.outcomes[second])
    found = cross_validate(DATA, method, [first, second]).predictions[first]
    assert found == pytest.approx(expected.predict(DATA.inputs[first]))
