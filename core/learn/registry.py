"""Every method by name, and the built-in ones: each one's settings, abilities and saved state.

The window starts from these, so each loads its scikit-learn classes only when it is built.
Studies hold the names of methods, settings and saved arrays, so those never change.
"""

import re
from functools import partial
from importlib import import_module
from typing import Any, Literal

from pydantic import Field

from ..model.errors import MAX_CASES, InputError
from .method import Average, Kernel, Method, MethodSettings, Vote, allowed_values, split_text

METHODS: dict[str, Method] = {}
DEFAULT_METHODS = ("lmnn", "euclidean", "random", "kriging", "ridge", "mean", "no-change")
PAPER_METHODS = ("lmnn", "euclidean", "random")
_BUILT_IN: set[str] = set()
_WORD = re.compile(r"[a-z0-9][a-z0-9_.-]*")


def register_method(method: Method) -> Method:
    """Offer `method` by its name in Python, on the command line and in the window, and return it.

    It replaces an earlier method of that name, unless that one is built in.
    """
    if not isinstance(method, Method) or not isinstance(method.settings, MethodSettings):
        raise InputError("Only a Method, with a MethodSettings instance, can be registered.")
    if method.name in _BUILT_IN:
        raise InputError(f"'{method.name}' is a built-in method.", "Choose another name.")
    words = [method.name]
    for key, schema in method.fields.items():
        if not allowed_values(schema) or schema.get("default", ...) != getattr(
            method.settings, key
        ):
            raise InputError(
                f"The setting {key} of {method.name} cannot be offered.",
                "Make it a bool, a Literal of words, or a number with ge and le, at its default.",
            )
        words += [key, *schema.get("anyOf", [schema])[0].get("enum", ())]
    if bad := [word for word in words if not _WORD.fullmatch(word) or word == "none"]:
        raise InputError(
            f"'{bad[0]}' cannot name a method, a setting or a choice.",
            "Use lower-case letters, digits, - and _, and not the word none.",
        )
    METHODS[method.name] = method
    return method


def parse_method(text: str, methods: dict[str, Method] = METHODS) -> Method:
    """One of `methods` with its settings, from text such as `lmnn:k=5:mu=0.7`."""
    name, changes = split_text(text)
    if name not in methods:
        raise InputError(f"There is no method '{name}'.", f"Choose from {', '.join(methods)}.")
    keys = [key for key, _ in changes]
    for key, value in changes:
        if not value:
            raise InputError(f"'{key}' in '{text}' has no value.", "Write it as in lmnn:k=5.")
        if keys.count(key) > 1:
            raise InputError(f"'{text}' sets {key} twice.", "Give each setting once.")
    return methods[name].with_settings(**dict(changes))


def _new(module: str, name: str, /, **parameters: Any) -> Any:
    return getattr(import_module(f".{module}", __package__), name)(**parameters)


def _setting(default: Any, title: str, description: str, **limits: Any) -> Any:
    return Field(default, title=title, description=description, **limits)


_COPIES = "Copies the outcome of the nearest past patient"
_NEIGHBOURS = "How many of the nearest cases make the prediction."
_DIMENSIONS = "The metric is learned on this many principal components of the inputs."


class _Vote(MethodSettings):
    k: int = _setting(1, "Neighbours", _NEIGHBOURS, ge=1, le=MAX_CASES)
    average: Vote = _setting(
        "mean", "Vote", "Equal votes (mean), or votes weighted by 1 / distance."
    )


class _Average(MethodSettings):
    k: int = _setting(1, "Neighbours", _NEIGHBOURS, ge=1, le=MAX_CASES)
    average: Average = _setting(
        "mean",
        "Average",
        "How their outcomes combine: mean, mean weighted by 1 / distance, or median.",
    )

    def reword(self, summary: str) -> str:
        average = "distance-weighted mean" if self.average == "weighted" else self.average
        takes = f"Takes the {average} outcome of the {self.k} nearest past patients"
        return summary.replace(_COPIES, takes) if self.k > 1 else summary


class _Seed(MethodSettings):
    seed: int = _setting(0, "Seed", "The same seed gives the same draw.", ge=0, le=2**31 - 1)


class _Dimensions(MethodSettings):
    n_components: int = _setting(20, "Dimensions", _DIMENSIONS, ge=1, le=1000)


class _Kernel(MethodSettings):
    kernel: Kernel = _setting(
        "polynomial",
        "Kernel",
        "The rbf and linear kernels pick the same neighbours as Euclidean distance.",
    )
    degree: int = _setting(3, "Degree", "The polynomial kernel's degree.", ge=1, le=10)


class _Margin(MethodSettings):
    mu: float = _setting(
        0.5,
        "Push weight (mu)",
        "Weight of pushing impostors away, against pulling targets close.",
        ge=0.01,
        le=0.99,
    )
    n_targets: int = _setting(
        3,
        "Targets",
        "How many neighbours each case pulls close while the metric is learned.",
        ge=1,
        le=50,
    )


class _Triplets(MethodSettings):
    targets: Literal["input", "outcome"] = _setting(
        "input",
        "Targets from",
        "Targets are the cases with the nearest inputs, or the nearest outcomes.",
    )
    indicator: Literal["impostor", "printed"] = _setting(
        "impostor",
        "Indicator",
        "Push cases whose outcome is farther than the target's (impostor), "
        "or follow the paper's equations 6.2 to 6.4 (printed).",
    )


class _Solver(MethodSettings):
    solver: Literal["lbfgs", "sdp"] = _setting(
        "lbfgs", "Solver", "The fast solver (lbfgs), or the far slower reference program (sdp)."
    )
    mining: Literal["all", "hard", "semi-hard"] = _setting(
        "all", "Triplet mining", "Learn from all triplets, or only the hard or semi-hard ones."
    )
    sample: int | None = _setting(
        None,
        "Sample",
        "Learn the metric from a stratified sample of this many cases.",
        ge=10,
        le=MAX_CASES,
        json_schema_extra={"unset": "All cases"},
    )


# pydantic lists the fields of the last base first.
class _Learned(_Seed, _Solver, _Triplets, _Dimensions, _Margin, _Average): ...


class _LearnedVote(_Seed, _Solver, _Dimensions, _Margin, _Vote): ...


class _Random(_Seed, _Average): ...


class _RandomVote(_Seed, _Vote): ...


class _KernelAverage(_Kernel, _Average): ...


class _KernelVote(_Kernel, _Vote): ...


_SHAPE = {"outcome_shape": "outcome_shape_"}
_LINEAR = _SHAPE | {"coefficients": "coef_", "intercept": "intercept_"}
_CASES = _SHAPE | {"points": "points_", "outcomes": "outcomes_"}
_METRIC = {
    f"metric.{name}": f"metric_.{name}_"
    for name in ("mean", "components", "objective", "gap", "history", "targets")
}
_KERNEL = {
    "kernel.learned_scale": "learned_scale_",
    "kernel.euclidean_map": "euclidean_map_",
    "kernel.landmarks": "landmarks_",
    "kernel.weights": "landmark_weights_",
}
_regressor = partial(_new, "neighbors", "NeighborsRegressor")
_classifier = partial(_new, "neighbors", "NeighborsClassifier")


def _under(
    neighbors: Any, module: str, name: str, k: int, average: str, seed: int, **metric: Any
) -> Any:
    """Nearest neighbours under the metric of this name."""
    return neighbors(k=k, average=average, metric=_new(module, name, random_state=seed, **metric))


def _kriging(n_points: int | None) -> Any:
    from .kriging import Kriging, default_metric

    return Kriging(default_metric(), n_points)


def _mlkr(n_components: int) -> Any:
    from .mlkr import MLKR, KernelRegressor

    return KernelRegressor(MLKR(n_components))


for _method in (
    Method(
        "lmnn",
        "Learned metric",
        f"{_COPIES}, by a distance learned from outcomes.",
        partial(_under, _regressor, "lmnn", "RegressionLMNN"),
        _Learned(),
        state=_CASES | _METRIC,
        has_distance=True,
    ),
    Method(
        "euclidean",
        "Euclidean",
        f"{_COPIES}, by plain distance between curves.",
        _regressor,
        _Average(),
        state=_CASES,
        has_distance=True,
    ),
    Method(
        "random",
        "Random metric",
        f"{_COPIES}, by a distance drawn at random.",
        partial(_under, _regressor, "mahalanobis", "RandomMetric"),
        _Random(),
        state=_CASES | _METRIC,
        has_distance=True,
    ),
    Method(
        "kriging",
        "Kriging",
        "Blends past outcomes: a trend in shape and trunk length, corrected by similar patients.",
        _kriging,
        state=_LINEAR | _KERNEL | _METRIC | {"points": "points_"},
        has_distance=True,
        tunes_itself=True,
        takes_groups=True,
        takes_points=True,
        reads_length=True,
    ),
    Method(
        "ridge",
        "Ridge",
        "Linear regression from the curve to the outcome, with a tuned penalty.",
        partial(_new, "ridge", "TunedRidge"),
        state=_LINEAR | {"penalty": "alpha_"},
        tunes_itself=True,
        takes_groups=True,
    ),
    Method(
        "mean",
        "Cohort mean",
        "Gives every patient the cohort's average outcome.",
        partial(_new, "baselines", "MeanRegressor"),
        state=_SHAPE | {"intercept": "intercept_"},
    ),
    Method(
        "no-change",
        "No change",
        "Predicts that the curve stays as it is.",
        partial(_new, "baselines", "NoChangeRegressor"),
        state=_SHAPE,
    ),
    Method(
        "mlkr",
        "Kernel regression (MLKR)",
        "Averages past outcomes with Gaussian weights, by a distance learned for that average.",
        _mlkr,
        _Dimensions(),
        state=_CASES | _METRIC,
        has_distance=True,
    ),
    Method(
        "kernel",
        "Kernel neighbours",
        f"{_COPIES}, by distance in a kernel's feature space.",
        _regressor,
        _KernelAverage(),
        state=_CASES,
        has_distance=True,
    ),
):
    _BUILT_IN.add(register_method(_method).name)


def _voting(name: str, estimator: Any, settings: MethodSettings) -> Method:
    """The method of this name, with the neighbours voting on a label."""
    return Method(name, METHODS[name].label, "The nearest patients vote.", estimator, settings)


CLASSIFIERS = {
    method.name: method
    for method in (
        _voting("lmnn", partial(_under, _classifier, "lmnn", "LMNN"), _LearnedVote()),
        _voting("euclidean", _classifier, _Vote()),
        _voting(
            "random", partial(_under, _classifier, "mahalanobis", "RandomMetric"), _RandomVote()
        ),
        _voting("kernel", _classifier, _KernelVote()),
        Method(
            "majority",
            "Commonest class",
            "Gives every patient the cohort's commonest class.",
            partial(_new, "baselines", "MajorityClassifier"),
        ),
    )
}
