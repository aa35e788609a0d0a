import pickle
import subprocess
import sys
from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
from pydantic import Field, create_model

from backvalley import MethodSettings, register_method
from backvalley.core.learn.registry import (
    CLASSIFIERS,
    DEFAULT_METHODS,
    METHODS,
    parse_method,
)
from backvalley.core.model.errors import InputError


def test_naming_a_method_loads_no_numerical_library():
    code = (
        "import sys; from backvalley.core.learn.registry import parse_method;"
        "from backvalley import Method, register_method; parse_method('lmnn:k=2');"
        "assert not {'sklearn', 'scipy', 'cvxpy'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_defaults_lead_the_table():
    assert tuple(METHODS)[:7] == DEFAULT_METHODS


@pytest.mark.parametrize(
    ("typed", "canonical"),
    [
        ("lmnn:mu=0.70:k=5", "lmnn:k=5:mu=0.7"),
        (" LMNN : K = 1 : n-targets=4 :", "lmnn:n_targets=4"),
        ("lmnn:sample=none:mining=Semi-Hard", "lmnn:mining=semi-hard"),
        ("no-change", "no-change"),
    ],
)
def test_text_is_canonical(typed, canonical):
    spec = parse_method(typed)
    assert spec.text == canonical
    assert {spec} == {parse_method(canonical), pickle.loads(pickle.dumps(spec))}


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("lmn", "no method 'lmn'.*lmnn, euclidean"),
        ("lmnn:margin=2", "no setting 'margin'.*k, average, mu"),
        ("lmnn:self=2", "no setting 'self'"),
        ("kriging:k=2", "It has none"),
        ("lmnn:k=0", "k of lmnn cannot be '0'.*whole number from 1"),
        ("lmnn:k=1.5", "whole number"),
        ("lmnn:mu=nan", "a number from"),
        ("lmnn:sample=few", "or none"),
        ("kernel:average=mode", "mean, weighted, median"),
        ("lmnn:k", "has no value"),
        ("lmnn:k=2:k=3", "twice"),
    ],
)
def test_a_mistake_is_named_with_the_choices(typed, message):
    with pytest.raises(InputError, match=message):
        parse_method(typed)


def test_changed_settings_reach_the_estimator_and_leave_the_original():
    spec = parse_method("lmnn:k=5")
    estimator = spec.with_settings(mu="0.7", seed=3, targets="outcome").build(50)
    metric = estimator.metric
    assert (estimator.k, metric.mu, metric.random_state, metric.targets) == (5, 0.7, 3, "outcome")
    assert spec.text == "lmnn:k=5"


def test_every_setting_has_what_a_form_needs():
    for method in [*METHODS.values(), *CLASSIFIERS.values()]:
        for field in method.fields.values():
            assert {"title", "description", "default"} <= field.keys()
            kind = field.get("anyOf", [field])[0]
            assert "enum" in kind or {"minimum", "maximum"} <= kind.keys()


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers_tell_two_clusters_apart(name):
    labels = np.array(["thoracic"] * 20 + ["lumbar"] * 15)
    X = np.random.default_rng(0).normal(size=(35, 6)) + 9.0 * (labels == "lumbar")[:, None]
    predicted = parse_method(name, CLASSIFIERS).build(2).fit(X, labels).predict([[0] * 6, [9] * 6])
    assert list(predicted) == ["thoracic", "thoracic" if name == "majority" else "lumbar"]


@pytest.mark.parametrize(
    ("name", "fields", "message"),
    [
        ("ridge", {}, "built-in"),
        ("my:own", {}, "'my:own' cannot name"),
        ("mine", {"C": (bool, True)}, "'C' cannot name"),
        ("mine", {"norm": (Literal["L1", "L2"], "L1")}, "'L1' cannot name"),
        ("mine", {"depth": (int, 3)}, "depth of mine cannot be offered"),
        ("mine", {"path": (str, "a:b")}, "path of mine cannot be offered"),
    ],
)
def test_what_text_or_a_form_cannot_hold_is_not_registered(name, fields, message):
    settings = create_model("Mine", __base__=MethodSettings, **fields)()
    before = dict(METHODS)
    with pytest.raises(InputError, match=message):
        register_method(replace(METHODS["mean"], name=name, settings=settings))
    assert before == METHODS


def test_every_kind_of_setting_survives_as_text():
    fields = {"on": (bool, True), "rate": (float | None, Field(0.1, ge=0, le=1))}
    settings = create_model("Mine", __base__=MethodSettings, **fields)()
    method = replace(METHODS["mean"], name="mine", settings=settings)
    for rate in (None, 1e-7):
        changed = method.with_settings(on=False, rate=rate)
        assert parse_method(changed.text, {"mine": method}) == changed != method
