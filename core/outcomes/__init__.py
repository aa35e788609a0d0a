"""What can be predicted of a back: its curve, and the further outcomes registered here."""

from ..geometry.measures import Measure
from .curve import CurveOutcome
from .outcome import Outcome
from .rib_hump import RibHump
from .surface import SURFACE
from .topography import TopographyOutcome

# By key. Every study learns each of them that its visits allow.
OUTCOMES: dict[str, Outcome] = {
    RibHump.key: RibHump(),
    TopographyOutcome.key: TopographyOutcome(),
    SURFACE.key: SURFACE,
}


def register_outcome(outcome: Outcome) -> None:
    """Have studies predict `outcome`, and list its measures beside the curve's."""
    OUTCOMES[outcome.key] = outcome


def all_measures() -> dict[str, Measure]:
    """Those of the curve and of every further outcome, by key."""
    return {m.key: m for outcome in (CurveOutcome(), *OUTCOMES.values()) for m in outcome.measures}
