"""What every kind of figure is: options, and one function that draws for screen and paper."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..model.table import Table
from ..study.forecaster import Forecaster
from ..study.study import Study
from .look import Look

if TYPE_CHECKING:
    from matplotlib.figure import FigureBase

# What an option refers to, so that a form can offer the study's own choices.
Role = Literal["case", "method", "attribute", "analysis", "stage", "measure"]


def refers_to(role: Role, title: str, description: str, default: Any = None) -> Any:
    """A field of `str | None` (one of them) or `tuple[str, ...]` (several)."""
    return Field(default, title=title, description=description, json_schema_extra={"role": role})


class Options(BaseModel):
    """Every field has a default that makes a good figure from any trained study."""

    model_config = ConfigDict(frozen=True, extra="forbid")


@dataclass(frozen=True, eq=False)
class Context:
    forecaster: Forecaster
    look: Look

    @property
    def study(self) -> Study:
        return self.forecaster.study

    def case_name(self, case_id: str) -> str:
        return case_id if self.look.shows_ids else f"Case {self.study.cohort.number(case_id)}"


@dataclass(frozen=True, eq=False)
class Drawn:
    # The plotted values.
    table: Table
    caption: str


@dataclass(frozen=True)
class Needs:
    """What must be trained before a figure is drawn, besides the methods that its options name."""

    # What stands in where they name none: "next" fills each gap in the study's order.
    methods: Literal["all", "recommended", "metric", "next", "none"] = "all"
    # The methods must learn the surface too, which reads every scan.
    predicted_trunk: bool = False


@dataclass(frozen=True)
class FigureKind:
    name: str
    label: str
    summary: str
    options: type[Options]
    # Draws into a figure or subfigure with constrained layout, inside `styled`. It raises
    # InputError, with the cure, if the study lacks what it needs. Callers add the synthetic mark.
    draw: Callable[["FigureBase", Context, Any], Drawn]
    # Height over width at which it looks best.
    aspect: float = 0.8
    # In place of `aspect`, where the options decide the shape.
    aspect_for: Callable[[Any], float] | None = None
    # A function where the options decide.
    needs: Needs | Callable[[Any], Needs] = Needs()
    # Its `case` is the subject, so a new panel starts at the selected patient.
    of_one_patient: bool = False
