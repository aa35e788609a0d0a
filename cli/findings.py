"""What `evaluate` found: as JSON, as tables and as files."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from backvalley.core.evaluation.analyses.base import Analysis
from backvalley.core.evaluation.analyses.classification import classify
from backvalley.core.evaluation.analyses.learning_curve import learning_curve
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.evaluation.analyses.sweep import sweep
from backvalley.core.evaluation.dataset import require_attributes
from backvalley.core.evaluation.evaluation import Evaluation
from backvalley.core.evaluation.scores import Score, comparisons, scores, verdict
from backvalley.core.evaluation.surfaces import SurfaceEvaluation
from backvalley.core.evaluation.tables import (
    all_tables,
    comparison_table,
    readable_scores,
    subgroup_table,
)
from backvalley.core.learn.registry import CLASSIFIERS
from backvalley.core.model.cohort import Cohort
from backvalley.core.model.errors import InputError
from backvalley.core.model.table import Table
from backvalley.core.study.running import evaluation_of, with_surfaces_scored
from backvalley.core.study.study import Study

from .console import out, print_table, progress_bar
from .source import split

_TABLES = (
    *("scores", "pointwise", "case_errors", "comparisons", "level_tests", "subgroups"),
    *("sweep", "learning_curve", "outside_test", "classification", "confusion"),
    *("surface_scores", "surface_comparisons", "surface_case_errors"),
)
_PLOTS = ("polar.png", "polar.pdf")


@dataclass
class Findings:
    headline: str
    synthetic: bool
    json: dict[str, Any]
    # Tables and sentences for the terminal, in order.
    shown: list[Table | str] = field(default_factory=list)
    # By file name.
    tables: dict[str, Table] = field(default_factory=dict)
    evaluation: Evaluation | None = None

    def add(self, name: str, title: str, table: Table, json: Any) -> None:
        self.shown += [title, table]
        self.tables[name] = table
        self.json[name] = json

    def add_analysis(self, name: str, analysis: Analysis) -> None:
        dumped = analysis.model_dump(mode="json", exclude={"fingerprint", "kind"})
        self.add(name, analysis.title, analysis.table(), dumped)

    def add_surfaces(self, backs: SurfaceEvaluation) -> None:
        self.tables |= (tables := backs.tables())
        self.json["surfaces"] = {
            "cases": len(backs.dataset),
            "methods": {s.method.key: vars(s) | {"method": s.method.text} for s in backs.scores},
            "comparisons": _records(tables["surface_comparisons"]),
        }
        rows = [
            [s.method.label, f"{s.rmse_mm:.1f}", "{:.1f} to {:.1f}".format(*s.interval_mm)]
            for s in backs.scores
        ]
        title = f"The whole back, in {len(backs.dataset)} cases scanned at both stages"
        self.shown += [title, Table(["method", "mm", "95% interval"], rows), *backs.verdicts]

    def write(self, folder: Path) -> None:
        from backvalley.core.io.tables.writing import write_table

        tables = {name: table.labelled(self.synthetic) for name, table in self.tables.items()}
        if self.evaluation:
            from backvalley.core.figures.export.publishing import polar_plot

            tables |= all_tables(self.evaluation)
            for name in _PLOTS:
                polar_plot(self.evaluation, folder / name)
        for name, table in tables.items():
            write_table(folder / f"{name}.csv", table.header, table.rows)


def output_paths(folder: Path) -> list[Path]:
    return [folder / name for name in (*(f"{table}.csv" for table in _TABLES), *_PLOTS)]


def of_regression(
    study: Study,
    by: str | None,
    outside: Cohort | None,
    swept: str | None,
    learning: bool,
    surfaces: bool,
) -> Findings:
    cohort, settings = study.cohort, study.settings
    require_attributes(cohort, [by] if by else [])
    analyses: dict[str, Analysis] = {}
    with progress_bar() as progress:
        if swept:
            setting, equals, values = swept.partition("=")
            if not equals:
                raise InputError(f"'{swept}' lists no values.", "Write it as --sweep k=1,3,5.")
            first = study.methods[0].text
            analyses["sweep"] = winner = sweep(
                cohort, first, setting.strip(), split(values), settings, progress
            )
        if surfaces:
            study = with_surfaces_scored(study, progress)
            backs = study.surface_evaluation
        evaluation = evaluation_of(study, progress)
        if outside:
            analyses["outside_test"] = outside_test(evaluation, outside, progress)
        if learning:
            analyses["learning_curve"] = learning_curve(cohort, study.methods, settings, progress)
    scored, compared = scores(evaluation), comparisons(evaluation)
    sentence = verdict(scored, compared)
    found = Findings(
        f"{len(evaluation.dataset)} cases, {' to '.join(cohort.stages)}, {evaluation.folds}",
        cohort.synthetic,
        {
            "cases": len(evaluation.dataset),
            "synthetic": cohort.synthetic,
            "folds": evaluation.folds,
            "methods": {score.method.key: _score_json(score) for score in scored},
            "comparisons": _records(comparison_table(compared)),
            "verdict": sentence,
            "notes": evaluation.notes,
            "assumptions": cohort.assumptions,
        },
        [readable_scores(scored, settings.coverage), sentence, *evaluation.notes],
        evaluation=evaluation,
    )
    if by:
        table = subgroup_table(evaluation, by)
        found.add("subgroups", f"By {by}", table, _records(table))
    if surfaces:
        found.add_surfaces(backs)
    for name, analysis in analyses.items():
        found.add_analysis(name, analysis)
    if swept:
        found.shown.append(winner.sentence)
    return found


def of_classification(study: Study, column: str, methods: str | None) -> Findings:
    with progress_bar() as progress:
        names = split(methods or "") or list(CLASSIFIERS)
        result = classify(study.cohort, column, names, study.settings, progress)
    return Findings(
        f"{result.cases} cases with a '{column}' ({result.unlabelled} without), {result.folds}",
        study.cohort.synthetic,
        {
            "cases": result.cases,
            "synthetic": study.cohort.synthetic,
            "folds": result.folds,
            "label": column,
            "classes": result.classes,
            "methods": {
                score.method: score.model_dump(exclude={"method"}) for score in result.scores
            },
        },
        [result.table(), "Confusion matrices", result.confusion_table()],
        {"classification": result.table(), "confusion": result.confusion_table()},
    )


def _score_json(score: Score) -> dict[str, Any]:
    return vars(score) | {"method": score.method.text, "pointwise": score.pointwise.tolist()}


def _records(table: Table) -> list[dict[str, Any]]:
    return [dict(zip(table.header, row, strict=True)) for row in table.rows]


def print_findings(found: "Findings", folder: Path | None) -> None:
    out.print(f"{'Synthetic data: ' if found.synthetic else ''}{found.headline}", style="bold")
    for part in found.shown:
        print_table(part) if isinstance(part, Table) else out.print(part)
    if folder:
        out.print(f"Written to {folder.resolve()}")
