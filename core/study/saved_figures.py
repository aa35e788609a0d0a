"""A figure as a study stores it: enough to draw it again from the current results."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

MAX_PANELS = 12

Format = Literal["pdf", "svg", "eps", "png", "tiff"]
# One of the journal's own widths, or a width in mm.
Width = Literal["single", "middle", "double"] | float


class Panel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str
    options: dict[str, JsonValue] = {}


class SavedFigure(BaseModel):
    """None leaves a choice to the journal's preset, or to what suits the panels."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    panels: tuple[Panel, ...] = Field(min_length=1, max_length=MAX_PANELS)
    journal: str = "nature"
    width: Width = "single"
    height_mm: float | None = None
    columns: int | None = Field(None, ge=1)
    format: Format | None = None
    dpi: int | None = None
    # The user's own words, in place of the draft.
    caption: str | None = None
    with_numbers: bool = False
    with_caption: bool = False
