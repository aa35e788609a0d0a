"""Every method by name. Importing this loads no scikit-learn, scipy or cvxpy."""

from . import settings
from .method import Method, MethodSpec, parse_spec

__all__ = [
    "CLASSIFIERS",
    "DEFAULT_METHODS",
    "METHODS",
    "PAPER_METHODS",
    "Method",
    "MethodSpec",
    "parse_classifier",
    "parse_method",
]


def _by_name(*methods: Method) -> dict[str, Method]:
    return {method.name: method for method in methods}


METHODS = _by_name(
    Method(
        "lmnn",
        "Learned metric",
        "Copies the outcome of the nearest past patient, by a distance learned from outcomes.",
        settings.LearnedSettings,
        "builders.lmnn",
    ),
    Method(
        "euclidean",
        "Euclidean",
        "Copies the outcome of the nearest past patient, by plain distance between curves.",
        settings.NeighborSettings,
        "builders.neighbors",
    ),
    Method(
        "random",
        "Random metric",
        "Copies the outcome of the nearest past patient, by a distance drawn at random.",
        settings.RandomSettings,
        "builders.random",
    ),
    Method(
        "kriging",
        "Kriging",
        "Blends past outcomes: a trend in shape and trunk length, corrected by similar patients.",
        settings.Settings,
        "builders.kriging",
        reads_length=True,
    ),
    Method(
        "ridge",
        "Ridge",
        "Linear regression from the curve to the outcome, with a tuned penalty.",
        settings.Settings,
        "builders.ridge",
    ),
    Method(
        "mean",
        "Cohort mean",
        "Gives every patient the cohort's average outcome.",
        settings.Settings,
        "builders.mean",
    ),
    Method(
        "no-change",
        "No change",
        "Predicts that the curve stays as it is.",
        settings.Settings,
        "builders.no_change",
    ),
    Method(
        "mlkr",
        "Kernel regression (MLKR)",
        "Averages past outcomes with Gaussian weights, by a distance learned for that average.",
        settings.MLKRSettings,
        "builders.mlkr",
    ),
    Method(
        "kernel",
        "Kernel neighbours",
        "Copies the outcome of the nearest past patient, by distance in a kernel's feature space.",
        settings.KernelSettings,
        "builders.neighbors",
    ),
)

CLASSIFIERS = _by_name(
    Method(
        "lmnn",
        "Learned metric",
        "The nearest patients vote, by a distance learned to keep the classes apart.",
        settings.LearnedVoteSettings,
        "builders.lmnn_vote",
    ),
    Method(
        "euclidean",
        "Euclidean",
        "The nearest patients vote, by plain distance between curves.",
        settings.VoteSettings,
        "builders.vote",
    ),
    Method(
        "random",
        "Random metric",
        "The nearest patients vote, by a distance drawn at random.",
        settings.RandomVoteSettings,
        "builders.random_vote",
    ),
    Method(
        "kernel",
        "Kernel neighbours",
        "The nearest patients vote, by distance in a kernel's feature space.",
        settings.KernelVoteSettings,
        "builders.vote",
    ),
    Method(
        "majority",
        "Commonest class",
        "Gives every patient the cohort's commonest class.",
        settings.Settings,
        "builders.majority",
    ),
)

DEFAULT_METHODS = ("lmnn", "euclidean", "random", "kriging", "ridge", "mean", "no-change")
PAPER_METHODS = ("lmnn", "euclidean", "random")


def parse_method(text: str) -> MethodSpec:
    """A predictor of curves and its settings, from text such as `lmnn:k=5:mu=0.7`."""
    return parse_spec(text, METHODS)


def parse_classifier(text: str) -> MethodSpec:
    """A predictor of labels and its settings, from text such as `lmnn:k=5`."""
    return parse_spec(text, CLASSIFIERS)
