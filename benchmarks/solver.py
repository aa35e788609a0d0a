"""The fast solver beside the whole problem in cvxpy, and at ten and seventy times the cases."""

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from backvalley import load_cohort
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.dataset import Dataset
from backvalley.core.evaluation.evaluation import evaluate
from backvalley.core.learn.lmnn import RegressionLMNN
from backvalley.core.learn.mahalanobis import Whitening
from backvalley.core.learn.registry import PAPER_METHODS
from backvalley.core.model.arrays import Floats
from backvalley.core.model.cohort import Cohort

from .harness import Run, measure, real_data, report

CDIST_CALLS = 200


def usual_cohort() -> tuple[str, Cohort]:
    """141 real patients if they are at hand, or else as many synthetic ones."""
    if folder := real_data():
        return "real", load_cohort(
            folder / "back-to-spine" / "curves.csv", axes="LPS", stages=("back", "spine")
        )
    return "synthetic", demo_cohort(cases=141, seed=0, surfaces=False)


def whole_problem(inputs: Floats, outcomes: Floats) -> Run:
    """The default problem, all its triplets in one constraint, solved by Clarabel.

    The run's result is the objective. Nothing here uses the solvers' own code.
    """
    import cvxpy as cp

    settings = RegressionLMNN()

    def solve() -> float:
        points = Whitening.of(inputs, settings.n_components).apply(inputs)
        by_input, by_outcome = cdist(inputs, inputs), cdist(outcomes, outcomes)
        np.fill_diagonal(by_input, np.inf)
        targets = by_input.argsort(kind="stable")[:, : settings.n_targets]
        to_target = np.take_along_axis(by_outcome, targets, axis=1)
        anchor, rank, impostor = np.nonzero(by_outcome[:, None] > to_target[:, :, None])

        def outer(steps: Floats) -> Floats:
            return (steps[..., :, None] * steps[..., None, :]).reshape(*steps.shape[:-1], -1)

        near = outer(points[:, None] - points[targets])
        rows = outer(points[anchor] - points[impostor]) - near[anchor, rank]
        metric = cp.Variable((points.shape[1],) * 2, PSD=True)
        flat, slack = cp.vec(metric, order="C"), cp.Variable(len(rows), nonneg=True)
        loss = (1 - settings.mu) * near.sum(axis=(0, 1)) @ flat + settings.mu * cp.sum(slack)
        program = cp.Problem(cp.Minimize(loss), [rows @ flat >= settings.margin - slack])
        return float(program.solve(solver=cp.CLARABEL))

    return measure(solve)


def beside_cvxpy(kind: str, data: Dataset) -> Run:
    """Report a fit beside the whole problem, whose run is returned."""
    with threadpool_limits(1):
        fast = measure(lambda: RegressionLMNN().fit(data.inputs, data.outcomes), repeats=51)
    whole = whole_problem(data.inputs, data.outcomes)
    cases = f"{len(data.inputs)} {kind} cases"
    report(f"Whole problem in cvxpy, {cases}", whole, note=f"objective {whole.result:.3f}")
    objective = fast.result.objective_
    note = f"objective {objective:.3f} ({objective / whole.result - 1:+.3%})"
    report(f"Fit on one core, {cases}", fast, ("cvxpy", whole), note)
    return whole


def beside_cdist() -> None:
    data = Dataset.of(demo_cohort(cases=1410, seed=1, surfaces=False))
    points = Whitening.of(data.inputs, 20).apply(data.inputs)
    with threadpool_limits(1):
        calls = measure(lambda: sum(len(cdist(points, points)) for _ in range(CDIST_CALLS)))
        fit = measure(lambda: RegressionLMNN().fit(data.inputs, data.outcomes), repeats=3)
    baseline = (f"{CDIST_CALLS} cdist calls", calls)
    report("Fit on one core, 1,410 synthetic cases", fit, baseline, f"gap {fit.result.gap_:.3%}")


def ten_thousand() -> None:
    data = Dataset.of(demo_cohort(cases=10_000, seed=2, surfaces=False))
    for mining in ("all", "hard", "semi-hard"):
        fit = measure(lambda m=mining: RegressionLMNN(mining=m).fit(data.inputs, data.outcomes))
        note = f"gap {fit.result.gap_:.3%}"
        report(f"Fit, 10,000 synthetic cases, mining {mining}", fit, note=note)


def main() -> None:
    # cvxpy goes last: the memory that it leaves behind would count against the others.
    beside_cdist()
    ten_thousand()
    kind, cohort = usual_cohort()
    # The first leave-one-out starts the workers, as a command does; the second reuses them.
    cold, warm = (measure(lambda: evaluate(cohort, PAPER_METHODS)) for _ in range(2))
    whole = beside_cvxpy(kind, Dataset.of(cohort))
    for name, run in (("starting the workers", cold), ("with workers running", warm)):
        report(f"Leave-one-out of the paper's methods, {name}", run, ("cvxpy", whole))


if __name__ == "__main__":
    main()
