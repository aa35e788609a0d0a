"""A figure as a study stores it: enough to draw it again from the current results."""

from pydantic import BaseModel, ConfigDict, JsonValue


class Panel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: str
    options: dict[str, JsonValue] = {}


class SavedFigure(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    panels: tuple[Panel, ...]
