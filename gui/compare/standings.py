"""The statistics behind the score table. They are worked out off the window's thread."""

from dataclasses import dataclass

from backvalley.core.evaluation.evaluation import Evaluation
from backvalley.core.evaluation.scores import (
    Comparison,
    Score,
    comparisons,
    scores,
    subgroups,
    verdict,
)
from backvalley.core.figures.plots.choices import one_subgroup
from backvalley.core.model.privacy import public_attributes
from backvalley.core.study.study import Study

# An attribute, and the name of one of its subgroups.
Subgroup = tuple[str, str]
# An attribute with more values than this names patients rather than groups of them.
_MOST_SUBGROUPS = 30


@dataclass(frozen=True, eq=False)
class Standings:
    evaluation: Evaluation
    subgroup: Subgroup | None
    scores: list[Score]
    comparisons: list[Comparison]
    verdict: str
    notes: tuple[str, ...]
    subgroups: list[Subgroup]

    @staticmethod
    def of(study: Study, subgroup: Subgroup | None) -> "Standings":
        """Of the whole cohort, if the subgroup is no longer there."""
        evaluation = whole = study.evaluation
        offered = [
            (attribute, name)
            for attribute in public_attributes(study.cohort)
            if len(groups := subgroups(whole, attribute)) <= _MOST_SUBGROUPS
            for name in groups
        ]
        subgroup = subgroup if subgroup in offered else None
        if subgroup:
            evaluation, _ = one_subgroup(whole, *subgroup)
        scored, compared = scores(evaluation), comparisons(evaluation)
        sentence = verdict(scored, compared)
        return Standings(evaluation, subgroup, scored, compared, sentence, whole.notes, offered)
