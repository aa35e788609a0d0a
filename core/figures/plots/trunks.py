"""The comparison's 3D scenes: each method's prediction, and a metric's modes on a trunk."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from ...evaluation.methods import MethodEntry
from ...geometry.deformation import deform
from ...model.curve import Curve
from ...model.errors import InputError
from ...study.forecaster import Forecaster, error_mm
from ...study.study import Study
from ..look import BEFORE
from ..scenes.building import cohort_framing, subject_scenes
from ..scenes.meshes import Mesh, visit_mesh
from ..scenes.options import SceneOptions
from ..scenes.scene import Line, Scene, Skin
from ..scenes.subject import STYLES, Subject
from .metrics import Metric

_ILLUSTRATION = "The bent trunk is an illustration"


@dataclass(frozen=True, eq=False)
class Outlook:
    """One method's prediction for one case."""

    method: MethodEntry
    scene: Scene
    # None where the case has no outcome yet.
    error_mm: float | None
    # Why the trunk is not there, if it should be.
    problem: InputError | None


def outlooks(
    forecaster: Forecaster, case_id: str, methods: Sequence[MethodEntry], tube: bool
) -> list[Outlook]:
    cohort, found = forecaster.study.cohort, []
    case = cohort[case_id]
    layers = SceneOptions(surface="predicted", tube=tube, plumb_line=False, levels=False)
    for method in methods:
        prediction = forecaster.predict(case, method.key)
        subject = Subject(cohort, case, prediction)
        (scene,) = subject_scenes(subject, layers)
        problem = next(iter(subject.problems.values()), None)
        found.append(Outlook(method, scene, error_mm(case, prediction), problem))
    return found


@dataclass(frozen=True, eq=False)
class Swing:
    """One back, bent both ways along a mode. Frames in between cost only a blend."""

    # How far the mode is followed each way, in standard deviations.
    reach: ClassVar[float] = 2.0
    case_id: str
    share: float
    still: Scene
    curves: tuple[Curve, Curve]
    meshes: tuple[Mesh, Mesh] | None
    problem: InputError | None

    @staticmethod
    def of(study: Study, metric: Metric, mode: int) -> "Swing":
        """On the most typical back, preferring one with a surface. `mode` counts from 0."""
        dataset, cases, rows = study.dataset, study.cohort.training, metric.insight.typical_rows
        row = next((row for row in rows if cases[row].before.surface), rows[0])
        one, change = dataset.subset(np.array([row])), metric.insight.mode(mode).ravel()
        low, own, high = (
            Curve(one.decode(one.inputs + amount * change)[0]).starting_at(np.zeros(3))
            for amount in (-Swing.reach, 0.0, Swing.reach)
        )
        meshes, problem = None, None
        try:
            if mesh := visit_mesh(cases[row].before):
                meshes = (
                    Mesh.of(deform(mesh.surface, own, low)),
                    Mesh.of(deform(mesh.surface, own, high)),
                )
        except InputError as error:
            problem = error
        still = Scene(
            cohort_framing(study.cohort, scanned=meshes is not None),
            lines=(Line(own.points, BEFORE, "Typical back", STYLES["before"]),),
            notes=(_ILLUSTRATION,) if meshes else (),
            synthetic=study.cohort.synthetic,
        )
        share = float(metric.insight.spectrum[mode])
        return Swing(cases[row].id, share, still, (low, high), meshes, problem)

    def at(self, deviations: float) -> Scene:
        way = (deviations / self.reach + 1) / 2
        low, high = (curve.points for curve in self.curves)
        curve = Curve(low + way * (high - low))
        return replace(
            self.still,
            skins=(Skin(self.meshes[0].towards(self.meshes[1], way)),) if self.meshes else (),
            lines=(*self.still.lines, Line(curve.points, None, "Along the mode")),
            spine=curve,
        )
