"""Which of a study's methods have a metric to look into."""

from dataclasses import dataclass

from ...evaluation.insight import MetricInsight
from ...evaluation.methods import MethodEntry
from ...learn.method import State
from ...model.errors import InputError
from ...study.study import Study
from ..kind import Options, refers_to

COMPONENTS, HISTORY, TARGETS = "metric.components", "metric.history", "metric.targets"
NOT_HELD_OUT = "Fit on all cases, not held out"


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
