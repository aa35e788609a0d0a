"""What a report says. It names one patient, and no file."""

import math
from dataclasses import dataclass
from datetime import date

from ...geometry.measures import MISSING
from ...model.errors import InputError
from ...model.prediction import Prediction
from ...model.stages import is_surgical, stage_days, stage_title, stage_words
from ...study.forecaster import Forecaster, error_mm
from ...study.history import visit_sheet
from ...study.measure_sheet import MeasureRow, measure_sheet, same_note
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
_UNCONFIRMED = (
    "Unconfirmed landmarks: C7 and L5 were proposed by the software, and nobody has checked them."
)
_MOST_VISITS = 5


@dataclass(frozen=True, eq=False)
class Content:
    subject: Subject
    title: str
    byline: str
    flags: tuple[str, ...]
    # The header, then a row for each measure.
    table: tuple[tuple[str, ...], ...]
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
    notes = dict.fromkeys(filter(None, (row.note for row in rows)))
    return Content(
        subject,
        title if is_surgical(cohort.stages) else f"Prediction of “{later}”",
        f"{made} {day.day} {day:%B %Y}  ·  Method: {prediction.method}",
        _flags(subject, prediction),
        _table(subject, prediction, rows),
        _trust(subject, prediction),
        " ".join([*notes, same_note(row.measure for row in rows), SMALL_PRINT]),
    )


def measures_content(forecaster: Forecaster, case_id: str, stage: str | None) -> Content:
    """With no prediction. `stage` is that of the visit whose maps are drawn, if any."""
    cohort, day = forecaster.study.cohort, date.today()
    subject, visits = Subject(cohort, cohort[case_id], None), cohort.patient(case_id).visits
    sheet = visit_sheet(forecaster, case_id, stage, _MOST_VISITS)
    shown = [visits[each] for each in sheet.stages]
    table = [("Measure", *map(stage_title, sheet.stages), "A change is over")]
    if any(visit.date for visit in shown):
        table += [("Date", *(str(visit.date or MISSING) for visit in shown), "")]
    raised = {
        "Synthetic data: this back is simulated.": subject.synthetic,
        _UNCONFIRMED: not all(visit.confirmed for visit in shown),
    }
    corrected = [f"“{stage_words(each)}”" for each in sheet.stages if visits[each].landmarks]
    notes = [f"Landmarks were corrected by hand at {', '.join(corrected)}."] * bool(corrected)
    notes += [f"{len(shown)} of {len(visits)} visits are shown."] * (len(shown) < len(visits))
    notes += [same_note(sheet.values), SMALL_PRINT]
    maps = f"  ·  Maps of the visit “{stage_words(stage)}”, from behind" if stage else ""
    return Content(
        subject,
        "Measures of the back",
        f"Made on {day.day} {day:%B %Y}{maps}  ·  Nothing here is a prediction",
        tuple(flag for flag, on in raised.items() if on),
        (*table, *map(sheet.words, sheet.values)),
        (),
        " ".join(notes),
    )


def _flags(subject: Subject, prediction: Prediction) -> tuple[str, ...]:
    case = subject.case
    raised = {
        "Synthetic data: the cohort or this back is simulated, so the prediction says nothing "
        "about a real patient.": subject.synthetic,
        "Unusual back: it is farther from the cohort than nearly all of its members are, so the "
        "prediction and its range may not hold.": prediction.unusual,
        _UNCONFIRMED: not all(visit.confirmed for visit in (case.before, case.after) if visit),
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
    table += [(row.measure.label, *row.marked) for row in rows]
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
