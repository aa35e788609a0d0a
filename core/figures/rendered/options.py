"""What can be set on each 3D figure, and the scene's layers that follow from it."""

from typing import Annotated, Literal

from pydantic import Field

from ..kind import Options, refers_to
from ..plots.choices import optional
from ..scenes.camera import Camera
from ..scenes.options import Pair, SceneOptions

MAX_MONTAGE = 36

Trunk = Annotated[
    Literal["before", "predicted", "after", "none"],
    Field(title="Surface", description="The trunk that the curves lie on."),
]
Levels = Annotated[bool, Field(title="Level labels")]
Tube = Annotated[bool, Field(title="Range", description="The tube around the predicted curve.")]
Reach = Annotated[
    float | None,
    Field(ge=1, le=500, title="Colour range (mm)", description="Where the colour bar ends."),
]


class _Predicting(Camera):
    method: str | None = optional(
        refers_to("method", "Method", "What makes the prediction."), "Recommended"
    )

    def layers(self, **switched: object) -> SceneOptions:
        shared = self.model_dump(include=set(SceneOptions.model_fields), exclude_none=True)
        return SceneOptions.model_validate(shared | {"plumb_line": False} | switched)


class _Patient(Options):
    case: str | None = optional(refers_to("case", "Case", "The patient shown."), "The first")


class DisplacementOptions(_Predicting, _Patient):
    towards: Literal["actual", "predicted", "both"] = Field(
        "actual", title="Arrows", description="To the true outcome, to the prediction, or both."
    )
    surface: Trunk = "after"
    magnification: float | None = Field(
        None, ge=1, le=10, title="Magnification", description="The legend states it."
    )
    colour_range: Reach = None
    levels: Levels = True
    # From straight behind, a shift forwards or back would not show.
    turn: float = Field(25.0, ge=-180, le=180, title="Turn (°)", description="About the vertical.")


class DistanceOptions(_Predicting, _Patient):
    pair: Pair = Field(
        "before and after",
        title="Compare",
        description="The second trunk is coloured by its distance from the first.",
    )
    colour_range: Reach = None
    levels: Levels = False


class PredictedBackOptions(_Predicting, _Patient):
    tube: Tube = True
    plumb: bool = Field(True, title="Plumb line", description="The vertical through L5.")
    levels: Levels = False


class MontageOptions(_Predicting):
    count: int = Field(6, ge=1, le=MAX_MONTAGE, title="How many")
    pick: Literal["best to worst", "best", "worst", "first"] = Field(
        "best to worst",
        title="Pick",
        description="By the method's error. Best to worst takes even steps through all cases.",
    )
    surface: Trunk = "before"
    predicted: bool = Field(True, title="Predicted curve")
    tube: Tube = False
    cases: tuple[str, ...] = refers_to("case", "Own pick", "These cases, in place of a rule.", ())
