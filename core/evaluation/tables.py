"""An evaluation's numbers as tables. They carry case numbers, never IDs."""

import numpy as np

from ..model.curve import LEVELS, level_at
from ..model.table import Cell, Table
from .evaluation import Evaluation
from .scores import Comparison, Score, comparisons, scores, subgroups
from .statistics import known

_NO_INTERVAL = (None, None)
_SCORE_COLUMNS = (
    "method",
    "settings",
    "cases",
    "rmse",
    "rmse_low",
    "rmse_high",
    "rmse_mm",
    "rmse_mm_low",
    "rmse_mm_high",
    "mid_lumbar_mean",
    "mid_lumbar_sd",
    "violation_rate",
    "tube_radius_mm",
)


def all_tables(evaluation: Evaluation) -> dict[str, Table]:
    """By the name of the file that each belongs in."""
    compared = comparisons(evaluation)
    tables = {
        "scores": score_table(evaluation),
        "pointwise": pointwise_table(evaluation),
        "case_errors": case_table(evaluation),
    }
    if compared:
        tables["comparisons"] = comparison_table(compared)
        tables["level_tests"] = level_table(compared)
    return {name: table.labelled(evaluation.cohort.synthetic) for name, table in tables.items()}


def score_table(evaluation: Evaluation) -> Table:
    cases = len(evaluation.dataset)
    return Table(_SCORE_COLUMNS, [_score_row(score, cases) for score in scores(evaluation)])


def readable_scores(scored: list[Score], coverage: float) -> Table:
    """Rounded, for people to read."""
    rows: list[list[Cell]] = [
        [
            *(score.method.label, f"{score.rmse:.4f}", f"{score.rmse_mm:.1f}"),
            score.interval_mm and "{:.1f} to {:.1f}".format(*score.interval_mm),
            None if score.violation_rate is None else f"{score.violation_rate:.1%}",
            None if score.tube_radius_mm is None else f"{score.tube_radius_mm:.1f}",
        ]
        for score in scored
    ]
    header = ["method", "rmse", "mm", "95% interval", "violations", f"{coverage:.0%} tube, mm"]
    return Table(header, rows)


def subgroup_table(evaluation: Evaluation, attribute: str) -> Table:
    # A subgroup's patients get the whole cohort's tube, so its last column does not apply.
    rows = [
        [name, *row[:-1]]
        for name, members in subgroups(evaluation, attribute).items()
        for row in score_table(evaluation.subset(members)).rows
    ]
    return Table([attribute, *_SCORE_COLUMNS[:-1]], rows)


def pointwise_table(evaluation: Evaluation) -> Table:
    rows: list[list[Cell]] = []
    for method in evaluation.methods:
        in_spans = evaluation.errors(method.key).mean(axis=0)
        in_mm = evaluation.errors(method.key, "mm").mean(axis=0)
        for position, error, mm in np.column_stack(
            [evaluation.positions, in_spans, in_mm]
        ).tolist():
            rows.append([method.label, position, 90 * position, level_at(position), error, mm])
    return Table(["method", "position", "angle", "level", "mean_error", "mean_error_mm"], rows)


def case_table(evaluation: Evaluation) -> Table:
    numbers = [evaluation.cohort.number(case_id) for case_id in evaluation.dataset.ids]
    spans = evaluation.dataset.spans.tolist()
    rows: list[list[Cell]] = [
        [number, method.label, error, error * span]
        for method in evaluation.methods
        for number, error, span in zip(
            numbers, evaluation.case_errors(method.key).tolist(), spans, strict=True
        )
    ]
    return Table(["case", "method", "rmse", "rmse_mm"], rows)


def comparison_table(compared: list[Comparison]) -> Table:
    header = ["first", "second", "difference", "difference_mm", "low_mm", "high_mm"]
    return Table(
        [*header, "p_corrected", "mid_lumbar_two_sample_p"],
        [
            [
                *(c.first.label, c.second.label, c.difference, c.difference_mm),
                *(*(c.interval_mm or _NO_INTERVAL), known(c.p), known(c.mid_lumbar_p)),
            ]
            for c in compared
        ],
    )


def level_table(compared: list[Comparison]) -> Table:
    rows: list[list[Cell]] = [
        [c.first.label, c.second.label, level, float(difference), float(p)]
        for c in compared
        for level, difference, p in zip(LEVELS, c.level_difference, c.level_p, strict=True)
        if not np.isnan(p)
    ]
    return Table(["first", "second", "level", "difference", "p_corrected"], rows)


def _score_row(score: Score, cases: int) -> list[Cell]:
    return [
        *(score.method.label, score.method.text, cases),
        *(score.rmse, *(score.interval or _NO_INTERVAL)),
        *(score.rmse_mm, *(score.interval_mm or _NO_INTERVAL)),
        *(score.mid_lumbar_mean, score.mid_lumbar_sd, score.violation_rate, score.tube_radius_mm),
    ]
