"""From a plot's options to the methods, cases and analyses that they name."""

from collections.abc import Sequence
from typing import Annotated, Any, TypeVar

import numpy as np
from pydantic import Field

from ...evaluation.analyses.base import Analysis
from ...evaluation.evaluation import Evaluation, Units
from ...evaluation.methods import MethodEntry
from ...evaluation.scores import subgroups
from ...model.errors import InputError
from ...study.study import Study
from ..kind import Options, refers_to

Found = TypeVar("Found", bound=Analysis)

UnitsOption = Annotated[
    Units,
    Field(title="Units", description="Millimetres, or spans: shares of the L5 to C7 distance."),
]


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
    current = [each for each in found if each.is_current(study.cohort, study.settings)]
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
