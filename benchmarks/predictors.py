"""Kriging's error beside tuned scikit-learn regressors on the same folds, and its memory.

Run as `python -m benchmarks.predictors`; `--leave-one-out` adds the slower table on real spines.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV, KFold, LeaveOneOut
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from backvalley import load_cohort
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.dataset import Dataset
from backvalley.core.evaluation.fitting import features
from backvalley.core.learn.kriging import Kriging
from backvalley.core.learn.registry import parse_method
from backvalley.core.model.arrays import Floats, Ints
from backvalley.core.model.cohort import Cohort

from .harness import Run, measure, real_data, report

PEERS = ("RidgeCV", "partial least squares", "kernel ridge", "extra trees")
WITHOUT_LENGTH = ("RidgeCV, shape alone", "ridge", "lmnn")


@dataclass(frozen=True)
class Task:
    name: str
    inputs: Floats
    outcomes: Floats
    n_points: int | None
    splits: list[tuple[Ints, Ints]]
    curves: Dataset | None = None

    def columns(self, name: str, rows: Ints, train: Ints) -> Floats:
        """Kriging reads the trunk's length too, so every peer is given it."""
        if self.curves is None or name in WITHOUT_LENGTH:
            return self.inputs[rows]
        return features(self.curves.subset(rows), self.curves.subset(train), with_length=True)


def ten_folds(cases: int) -> list[tuple[Ints, Ints]]:
    return list(KFold(10, shuffle=True, random_state=0).split(np.arange(cases)))


def curve_task(name: str, cohort: Cohort) -> Task:
    data = Dataset.of(cohort)
    cases, width = data.outcomes.shape
    return Task(name, data.inputs, data.outcomes, width // 3, ten_folds(cases), data)


def small_cohorts(task: Task, cases: int = 40) -> Task:
    """Ten draws of a few training cases, each tested on all the rest."""
    orders = [np.random.default_rng(seed).permutation(len(task.inputs)) for seed in range(10)]
    splits = [(order[:cases], order[cases:]) for order in orders]
    return replace(task, name=f"{task.name}, {cases} cases", splits=splits)


def real_tasks() -> Iterator[Task]:
    if (folder := real_data()) is None:
        return
    for stages in (("back", "spine"), ("spine", "back")):
        cohort = load_cohort(folder / "back-to-spine" / "curves.csv", axes="LPS", stages=stages)
        yield curve_task(" to ".join(stages), cohort)
    inputs, outcomes = (
        np.loadtxt(folder / "adelaide" / name, delimiter=",", skiprows=1)[:, 1:]
        for name in ("X.csv", "Y.csv")
    )
    yield Task("adelaide", inputs, outcomes, None, ten_folds(len(inputs)))


def estimator(name: str, X: Floats, n_points: int | None) -> Any:
    """Each peer is tuned inside the training fold, on a grid scaled to its inputs."""
    variance = X.var(axis=0).sum()

    def tuned(model: Any, **grid: Any) -> GridSearchCV:
        folds = KFold(3, shuffle=True, random_state=0)
        return GridSearchCV(model, grid, scoring="neg_mean_squared_error", cv=folds)

    match name:
        case "kriging":
            return Kriging(n_points=n_points)
        case "RidgeCV" | "RidgeCV, shape alone":
            return RidgeCV(variance * np.logspace(-4, 3, 29))
        case "partial least squares":
            return tuned(PLSRegression(scale=False), n_components=[2, 3, 4, 6, 8, 11, 15])
        case "kernel ridge":
            grid = {"gamma": np.logspace(-3, 0, 4) / variance, "alpha": np.logspace(-4, 0, 5)}
            centring = StandardScaler(with_std=False)
            return TransformedTargetRegressor(
                tuned(KernelRidge(kernel="rbf"), **grid), transformer=centring
            )
        case "extra trees":
            # Splitting on the outcomes' leading components gives nearly the same trees far sooner.
            forest = tuned(ExtraTreesRegressor(50, random_state=0), min_samples_leaf=[1, 3, 8])
            leading = PCA(0.999, svd_solver="full")
            return TransformedTargetRegressor(forest, transformer=leading, check_inverse=False)
    return parse_method(name).build(n_points or 0)


def errors(name: str, task: Task) -> Floats:
    """Each held-out case's RMS error: over its 3D points, or else over its columns."""
    squares = []
    for train, test in task.splits:
        X, Y = task.columns(name, train, train), task.outcomes[train]
        fitted = estimator(name, X, task.n_points).fit(X, Y)
        predicted = fitted.predict(task.columns(name, test, train))
        squares.append(((predicted - task.outcomes[test]) ** 2).sum(axis=1))
    return np.sqrt(np.concatenate(squares) / (task.n_points or task.outcomes.shape[1]))


def compare(task: Task, rivals: tuple[str, ...]) -> None:
    def scored(name: str) -> Run:
        return measure(lambda: errors(name, task).mean())

    ours = scored("kriging")
    report(f"{task.name}: kriging", ours, note=f"rmse {ours.result:.5g}")
    for name in rivals:
        run = scored(name)
        note = f"rmse {run.result:.5g}; kriging has {ours.result / run.result:.3f} of it"
        report(f"{task.name}: {name}", run, ("kriging", ours), note)


def main() -> None:
    with threadpool_limits(1):
        large = curve_task("synthetic, 10,000 cases", demo_cohort(10_500, 2, surfaces=False))
        fresh = [(np.arange(10_000), np.arange(10_000, 10_500))]
        compare(replace(large, splits=fresh), ("RidgeCV",))
        del large
        synthetic = curve_task("synthetic", demo_cohort(141, 1, surfaces=False))
        for task in (*real_tasks(), synthetic):
            compare(task, (*PEERS, WITHOUT_LENGTH[0], "lmnn"))
            if task.n_points:
                compare(small_cohorts(task), (*PEERS, WITHOUT_LENGTH[0]))
            if task.name == "back to spine" and "--leave-one-out" in sys.argv:
                splits = list(LeaveOneOut().split(task.inputs))
                loo = replace(task, name=f"{task.name}, leave-one-out", splits=splits)
                compare(loo, ("RidgeCV", "ridge", "lmnn"))


if __name__ == "__main__":
    main()
