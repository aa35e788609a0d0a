import numpy as np
import pytest
from sklearn.linear_model import RidgeCV

from backvalley.core.learn.ridge import _PENALTIES, TunedRidge


@pytest.mark.parametrize("width", [5, 60])
def test_agrees_with_scikit_learn(width):
    rng = np.random.default_rng(width)
    X = rng.normal(3, 1, size=(30, width)) * 0.8 ** np.arange(width)
    Y = X @ rng.normal(size=(width, 4)) + rng.normal(size=(30, 4))
    ours = TunedRidge().fit(X, Y)
    theirs = RidgeCV(_PENALTIES * len(X) * X.var(axis=0).sum()).fit(X, Y)
    assert ours.alpha_ == pytest.approx(theirs.alpha_)
    assert ours.predict(X + 1) == pytest.approx(theirs.predict(X + 1))
