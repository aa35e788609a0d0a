"""What a method is, and how it is written as text. Nothing here loads scikit-learn."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import reduce
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from ..model.errors import InputError

Average = Literal["mean", "weighted", "median"]
Vote = Literal["mean", "weighted"]
Kernel = Literal["polynomial", "rbf", "linear"]
# A fitted estimator as named arrays: what a study stores in place of a pickle.
State = Mapping[str, NDArray[Any]]


class MethodSettings(BaseModel):
    """The base of a method's settings: pydantic fields, from which its form and text are built."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __pydantic_init_subclass__(cls, **_: Any) -> None:
        # A class made inside a function holds its locals, which could not be sent to a worker.
        cls.__pydantic_parent_namespace__ = None

    def reword(self, summary: str) -> str:
        """A method's `summary`, which describes its defaults, made true for these values."""
        return summary


@dataclass(frozen=True)
class Method:
    """A way to predict, with its settings chosen.

    Args:
        name: what the command line and saved studies call it.
        label, summary: its name for readers, and one sentence on it that starts with a verb.
        estimator: called with the settings by name, it gives an unfitted scikit-learn regressor
            from (cases, features) to (cases, outputs).
        settings: the values in use. Those of a registered method are its defaults.
        state: the fitted attributes that a study stores, by the name to store each under.
            `metric_.mean_` reaches into the fitted copy of the parameter `metric`. With none,
            the method is refitted when a new patient is predicted.
        has_distance: the estimator has `distances(X)`, which gives (rows, training cases).
        tunes_itself: it picks its own hyperparameters from the training cases.
        takes_groups: `fit` is given `groups`, each row's patient, as (cases,).
        takes_points: `estimator` is also given `n_points`, the points in a curve.
        reads_length: the trunk's length joins the inputs, as their last column.
    """

    name: str
    label: str
    summary: str
    estimator: Callable[..., Any] = field(compare=False)
    settings: MethodSettings = field(default_factory=MethodSettings)
    _: KW_ONLY
    state: Mapping[str, str] = field(default_factory=dict, hash=False)
    has_distance: bool = False
    tunes_itself: bool = False
    takes_groups: bool = False
    takes_points: bool = False
    reads_length: bool = False

    @property
    def description(self) -> str:
        """One sentence on what it does with the settings in use."""
        return self.settings.reword(self.summary)

    @property
    def changes(self) -> list[str]:
        """The settings that differ from their defaults, each as `k=5`."""
        return [f"{k}={v}" for k, v in self.settings.model_dump(exclude_defaults=True).items()]

    @property
    def text(self) -> str:
        """The name and those changes, as `lmnn:k=5`."""
        return ":".join([self.name, *self.changes])

    @property
    def fields(self) -> dict[str, Any]:
        """Each setting's JSON schema, by name."""
        return dict(self.settings.model_json_schema()["properties"])

    def with_settings(self, /, **changes: object) -> "Method":
        """A copy with these settings changed. Values may be text, as a user types them."""
        values = self.settings.model_dump()
        for key, value in changes.items():
            if key not in values:
                known = f"Its settings are {', '.join(values)}." if values else "It has none."
                raise InputError(f"The method {self.name} has no setting '{key}'.", known)
            typed = value.strip().lower() if isinstance(value, str) else value
            values[key] = None if typed == "none" else typed
        try:
            return replace(self, settings=type(self.settings)(**values))
        except ValidationError as error:
            first = error.errors()[0]
            if not first["loc"] or (key := str(first["loc"][0])) not in changes:
                raise InputError(f"The settings of {self.name} clash.", first["msg"]) from None
            raise InputError(
                f"The setting {key} of {self.name} cannot be '{changes[key]}'.",
                f"Give {allowed_values(self.fields[key])}.",
            ) from None

    def build(self, n_points: int | None) -> Any:
        """An unfitted estimator, for inputs that start with `n_points` points of x, y, z."""
        points = {"n_points": n_points} if self.takes_points else {}
        return self.estimator(**self.settings.model_dump(), **points)

    def state_of(self, fitted: Any) -> State:
        """The arrays that `state` names, leaving out any that this fit does not have."""
        paths = {"features": "n_features_in_", **self.state} if self.state else {}
        found = {
            name: reduce(lambda owner, part: getattr(owner, part, None), path.split("."), fitted)
            for name, path in paths.items()
        }
        return {name: np.array(value) for name, value in found.items() if value is not None}

    def restore(self, n_points: int | None, state: State) -> Any:
        """The fitted estimator that `state_of` was given, with no refitting."""
        from sklearn.base import clone

        estimator = self.build(n_points)
        try:
            estimator.n_features_in_ = width = state["features"].item()
            for name in self.state.keys() & state.keys():
                owner, (*parts, attribute) = estimator, self.state[name].split(".")
                for part in parts:
                    if getattr(owner, part, None) is None:
                        setattr(owner, part, clone(getattr(owner, part.removesuffix("_"))))
                    owner = getattr(owner, part)
                    owner.n_features_in_ = width
                setattr(owner, attribute, state[name] if state[name].ndim else state[name].item())
            estimator.predict(np.zeros((1, width)))
        except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
            raise InputError(
                f"The stored model of {self.text} is incomplete or damaged.", "Train it again."
            ) from error
        return estimator


def split_text(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The name, and each setting with its value, from `name:setting=value:setting=value`."""
    name, *parts = (part.strip() for part in text.lower().split(":"))
    pairs = (part.partition("=") for part in parts if part)
    return name, [(key.strip().replace("-", "_"), value) for key, _, value in pairs]


def allowed_values(schema: Mapping[str, Any]) -> str | None:
    """A setting's values in words, or None if text and a form cannot both hold them."""
    kind, *others = schema.get("anyOf", [schema])
    if others not in ([], [{"type": "null"}]):
        return None
    if "enum" in kind and kind.get("type") == "string":
        words = f"one of {', '.join(kind['enum'])}"
    elif kind.get("type") == "boolean":
        words = "true or false"
    elif {"minimum", "maximum"} <= kind.keys():
        whole = "whole " * (kind["type"] == "integer")
        words = f"a {whole}number from {kind['minimum']} to {kind['maximum']}"
    else:
        return None
    return words + ", or none" * len(others)
