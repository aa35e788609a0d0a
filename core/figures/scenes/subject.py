"""One patient's curves and trunks, each moved so that L5 is at the origin."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from ...geometry.skin import on_vertices
from ...geometry.surface_distance import signed_distance
from ...model.arrays import Floats
from ...model.cohort import Case, Cohort, Visit
from ...model.curve import Curve
from ...model.errors import InputError
from ...model.prediction import Prediction
from ...model.stages import Task, stage_key, stage_named, stage_title
from ...model.surface import Surface
from ...study.forecaster import Forecaster
from ...study.predicted_surface import (
    bent,
    predicted_surface,
    skin_of,
    surface_error,
    visit_surface,
)
from ..look import AFTER, BEFORE, EARLIER, PREDICTED
from .meshes import Mesh, painted_mesh, visit_mesh
from .scene import LineStyle

CurveRole = Literal["before", "predicted", "after"]
STAGES: tuple[CurveRole, ...] = ("before", "predicted", "after")
COLOURS: dict[CurveRole, str] = {"before": BEFORE, "predicted": PREDICTED, "after": AFTER}
STYLES: dict[CurveRole, LineStyle] = {"before": "dotted", "predicted": "dashed", "after": "solid"}
_ORIGIN = np.zeros(3)


def is_before(cohort: Cohort, stage: str) -> bool:
    """Whether the stage is drawn in blue: it is before surgery, or is what is predicted from."""
    return stage == cohort.stages[0] or stage_key(stage) == "pre"


def stage_names(shown: "Cohort | Subject") -> dict[CurveRole, str]:
    before, after = map(stage_title, shown.stages)
    return {"before": before, "predicted": "Predicted", "after": after}


def shown_prediction(forecaster: Forecaster, case: Case, key: str | None) -> Prediction | None:
    """The current one, if any. A new patient's outcome is judged by the one that was saved."""
    study = forecaster.study
    saved = None if case.trains else study.saved_predictions.get(case.id)
    if (saved and case.after) or not study.methods:
        return saved
    key = key or forecaster.default_key
    return (
        forecaster.predict(case, key)
        if study.result(key) and not forecaster.refusal(case)
        else saved
    )


def curves_of(case: Case, prediction: Prediction | None = None) -> dict[CurveRole, Curve]:
    holders: list[Visit | Prediction | None] = [case.before, prediction, case.after]
    return {
        stage: holder.curve.starting_at(_ORIGIN)
        for stage, holder in zip(STAGES, holders, strict=True)
        if holder
    }


@dataclass(frozen=True, eq=False)
class Subject:
    """Loads what it is asked for, once. With `full`, meshes keep every triangle."""

    cohort: Cohort
    case: Case
    prediction: Prediction | None
    full: bool = False
    # The stages of the case's two visits, where they are not the task's.
    visits: Task | None = None
    # Whether meshes are made fine enough to show the scans' own colours.
    is_painted: bool = False
    # Gives `Forecaster.uncertainty` for the prediction. None where that is not a current one.
    uncertainty_of: Callable[[], Floats] | None = None
    # Why a stage's surface could not be read.
    problems: dict[CurveRole, InputError] = field(default_factory=dict, init=False)
    _meshes: dict[CurveRole, Mesh | None] = field(default_factory=dict, init=False)
    _grids: dict[CurveRole, Floats] = field(default_factory=dict, init=False)
    _distances: dict[tuple[CurveRole, CurveRole], Floats] = field(default_factory=dict, init=False)

    @staticmethod
    def of(
        forecaster: Forecaster, case_id: str | None, key: str | None = None, *, full: bool = False
    ) -> "Subject":
        """The case named, or else the first."""
        cohort = forecaster.study.cohort
        if not cohort.cases:
            raise InputError("The study has no cases.", "Import a cohort, or open the demo.")
        case = cohort.cases[0] if case_id is None else cohort[case_id]
        prediction = shown_prediction(forecaster, case, key)
        is_current = prediction and prediction is not forecaster.study.saved_predictions.get(
            case.id
        )
        reach = partial(forecaster.uncertainty, case, key) if is_current else None
        return Subject(cohort, case, prediction, full, uncertainty_of=reach)

    def between(self, stages: Sequence[str]) -> "Subject":
        """Any two of this patient's visits, earliest first. With no `stages`, the task's own."""
        if not stages:
            return self
        patient, known = self.cohort.patient(self.case.id), self.cohort.all_stages
        own = [stage for stage in known if stage in patient.visits]
        chosen = sorted({stage_named(name, known) for name in stages}, key=known.index)
        if len(chosen) != 2 or not set(chosen) <= set(own):
            raise InputError(
                "Choose two of this patient's visits.", f"There are: {', '.join(own)}."
            )
        pair = chosen[0], chosen[1]
        if pair == self.stages:
            return self
        case = patient.case(pair)
        assert case
        return Subject(self.cohort, case, None, self.full, pair)

    @property
    def stages(self) -> Task:
        return self.visits or self.cohort.stages

    @property
    def colours(self) -> dict[CurveRole, str]:
        return COLOURS if is_before(self.cohort, self.stages[0]) else COLOURS | {"before": EARLIER}

    @property
    def synthetic(self) -> bool:
        return self.cohort.synthetic or self.case.is_stray

    @cached_property
    def curves(self) -> dict[CurveRole, Curve]:
        return curves_of(self.case, self.prediction)

    @cached_property
    def scanned(self) -> tuple[CurveRole, ...]:
        """The stages that have a trunk, told without reading one."""
        before, after = self.case.before.surface, self.case.after and self.case.after.surface
        present = (before, before and self.prediction, after)
        return tuple(stage for stage, has in zip(STAGES, present, strict=True) if has)

    @cached_property
    def painted(self) -> "Subject":
        return replace(self, is_painted=True)

    @property
    def has_scan_colours(self) -> bool:
        """Whether any trunk that has been read so far has colours of its own."""
        return any(mesh and mesh.surface.colours is not None for mesh in [*self._meshes.values()])

    def mesh(self, stage: CurveRole) -> Mesh | None:
        if stage not in self._meshes:
            try:
                self._meshes[stage] = self._load(stage)
            except InputError as error:
                self._meshes[stage], self.problems[stage] = None, error
        return self._meshes[stage]

    def distances(self, reference: CurveRole, stage: CurveRole) -> Floats:
        """From each vertex of one trunk to another: positive outside it, NaN past its edges."""
        if (reference, stage) not in self._distances:
            mesh, other = self.mesh(stage), self.mesh(reference)
            assert mesh and other
            self._distances[reference, stage] = signed_distance(mesh.surface, other.surface)
        return self._distances[reference, stage]

    def grid(self, stage: CurveRole) -> Floats:
        """A trunk's `skin_points`: (rows, columns, 3) in mm, NaN where it has no skin."""
        if stage not in self._grids:
            visit = self.case.after if stage == "after" else self.case.before
            assert visit
            self._grids[stage] = skin_of(visit, self.prediction if stage == "predicted" else None)
        return self._grids[stage]

    @cached_property
    def uncertainty(self) -> Floats:
        """Mm at each vertex of the predicted trunk, or NaN. Raises InputError with no map."""
        mesh, prediction = self.mesh("predicted"), self.prediction
        assert mesh and prediction
        if self.uncertainty_of is None:
            raise InputError("A saved prediction has no uncertainty map.")
        if prediction.surface_method not in ("", prediction.method):
            raise InputError(
                "No uncertainty map: this method is not trained on surfaces.",
                "Train it under Surface in Compare.",
            )
        reach = self.uncertainty_of()
        if np.isnan(reach).all():
            raise InputError("Too few patients have scans for a map.", "Lower the coverage.")
        return on_vertices(reach, mesh.surface, self.curves["predicted"])

    def whole_surface(self, stage: CurveRole) -> Surface:
        """Every triangle, with L5 where it was before surgery."""
        if stage not in self.scanned:
            raise InputError(f"This case has no {stage} surface.")
        if stage == "predicted" and self.prediction:
            # The window saves this, and skin can identify a person.
            return replace(predicted_surface(self.case, self.prediction), colours=None)
        return visit_surface(self.case, self.case.after if stage == "after" else self.case.before)

    def surface_error(self) -> float:
        assert self.prediction
        return surface_error(self.case, self.prediction)

    def _load(self, stage: CurveRole) -> Mesh | None:
        if stage != "predicted":
            visit = self.case.before if stage == "before" else self.case.after
            load = painted_mesh if self.is_painted else visit_mesh
            return load(visit, full=self.full) if visit else None
        before = self.mesh("before")
        if before is None or self.prediction is None:
            return None
        return Mesh.of(bent(before.surface, self.curves["before"], self.prediction))
