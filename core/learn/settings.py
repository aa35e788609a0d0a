"""What a user may set on each method. The window's forms and the command line are built from it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from ..model.limits import MAX_CASES

Average = Literal["mean", "weighted", "median"]
Vote = Literal["mean", "weighted"]
Kernel = Literal["polynomial", "rbf", "linear"]

Seed = Annotated[
    int,
    Field(title="Seed", description="The same seed gives the same draw.", ge=0, le=2**31 - 1),
]
Dimensions = Annotated[
    int,
    Field(
        title="Dimensions",
        description="The metric is learned on this many principal components of the inputs.",
        ge=1,
        le=1000,
    ),
]


class Settings(BaseModel):
    """No settings, and the base of all that have some."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class VoteSettings(Settings):
    k: int = Field(
        1,
        title="Neighbours",
        description="How many of the nearest cases make the prediction.",
        ge=1,
        le=MAX_CASES,
    )
    average: Vote = Field(
        "mean",
        title="Vote",
        description="Equal votes (mean), or votes weighted by 1 / distance.",
    )


class NeighborSettings(Settings):
    k: int = VoteSettings.model_fields["k"]  # type: ignore[assignment]
    average: Average = Field(
        "mean",
        title="Average",
        description="How their outcomes combine: mean, mean weighted by 1 / distance, or median.",
    )


class _Seeded(Settings):
    seed: Seed = 0


class _Kernel(Settings):
    kernel: Kernel = Field(
        "polynomial",
        title="Kernel",
        description="The rbf and linear kernels pick the same neighbours as Euclidean distance.",
    )
    degree: int = Field(
        3, title="Degree", description="The polynomial kernel's degree.", ge=1, le=10
    )


class _Margin(Settings):
    mu: float = Field(
        0.5,
        title="Push weight (mu)",
        description="Weight of pushing impostors away, against pulling targets close.",
        ge=0.01,
        le=0.99,
    )
    n_targets: int = Field(
        3,
        title="Targets",
        description="How many neighbours each case pulls close while the metric is learned.",
        ge=1,
        le=50,
    )
    n_components: Dimensions = 20


class _Triplets(Settings):
    targets: Literal["input", "outcome"] = Field(
        "input",
        title="Targets from",
        description="Targets are the cases with the nearest inputs, or the nearest outcomes.",
    )
    indicator: Literal["impostor", "printed"] = Field(
        "impostor",
        title="Indicator",
        description="Push cases whose outcome is farther than the target's (impostor), "
        "or follow the paper's equations 6.2 to 6.4 (printed).",
    )


class _Solver(Settings):
    solver: Literal["lbfgs", "sdp"] = Field(
        "lbfgs",
        title="Solver",
        description="The fast solver (lbfgs), or the far slower reference program (sdp).",
    )
    mining: Literal["all", "hard", "semi-hard"] = Field(
        "all",
        title="Triplet mining",
        description="Learn from all triplets, or only the hard or semi-hard ones.",
    )
    sample: int | None = Field(
        None,
        title="Sample",
        description="Learn the metric from a stratified sample of this many cases.",
        ge=10,
        le=MAX_CASES,
        json_schema_extra={"unset": "All cases"},
    )


# pydantic lists the fields of the last base first.
class LearnedSettings(_Seeded, _Solver, _Triplets, _Margin, NeighborSettings):
    pass


class RandomSettings(_Seeded, NeighborSettings):
    pass


class KernelSettings(_Kernel, NeighborSettings):
    pass


class LearnedVoteSettings(_Seeded, _Solver, _Margin, VoteSettings):
    pass


class RandomVoteSettings(_Seeded, VoteSettings):
    pass


class KernelVoteSettings(_Kernel, VoteSettings):
    pass


class MLKRSettings(Settings):
    n_components: Dimensions = 20
