"""What can be predicted of a back: its curve, and the further outcomes registered here."""

from .outcome import Outcome
from .rib_hump import RibHump
from .surface import SURFACE

# By key. Every study learns each of them that its visits allow.
OUTCOMES: dict[str, Outcome] = {RibHump.key: RibHump(), SURFACE.key: SURFACE}


def register_outcome(outcome: Outcome) -> None:
    """Have studies predict `outcome`, and list its measures beside the curve's."""
    OUTCOMES[outcome.key] = outcome
