"""Every kind of figure, by name. Importing this loads neither matplotlib nor VTK."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any

from pydantic import ValidationError

from ..geometry.measures import MEASURES
from ..model.errors import InputError
from ..study.saved_figures import MAX_PANELS, Panel
from .base import FigureKind, Needs, Options, Role
from .plots import analyses, history, learned, neighbours, patient, profiles, scores, topography
from .plots.choices import AnalysisOptions, MetricOptions
from .plots.profiles import ProfileOptions, TestedOptions
from .scenes import comparison_figures, patient_figures, surface_figures
from .scenes.building import SceneOptions
from .scenes.patient_figures import (
    DisplacementOptions,
    DistanceOptions,
    MontageOptions,
    PredictedBackOptions,
)

_ONE_TRUNK, _THREE_TRUNKS = 1.35, 0.7

SCENE_KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "overlay",
        "Curves on the trunk",
        "One patient's curves on the trunk, with any of the 3D view's layers.",
        SceneOptions,
        patient_figures.draw_overlay,
        aspect_for=lambda layers: _THREE_TRUNKS if layers.surface == "side by side" else _ONE_TRUNK,
        needs=lambda layers: Needs("recommended", layers.shows_predicted_trunk),
        of_one_patient=True,
    ),
    FigureKind(
        "displacement",
        "Displacement",
        "Arrows from each level of the curve to where it went, or is predicted to go.",
        DisplacementOptions,
        patient_figures.draw_displacement,
        _ONE_TRUNK,
        needs=lambda o: Needs(
            "recommended" if o.surface == "predicted" or o.towards != "actual" else "none",
            o.surface == "predicted",
        ),
        of_one_patient=True,
    ),
    FigureKind(
        "distance",
        "Surface distance",
        "One trunk coloured by its signed distance from another.",
        DistanceOptions,
        patient_figures.draw_distance,
        1.2,
        needs=lambda o: Needs("recommended", True) if "predicted" in o.pair else Needs("none"),
        of_one_patient=True,
    ),
    FigureKind(
        "predicted-back",
        "Predicted back",
        "The trunk as it was, as predicted and as it turned out, side by side.",
        PredictedBackOptions,
        patient_figures.draw_predicted_back,
        _THREE_TRUNKS,
        needs=Needs("recommended", predicted_trunk=True),
        of_one_patient=True,
    ),
    FigureKind(
        "uncertainty-map",
        "Uncertainty map",
        "The predicted back, coloured by how far the true skin may lie from it.",
        surface_figures.UncertaintyOptions,
        surface_figures.draw_uncertainty,
        1.2,
        needs=Needs("recommended", predicted_trunk=True),
        of_one_patient=True,
    ),
    FigureKind(
        "skin-displacement",
        "Displacement of the skin",
        "How far each part of the back moved, or is predicted to move, and which way.",
        surface_figures.FieldOptions,
        surface_figures.draw_field,
        1.2,
        needs=lambda o: Needs("none") if o.towards == "actual" else Needs("recommended", True),
        of_one_patient=True,
    ),
    FigureKind(
        "montage",
        "Montage of cases",
        "Several patients at one scale, by default from the best prediction to the worst.",
        MontageOptions,
        patient_figures.draw_montage,
        aspect_for=patient_figures.montage_aspect,
        needs=lambda options: Needs("recommended", options.surface == "predicted"),
    ),
)

PATIENT_KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "curves",
        "One patient's curves",
        "The curves before, predicted and after, from behind and from the side.",
        patient.CurvesOptions,
        patient.draw_patient_curves,
        aspect=0.95,
        needs=Needs("recommended"),
        of_one_patient=True,
    ),
    FigureKind(
        "over-time",
        "Measure over time",
        "One patient's measure at each visit, with its predictions and the cohort's spread.",
        history.HistoryOptions,
        history.draw_history,
        needs=lambda options: Needs("recommended", all(options.measure != m.key for m in MEASURES)),
        of_one_patient=True,
    ),
    FigureKind(
        "similar",
        "Similar patients",
        "One patient's curves beside those of the nearest past patients.",
        patient.SimilarOptions,
        patient.draw_similar,
        aspect=1.1,
        needs=Needs("metric"),
        of_one_patient=True,
    ),
    FigureKind(
        "topography",
        "Topography",
        "One back's maps of depth, curvature and asymmetry, its cross-sections and its rotation.",
        topography.TopographyOptions,
        topography.draw_topography,
        aspect=1.05,
        needs=Needs("none"),
        of_one_patient=True,
    ),
)

PLOT_KINDS: tuple[FigureKind, ...] = (
    FigureKind(
        "polar",
        "Quarter polar plot",
        "Each method's held-out error along the back, from L5 at 0° to C7 at 90°.",
        profiles.PolarOptions,
        profiles.draw_polar_profiles,
        aspect=1.05,
    ),
    FigureKind(
        "cartesian",
        "Error by level",
        "The polar plot's values on straight axes.",
        TestedOptions,
        profiles.draw_cartesian,
        aspect=0.95,
    ),
    FigureKind(
        "directions",
        "Error by direction",
        "The error along the back, split into sideways, fore-aft and vertical.",
        ProfileOptions,
        profiles.draw_directions,
        aspect=1.1,
    ),
    FigureKind(
        "scores",
        "Scores",
        "Each method's mean error, with its 95% interval.",
        scores.ScoreOptions,
        scores.draw_scores,
        aspect=0.7,
    ),
    FigureKind(
        "subgroups",
        "Subgroups",
        "Each method's mean error in the subgroups of an attribute.",
        scores.SubgroupOptions,
        scores.draw_subgroups,
        aspect=1.05,
    ),
    FigureKind(
        "case-errors",
        "Case errors",
        "One method's error against another's, a dot for each case.",
        scores.CasesOptions,
        scores.draw_cases,
        aspect=0.97,
        needs=lambda o: Needs("next", o.surface),
    ),
    FigureKind(
        "side-by-side",
        "Predictions side by side",
        "One case in 3D, with each method's prediction.",
        comparison_figures.SideBySideOptions,
        comparison_figures.draw_side_by_side,
        aspect=1.3,
        aspect_for=comparison_figures.side_by_side_aspect,
        needs=Needs(predicted_trunk=True),
        of_one_patient=True,
    ),
    FigureKind(
        "error-map",
        "Error over the back",
        "Each method's held-out error at each part of the skin.",
        surface_figures.ErrorMapOptions,
        surface_figures.draw_error_map,
        aspect=0.8,
        needs=Needs(predicted_trunk=True),
    ),
    FigureKind(
        "weights",
        "Weight along the back",
        "Where and in which direction a metric puts its weight, beside how much backs vary.",
        MetricOptions,
        learned.draw_weights,
        aspect=1.0,
        needs=Needs("metric"),
    ),
    FigureKind(
        "spectrum",
        "Spectrum",
        "Each mode's share of a metric's distance.",
        MetricOptions,
        learned.draw_spectrum,
        needs=Needs("metric"),
    ),
    FigureKind(
        "modes",
        "Leading modes",
        "The differences in shape that a metric is most sensitive to.",
        learned.ModesOptions,
        learned.draw_modes,
        aspect=1.0,
        needs=Needs("metric"),
    ),
    FigureKind(
        "trunk-mode",
        "Mode on the trunk",
        "A typical back, bent both ways along one of a metric's modes.",
        comparison_figures.TrunkModeOptions,
        comparison_figures.draw_trunk_mode,
        aspect=0.75,
        needs=Needs("metric"),
    ),
    FigureKind(
        "convergence",
        "Convergence",
        "How the solver closed in on its certified bound.",
        MetricOptions,
        learned.draw_convergence,
        needs=Needs("metric"),
    ),
    FigureKind(
        "impostors",
        "Targets and impostors",
        "One case's neighbourhood before and after the metric is learned.",
        neighbours.ImpostorOptions,
        neighbours.draw_impostors,
        aspect=0.8,
        needs=Needs("metric"),
    ),
    FigureKind(
        "map",
        "Cohort map",
        "The cases under a metric, with their nearest-neighbour graph.",
        neighbours.MapOptions,
        neighbours.draw_map,
        aspect=0.9,
        needs=Needs("metric"),
    ),
    FigureKind(
        "sweep",
        "Sweep",
        "A method's error at each value of a setting, with the nested score.",
        AnalysisOptions,
        analyses.draw_sweep,
        needs=Needs("none"),
    ),
    FigureKind(
        "learning-curve",
        "Learning curves",
        "How each method's error falls as the training set grows.",
        AnalysisOptions,
        analyses.draw_learning,
        aspect=1.0,
        needs=Needs("none"),
    ),
    FigureKind(
        "outside-test",
        "Outside test",
        "Each method's error, and its tube's coverage, on a second cohort.",
        AnalysisOptions,
        scores.draw_outside,
        aspect=0.7,
        needs=Needs("none"),
    ),
    FigureKind(
        "confusion",
        "Confusion matrix",
        "True against predicted classes of a label column.",
        analyses.ConfusionOptions,
        analyses.draw_confusion,
        aspect=0.95,
        needs=Needs("none"),
    ),
)

GROUPS = {"Patients": (*SCENE_KINDS, *PATIENT_KINDS), "Methods": PLOT_KINDS}
KINDS = {kind.name: kind for kinds in GROUPS.values() for kind in kinds}


def kind_named(name: str) -> FigureKind:
    if name not in KINDS:
        raise InputError(f"There is no figure kind '{name}'.", f"Choose from {', '.join(KINDS)}.")
    return KINDS[name]


def options_of(panel: Panel) -> Options:
    kind = kind_named(panel.kind)
    try:
        return kind.options.model_validate(panel.options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0]) if problem["loc"] else ""
        if problem["type"] == "extra_forbidden":
            known = ", ".join(kind.options.model_fields) or "none"
            raise InputError(
                f"The figure {kind.name} has no option '{name}'.", f"It has: {known}."
            ) from None
        raise InputError(
            f"The option {name} of {kind.name} cannot be {problem['input']!r}.",
            f"{problem['msg']}.",
        ) from None


def panel_of(kind: str, options: Options) -> Panel:
    """Every option is stored, so that a saved figure outlasts a change of defaults."""
    return Panel(kind=kind, options=options.model_dump(mode="json"))


def aspect_of(panel: Panel) -> float:
    kind = kind_named(panel.kind)
    return kind.aspect_for(options_of(panel)) if kind.aspect_for else kind.aspect


def references(options: Options, role: Role) -> Iterator[tuple[str, Any]]:
    """The name and value of each option that refers to such things in the study."""
    for name, field in type(options).model_fields.items():
        extra = field.json_schema_extra
        if isinstance(extra, dict) and extra.get("role") == role:
            yield name, getattr(options, name)


def typed_panels(kinds: str, settings: Sequence[str]) -> tuple[Panel, ...]:
    """From "overlay,polar" and settings such as "units=mm", or "b.units=mm" for one panel."""
    chosen = [kind_named(name.strip().lower()) for name in kinds.split(",")]
    if len(chosen) > MAX_PANELS:
        raise InputError(f"A figure holds at most {MAX_PANELS} panels.", "Make two figures.")
    values: list[dict[str, Any]] = [{} for _ in chosen]
    for setting in settings:
        target, equals, text = setting.partition("=")
        letter, _, name = target.strip().lower().replace("-", "_").rpartition(".")
        places = [at for at in range(len(chosen)) if letter in ("", ascii_lowercase[at])]
        if not equals or not places:
            raise InputError(
                f"'{setting}' sets nothing.", "Write it as in units=mm, or b.units=mm for panel b."
            )
        # An option that no panel has goes to the first, whose refusal lists those that it has.
        for at in [at for at in places if name in chosen[at].options.model_fields] or places[:1]:
            values[at][name] = _value(chosen[at], name, text.strip())
    given = (Panel(kind=kind.name, options=each) for kind, each in zip(chosen, values, strict=True))
    return tuple(panel_of(panel.kind, options_of(panel)) for panel in given)


def option_lines(kind: FigureKind) -> list[str]:
    lines = []
    for name, field in kind.options.model_json_schema()["properties"].items():
        schema = field.get("anyOf", [field])[0]
        takes = "|".join(map(str, schema.get("enum", ()))) or field.get("role", "").upper()
        takes = takes or {"boolean": "true|false", "string": "TEXT"}.get(schema["type"], "NUMBER")
        takes += ",..." * (schema["type"] == "array")
        default = field.get("default")
        usual = "" if default in (None, []) else f" (default: {str(default).lower()})"
        lines.append(f"{name}={takes}{usual}  {field.get('description', field['title'] + '.')}")
    return lines


def _value(kind: FigureKind, name: str, text: str) -> Any:
    field = kind.options.model_fields.get(name)
    if field and isinstance(field.default, tuple):
        return [part.strip() for part in text.split(",") if part.strip()]
    return text or None
