"""Clinical measures side by side: before, predicted with its range, and actual."""

import math
from dataclasses import dataclass

import numpy as np

from ..geometry.measures import MEASURES, RIB_HUMP, Measure, measure_curves
from ..geometry.surface_rotation import rib_hump
from ..model.arrays import Floats
from ..model.cohort import Case
from ..model.prediction import Prediction
from ..model.progress import Progress, silent
from ..model.table import Cell, Table
from .admission import is_stray
from .forecaster import Forecaster, error_mm


@dataclass(frozen=True)
class MeasureRow:
    """NaN is a value that is not known."""

    measure: Measure
    before: float
    predicted: float
    range: tuple[float, float] | None
    actual: float


def measure_sheet(
    forecaster: Forecaster, case: Case, prediction: Prediction | None
) -> list[MeasureRow]:
    points = forecaster.study.settings.points
    curves = (
        case.before.curve.resampled(points),
        prediction.curve.points if prediction else None,
        case.after.curve.resampled(points) if case.after else None,
    )
    before, predicted, actual = map(_measures, curves)
    measures = list(MEASURES)
    rotation = forecaster.hump.measured(case.before)
    rotation_after = forecaster.hump.measured(case.after)
    if rotation is not None:
        before[RIB_HUMP.key] = rib_hump(rotation)
        if prediction and prediction.rotation_change is not None:
            predicted[RIB_HUMP.key] = rib_hump(rotation + prediction.rotation_change)
    if rotation_after is not None:
        actual[RIB_HUMP.key] = rib_hump(rotation_after)
    if rotation is not None or rotation_after is not None:
        measures.append(RIB_HUMP)
    return [
        MeasureRow(
            measure,
            before.get(measure.key, math.nan),
            predicted.get(measure.key, math.nan),
            prediction.ranges.get(measure.key) if prediction else None,
            actual.get(measure.key, math.nan),
        )
        for measure in measures
    ]


def measure_table(
    forecaster: Forecaster, key: str | None, progress: Progress = silent, *, ids: bool = True
) -> Table:
    """A row for each case and measure, in numbers and in words. With no `key`, no predictions."""
    cohort = forecaster.study.cohort
    rows: list[list[Cell]] = []
    strays: set[Cell] = set()
    for number, case in enumerate(cohort.cases, 1):
        progress(number - 1, len(cohort), "Measuring every case")
        name = case.id if ids else number
        if is_stray(case):
            strays.add(name)
        prediction = forecaster.predict(case, key, tube=False) if key else None
        error = error_mm(case, prediction) if prediction else None
        for row in measure_sheet(forecaster, case, prediction):
            measure, values = row.measure, (row.before, row.predicted, row.actual)
            numbers = (*values, *(row.range or (math.nan, math.nan)))
            rows.append(
                [
                    *(name, measure.label, measure.unit),
                    *(None if np.isnan(value) else value for value in numbers),
                    *(None if np.isnan(value) else measure.describe(value) for value in values),
                    measure.describe_range(*row.range) if row.range else None,
                    *(prediction.method if prediction else None, error),
                ]
            )
    stages = (cohort.stages[0], "predicted", cohort.stages[1])
    header = [
        *("id" if ids else "case", "measure", "unit", *stages, "range_low", "range_high"),
        *(f"{column} in words" for column in (*stages, "range")),
        *("method", "curve_error_mm"),
    ]
    if cohort.synthetic or not strays:
        return Table(header, rows).labelled(cohort.synthetic)
    marks = ("synthetic" if row[0] in strays else None for row in rows)
    return Table([*header, "data"], [[*row, mark] for row, mark in zip(rows, marks, strict=True)])


def _measures(points: Floats | None) -> dict[str, float]:
    if points is None:
        return {}
    return {key: float(values[0]) for key, values in measure_curves(points[None]).items()}
