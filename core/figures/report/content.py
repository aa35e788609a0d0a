"""What a report says. It names one patient, and no file."""

import math
from dataclasses import dataclass

from ...model.errors import InputError
from ...model.prediction import Prediction
from ...model.stages import is_surgical, stage_days, stage_words
from ...study.forecaster import Forecaster, error_mm
from ...study.measure_sheet import UNCHANGED_NOTE, MeasureRow, measure_sheet
from ...study.study import Study
from ..scenes.subject import Subject, stage_names

RESEARCH_USE = (
    "For research use only. backvalley is not a medical device, has not been validated on "
    "surgical outcomes, and gives no advice on treatment."
)
SMALL_PRINT = (
    "Right and left are the patient's. Measures describe the skin, against the true "
    "vertical: they are not radiographic or Cobb angles. Vertebral levels are approximate."
)


@dataclass(frozen=True, eq=False)
class Content:
    subject: Subject
    title: str
    byline: str
    flags: tuple[str, ...]
    # The header, then a row for each measure.
    table: tuple[tuple[str, ...], ...]
    # The row and column of each value in it that is no detectable change.
    unchanged: frozenset[tuple[int, int]]
    # Each a heading and a paragraph.
    trust: tuple[tuple[str, str], ...]
    small_print: str


def saved_prediction(study: Study, case_id: str, key: str | None) -> Prediction | None:
    """The one made before the outcome was known, unless another method is asked for."""
    saved = study.saved_predictions.get(case_id)
    return saved if saved and (key is None or study.method(key).label == saved.method) else None


def content_of(
    forecaster: Forecaster, case_id: str, key: str | None, *, afresh: bool = False
) -> Content:
    cohort = forecaster.study.cohort
    case = cohort[case_id]
    saved = None if afresh else saved_prediction(forecaster.study, case_id, key)
    prediction = saved or forecaster.predict(case, key)
    subject = Subject(cohort, case, prediction, full=True)
    for stage in subject.scanned:
        subject.mesh(stage)
    later = stage_words(cohort.stages[1])
    when = f"{later} " if stage_days(later) is not None else ""
    title = f"Predicted back {when}after surgery"
    made = "Prediction as saved on" if saved else "Predicted on"
    day, sheet = prediction.made_on, measure_sheet(forecaster, case, prediction)
    rows = [row for row in sheet if row.measure.is_clinical]
    return Content(
        subject,
        title if is_surgical(cohort.stages) else f"Prediction of “{later}”",
        f"{made} {day.day} {day:%B %Y}  ·  Method: {prediction.method}",
        _flags(subject, prediction),
        _table(subject, prediction, rows),
        frozenset(
            (r, c) for r, row in enumerate(rows, 1) for c, on in enumerate(row.unchanged, 1) if on
        ),
        _trust(subject, prediction),
        " ".join(
            [*dict.fromkeys(filter(None, (row.note for row in rows))), UNCHANGED_NOTE, SMALL_PRINT]
        ),
    )


def _flags(subject: Subject, prediction: Prediction) -> tuple[str, ...]:
    case = subject.case
    raised = {
        "Synthetic data: the cohort or this back is simulated, so the prediction says nothing "
        "about a real patient.": subject.synthetic,
        "Unusual back: it is farther from the cohort than nearly all of its members are, so the "
        "prediction and its range may not hold.": prediction.unusual,
        "Unconfirmed landmarks: C7 and L5 were proposed by the software, and nobody has checked "
        "them.": not all(visit.confirmed for visit in (case.before, case.after) if visit),
        "A surface file could not be read, so that trunk is not shown.": bool(subject.problems),
    }
    return (*(flag for flag, on in raised.items() if on), *prediction.notes)


def _table(
    subject: Subject, prediction: Prediction, rows: list[MeasureRow]
) -> tuple[tuple[str, ...], ...]:
    names = stage_names(subject.cohort)
    range_name = f"{prediction.coverage:.0%} range"
    table: list[tuple[str, ...]]
    table = [("Measure", names["before"], "Predicted", range_name, f"{names['after']}, actual")]
    table += [(row.measure.label, *row.words) for row in rows]
    return tuple(line if subject.case.after else line[:-1] for line in table)


def _trust(subject: Subject, prediction: Prediction) -> tuple[tuple[str, str], ...]:
    accuracy = prediction.accuracy
    low, high = accuracy.interval_mm
    parts = {
        "Measured accuracy": f"On {accuracy.cases} {subject.cohort.members}, each held out "
        f"({accuracy.folds}), "
        f"this method missed the true curve by {accuracy.rmse_mm:.1f} mm on average (RMS along "
        f"the curve; 95% interval {low:.1f} to {high:.1f} mm).",
        "The range": "None is drawn: the cohort is too small.",
    }
    if prediction.radius is not None:
        parts["The range"] = (
            f"The tube is sized to hold the whole true curve for {prediction.coverage:.0%} of "
            f"patients like the cohort's. It reaches {prediction.radius.max():.0f} mm to each "
            "side at its widest. Each measure's range has that chance on its own."
        )
    if (error := error_mm(subject.case, prediction)) is not None:
        unseen = ", without having seen the outcome" if prediction.held_out else ""
        parts["This patient"] = f"The prediction missed the true curve by {error:.1f} mm{unseen}."
        if math.isfinite(distance := _surface_error(subject)):
            parts["This patient"] += (
                f" The predicted back lies {distance:.1f} mm from the true one."
            )
    return tuple(parts.items())


def _surface_error(subject: Subject) -> float:
    try:
        return subject.surface_error()
    except InputError:
        return math.nan
