"""Choices that every method in a comparison shares."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ..model.errors import InputError
from ..outcomes.curve import Registration

LEAVE_ONE_OUT_LIMIT = 200


class Settings(BaseModel):
    """What all methods in a comparison share. Give the fields below as keywords."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    points: int = Field(
        50, ge=10, le=1000, title="Points", description="Points on each resampled curve."
    )
    registration: Registration = Field(
        "l5",
        title="Registration",
        description="How methods see curves: l5 from their L5, rigid centred and upright. "
        "Errors are measured from L5 in both.",
    )
    folds: Literal["auto", "loo"] | Annotated[int, Field(ge=2)] = Field(
        "auto",
        title="Folds",
        description=f"loo, 2 or more, or auto: loo up to {LEAVE_ONE_OUT_LIMIT} cases, else 10.",
    )
    seed: int = Field(0, ge=0, title="Seed", description="Shuffles the cases into folds.")
    coverage: float = Field(
        0.9,
        ge=0.5,
        le=0.99,
        title="Coverage",
        description="The share of patients whose whole curve the tube should hold.",
    )
    attributes: tuple[str, ...] = Field(
        (), title="Inputs", description="Attributes known before surgery that join the inputs."
    )
    surface_input: bool = Field(
        False,
        title="Surface as an input",
        description="The scan before surgery joins the inputs from which the curve is predicted.",
    )

    def __init__(self, **values: Any) -> None:
        if isinstance(values.get("attributes"), str):
            values["attributes"] = (values["attributes"],)
        try:
            super().__init__(**values)
        except ValidationError as error:
            problem = error.errors()[-1]
            name = problem["loc"][0]
            if name not in Settings.model_fields:
                known = ", ".join(Settings.model_fields)
                raise InputError(f"There is no setting '{name}'.", f"There are {known}.") from None
            raise InputError(
                f"The setting '{name}' cannot be {problem['input']!r}.", f"{problem['msg']}."
            ) from error

    def changed(self, **changes: Any) -> "Settings":
        """A copy with these fields changed. Raises InputError for a bad name or value."""
        return Settings(**self.model_dump() | changes)

    def fold_count(self, cases: int) -> int | None:
        """The number of folds for this many cases, or None for leave-one-out."""
        if self.folds == "auto":
            return None if cases <= LEAVE_ONE_OUT_LIMIT else 10
        return None if self.folds == "loo" else self.folds

    def describe_folds(self, cases: int) -> str:
        """The folds for this many cases in words, such as "10-fold"."""
        count = self.fold_count(cases)
        return "leave-one-out" if count is None else f"{count}-fold"
