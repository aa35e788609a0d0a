"""Large-margin nearest-neighbour metrics, for regression and for classification."""

import warnings
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any, ClassVar, Literal, Self, get_args

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import type_of_target

from ..model.arrays import Floats, Ints
from ..model.errors import InputError
from .estimator import checked_cases, require_choice, require_count, validated
from .mahalanobis import MahalanobisLearner, Whitening
from .margin.distances import Distances
from .margin.fit import SOLVERS, Solver, best_metric
from .margin.triplets import (
    Indicator,
    Mining,
    Rule,
    label_rule,
    mine,
    nearest_targets,
    outcome_rule,
    stratified_sample,
)

Targets = Literal["input", "outcome"]


class _LargeMargin(MahalanobisLearner):
    """The fit that both learners share once they have their targets and their rule.

    Attributes:
        objective_: the loss at `components_`, over the sampled cases and the mined triplets.
        gap_: no metric's loss on that problem is below (1 - gap_) * objective_.
        history_: the least loss so far, at the start and after each of `n_iter_` rounds.
        sample_: the cases that were fitted: all of them, unless `sample` is set.
        targets_: a row of case indices for each case in `sample_`, the nearest first.
    """

    n_targets: int
    mu: float
    n_components: int | None
    margin: float
    solver: Solver
    mining: Mining
    n_impostors: int
    sample: int | None
    tol: float
    max_iter: int
    random_state: int | None

    _choices: ClassVar[dict[str, Any]] = {"solver": Solver, "mining": Mining}

    def _check_settings(self) -> None:
        for name, literal in self._choices.items():
            require_choice(name, getattr(self, name), get_args(literal))
        for name in ("n_targets", "n_components", "n_impostors", "sample", "max_iter"):
            if getattr(self, name) is not None or name not in ("n_components", "sample"):
                require_count(name, getattr(self, name))
        for name, most in (("mu", 1), ("tol", 1), ("margin", np.inf)):
            value = getattr(self, name)
            if not (isinstance(value, Real) and 0 < float(value) < most):
                limits = "above 0 and below 1" if most == 1 else "above 0"
                raise InputError(f"{name} cannot be {value!r}.", f"Give a number {limits}.")

    def _sampled(self, strata: Floats | Ints) -> Ints:
        """The cases to fit, of which there must be enough."""
        count = min(len(strata), self.sample or len(strata))
        if count < self.n_targets + 2:
            raise InputError(
                f"A metric with {self.n_targets} targets needs at least {self.n_targets + 2} "
                f"cases, and has {'1 sample' if count == 1 else count}.",
                "Add cases or lower n_targets.",
            )
        if count == len(strata):
            return np.arange(count)
        return stratified_sample(strata, count, check_random_state(self.random_state))

    def _learn(
        self, cases: Ints, inputs: Floats, distances: Distances, targets: Ints, rule: Rule
    ) -> Self:
        whitening = Whitening.of(inputs, self.n_components)
        solution = best_metric(
            whitening.apply(inputs),
            whitening.spreads,
            targets,
            mine(rule, distances, targets, self.mining, self.n_impostors),
            self.mu,
            partial(SOLVERS[self.solver], tol=self.tol, rounds=self.max_iter),
        )
        self._keep(whitening, solution.factor * np.sqrt(self.margin))
        self.sample_, self.targets_ = cases, cases[targets]
        self.history_ = np.array(solution.history) * self.mu * self.margin
        self.objective_ = float(self.history_[-1])
        self.n_iter_ = len(self.history_) - 1
        self.gap_ = solution.gap
        if not solution.converged:
            warnings.warn(
                f"The metric had not converged after {self.n_iter_} rounds: its loss may be up to "
                f"{100 * self.gap_:.2g}% above the least possible. Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


@dataclass(eq=False, repr=False)
class RegressionLMNN(_LargeMargin):
    """A metric under which near inputs have near outcomes (Assi, Labelle and Cheriet, 2014).

    Args:
        n_targets: how many neighbours each case pulls towards itself.
        mu: the weight of pushing impostors away; pulling targets has 1 - mu.
        n_components: how many principal components of the inputs to use, or None for all.
        targets: whether targets are the nearest cases by "input" or by "outcome".
        indicator: "impostor" pushes away cases whose outcome is farther than the target's
            (the paper's eq. 6.1); "printed" also those whose input is (eqs. 6.2 to 6.4).
        margin: scales the metric, and changes no neighbour.
        solver: "lbfgs", or "sdp" for the far slower reference in cvxpy.
        mining: "all" triplets, or for each target the `n_impostors` nearest impostors ("hard"),
            or the nearest of those beyond the target ("semi-hard").
        sample: fit on this many cases, spread over the outcomes' first principal component.
        tol: the `gap_` to reach, within `max_iter` rounds.
        random_state: seeds the sample. Nothing else is random.
    """

    _choices: ClassVar[dict[str, Any]] = {
        **_LargeMargin._choices,
        "targets": Targets,
        "indicator": Indicator,
    }

    n_targets: int = 3
    mu: float = 0.5
    n_components: int | None = 20
    targets: Targets = "input"
    indicator: Indicator = "impostor"
    margin: float = 1.0
    solver: Solver = "lbfgs"
    mining: Mining = "all"
    sample: int | None = None
    random_state: int | None = 0
    n_impostors: int = 10
    tol: float = 1e-3
    max_iter: int = 100

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `X`, (cases, features), and outcomes `y`, (cases,) or (cases, outputs)."""
        self._check_settings()
        inputs, outcomes = checked_cases(self, X, y)
        outcomes = outcomes.reshape(len(inputs), -1)
        if len(outcomes) > 1 and (outcomes == outcomes[0]).all():
            raise InputError(
                "Every case has the same outcome.", "A metric needs outcomes that differ."
            )
        sampling = self.sample is not None and self.sample < len(outcomes)
        strata = Whitening.of(outcomes, 1).apply(outcomes) if sampling else outcomes
        cases = self._sampled(strata[:, 0])
        inputs = inputs[cases]
        by_input, by_outcome = Distances(inputs), Distances(outcomes[cases])
        targets = nearest_targets(
            by_input if self.targets == "input" else by_outcome, self.n_targets
        )
        rule = outcome_rule(by_input, by_outcome, targets, self.indicator)
        return self._learn(cases, inputs, by_input, targets, rule)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


@dataclass(eq=False, repr=False)
class LMNN(_LargeMargin):
    """A metric under which near inputs have the same label (Weinberger and Saul, 2009).

    Targets are the nearest inputs of the same label, and impostors are the cases of every other.
    Where a label has too few cases, `targets_` is padded with the case itself, which adds nothing
    to the loss. `sample` keeps each label's share. Other settings are as in `RegressionLMNN`.
    """

    n_targets: int = 3
    mu: float = 0.5
    n_components: int | None = None
    margin: float = 1.0
    solver: Solver = "lbfgs"
    mining: Mining = "all"
    sample: int | None = None
    random_state: int | None = 0
    n_impostors: int = 10
    tol: float = 1e-3
    max_iter: int = 100

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from `X`, (cases, features), and labels `y`, (cases,)."""
        self._check_settings()
        inputs, names = validated(self, X, y)
        if (kind := type_of_target(names)) not in ("binary", "multiclass"):
            raise InputError(
                f"Unknown label type: {kind}.",
                "Labels are text or whole numbers. For measurements, use RegressionLMNN.",
            )
        labels = np.unique(names, return_inverse=True)[1]
        cases = self._sampled(labels)
        inputs, labels = inputs[cases], labels[cases]
        if (labels == labels[0]).all():
            raise InputError("Every case has the same label.", "A metric needs at least two.")
        if np.bincount(labels).max() == 1:
            raise InputError("No two cases share a label.", "For measurements, use RegressionLMNN.")
        by_input = Distances(inputs)
        targets = nearest_targets(by_input, self.n_targets, labels)
        return self._learn(cases, inputs, by_input, targets, label_rule(labels, targets))
