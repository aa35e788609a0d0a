"""From a plot's options to the methods, metrics, cases and analyses that they name."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from ...evaluation.analyses.base import Analysis
from ...evaluation.evaluation import Evaluation, Units
from ...evaluation.insight import MetricInsight
from ...evaluation.methods import MethodEntry
from ...evaluation.scores import subgroups
from ...learn.method import State
from ...model.errors import InputError
from ...study.study import Study
from ..base import Options, refers_to

Found = TypeVar("Found", bound=Analysis)

UnitsOption = Annotated[
    Units,
    Field(title="Units", description="Millimetres, or spans: shares of the L5 to C7 distance."),
]

COMPONENTS, HISTORY, TARGETS = "metric.components", "metric.history", "metric.targets"
NOT_HELD_OUT = "Fit on all cases, not held out"


def methods_option() -> Any:
    return refers_to("method", "Methods", "With none ticked, all that are trained.", ())


def optional(field: Any, unset: str) -> Any:
    """Say in a form what leaving this option empty means."""
    field.json_schema_extra |= {"unset": unset}
    return field


class AnalysisOptions(Options):
    analysis: str | None = optional(
        refers_to("analysis", "Analysis", "One that was run in Compare."), "The latest"
    )


def chosen_methods(evaluation: Evaluation, keys: Sequence[str] = ()) -> tuple[MethodEntry, ...]:
    if not evaluation.methods:
        raise InputError("No method has a current result.", "Train the study first.")
    return evaluation.select(dict.fromkeys(keys)).methods if keys else evaluation.methods


def row_of(evaluation: Evaluation, case_id: str) -> int:
    number = evaluation.cohort.number(case_id)
    if case_id not in evaluation.dataset.ids:
        reason = "is excluded" if evaluation.cohort[case_id].after else "has no outcome yet"
        raise InputError(f"Case {number} {reason}, so it was not evaluated.", "Choose another.")
    return evaluation.dataset.ids.index(case_id)


def case_numbers(evaluation: Evaluation) -> list[int]:
    return [evaluation.cohort.number(case_id) for case_id in evaluation.dataset.ids]


def one_case(evaluation: Evaluation, case_id: str) -> Evaluation:
    return evaluation.subset(np.array([row_of(evaluation, case_id)]))


def one_subgroup(
    evaluation: Evaluation, attribute: str, name: str | None
) -> tuple[Evaluation, str]:
    """The subgroup with this name, or else the largest, and the words for it."""
    groups = subgroups(evaluation, attribute)
    name = max(groups, key=lambda each: len(groups[each])) if name is None else name
    if name not in groups:
        raise InputError(
            f"'{attribute}' has no subgroup '{name}'.", f"It has: {', '.join(groups)}."
        )
    return evaluation.subset(groups[name]), f"{attribute}: {name}"


def chosen_analysis(study: Study, kind: type[Found], noun: str, title: str | None) -> Found:
    """The analysis with this title, or else the latest of its kind. Never a stale one."""
    found = [
        each for each in study.analyses if isinstance(each, kind) and title in (None, each.title)
    ]
    if not found:
        named = f" called '{title}'" if title else ""
        raise InputError(f"The study has no {noun}{named}.", "Run one under Analyses in Compare.")
    current = [each for each in found if study.is_current(each)]
    if not current:
        raise InputError(
            f"'{found[-1].title}' is out of date: the cases or the settings have changed.",
            "Run it again under Analyses in Compare.",
        )
    return current[-1]


def listed(words: Sequence[str]) -> str:
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def as_now(study: Study, stored: MethodEntry) -> MethodEntry:
    """A method that an analysis stored, under its present name and colour."""
    same = (m for m in study.methods if (m.key, m.text) == (stored.key, stored.text))
    return next(same, stored)


def held_out_note(evaluation: Evaluation) -> str:
    return f"Predictions are held out ({evaluation.folds}), with everything refitted in each fold."


class MetricOptions(Options):
    method: str | None = refers_to("method", "Metric", "A method that has a metric.")


@dataclass(frozen=True, eq=False)
class Metric:
    """A method's fit on all cases."""

    method: MethodEntry
    state: State
    insight: MetricInsight

    @property
    def caveat(self) -> str:
        partly = " Kriging predicts from more than this metric, such as a linear trend."
        return (
            f"From the fit on all {len(self.insight.dataset)} cases: it describes the metric, "
            f"and is not a held-out result.{partly * (self.method.name == 'kriging')}"
        )


def methods_with(study: Study, part: str) -> list[MethodEntry]:
    """The current methods whose stored fit has this part."""
    stored = (m for m in study.methods if (found := study.result(m.key)) and part in found.state)
    return [method for method in stored if not method.unavailable]


def methods_with_distance(study: Study) -> list[MethodEntry]:
    """Those whose distance can be drawn: one that a method keeps to itself cannot."""
    return methods_with(study, "points")


def chosen_metric(study: Study, key: str | None, offered: list[MethodEntry]) -> Metric:
    """The method named, or else the first on offer."""
    method = study.evaluation.method(key) if key else next(iter(offered), None)
    if method is None or method not in offered:
        others = ", ".join(each.label for each in offered)
        raise InputError(
            f"{method.label if method else 'No trained method'} has "
            f"{'no ' if method else 'a '}metric of the kind that this plot shows.",
            f"Choose from {others}." if others else "Add the learned metric, and train it.",
        )
    state = study.results[method.key].state
    insight = MetricInsight(study.dataset, state.get(COMPONENTS), method.spec.reads_length)
    return Metric(method, state, insight)
