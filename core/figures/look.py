"""Colours and sizes. One colour has one meaning, in the window and on paper."""

from dataclasses import dataclass

BEFORE = "#0072B2"
AFTER = "#D55E00"
PREDICTED = "#009E73"
# The earlier of two follow-ups that are compared, which blue would pass off as before surgery.
EARLIER = "#9B59B6"


@dataclass(frozen=True)
class Look:
    background: str
    ink: str
    muted: str
    grid: str
    accent: str
    # Sizes in points. No text is drawn smaller or larger than these two.
    text: float = 9.0
    small_text: float = 8.0
    line: float = 1.6
    # False for publications, which carry case numbers in place of IDs.
    shows_ids: bool = True

    def method_colour(self, colour: str) -> str:
        """Black stands for the text colour, so that it shows on a dark background."""
        return self.ink if colour == "#000000" else colour


LIGHT = Look(background="#FFFFFF", ink="#1C2430", muted="#5F6B7A", grid="#E1E5EB", accent="#4756C4")
DARK = Look(background="#1E232B", ink="#E7EAF0", muted="#9AA5B4", grid="#343B46", accent="#8E9AF5")
