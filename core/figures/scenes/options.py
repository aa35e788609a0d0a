"""The layers of a patient's 3D view, as the window sets them and a figure stores them."""

from typing import Literal

from pydantic import Field

from ..kind import refers_to
from .camera import Camera

SurfaceMode = Literal[
    "before", "predicted", "after", "side by side", "overlaid", "distance", "none"
]
Pair = Literal["before and after", "before and predicted", "predicted and after"]


class SceneOptions(Camera):
    case: str | None = refers_to("case", "Case", "The patient shown.")
    method: str | None = refers_to("method", "Method", "What makes the prediction.")
    surface: SurfaceMode = Field(
        "before", title="Surface", description="Which trunk is shown, or how two are compared."
    )
    pair: Pair = Field(
        "before and after",
        title="Compare",
        description="The two trunks that are overlaid, or coloured by their distance.",
    )
    progress: float = Field(
        1.0,
        ge=0,
        le=1,
        title="Way to predicted",
        description="For the predicted trunk: 0 is as it was before, and 1 as predicted.",
    )
    distance_range: float = Field(
        20.0, ge=1, le=200, title="Distance range (mm)", description="The ends of the colour bar."
    )
    before: bool = Field(True, title="Curve before")
    after: bool = Field(True, title="Curve after")
    predicted: bool = Field(True, title="Predicted curve")
    tube: bool = Field(
        True, title="Range", description="The tube that holds most patients' whole true curve."
    )
    actual_arrows: bool = Field(False, title="Arrows, actual")
    predicted_arrows: bool = Field(False, title="Arrows, predicted")
    magnification: float = Field(1.0, ge=0.5, le=10, title="Arrow magnification")
    arrow_range: float = Field(
        50.0, ge=1, le=500, title="Arrow range (mm)", description="The top of the colour bar."
    )
    plumb_line: bool = Field(True, title="Plumb line", description="The vertical through L5.")
    levels: bool = Field(True, title="Level labels")
    neighbour: str | None = refers_to(
        "case", "Overlay", "Another patient, whose curves are drawn at this one's size."
    )

    @property
    def shows_predicted_trunk(self) -> bool:
        compared = self.surface in ("overlaid", "distance") and "predicted" in self.pair
        return compared or self.surface in ("predicted", "side by side")

    def seen_from(self, camera: Camera) -> "SceneOptions":
        return self.model_copy(update={name: getattr(camera, name) for name in Camera.model_fields})
