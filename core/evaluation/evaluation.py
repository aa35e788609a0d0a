"""Several methods' held-out predictions on the same folds, and their errors."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from ..learn.registry import DEFAULT_METHODS
from ..model.arrays import Floats, Ints
from ..model.cohort import Cohort
from ..model.curve import LEVEL_POSITIONS
from ..model.errors import InputError
from ..runtime.progress import Progress, silent
from .cross_validation import HeldOut, cross_validate
from .dataset import Dataset
from .fitting import missing_value_notes
from .folds import make_folds, named_failures
from .methods import MethodEntry, entries_for
from .settings import Settings
from .statistics import mean_interval

Units = Literal["spans", "mm"]
DIRECTIONS = ("sideways", "fore-aft", "vertical")


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Held-out predictions of `methods` for the cases of `dataset`, as `evaluate` gives them.

    `key` names a method. `units` is "mm", or "spans": shares of a case's distance from L5 to C7.
    """

    cohort: Cohort
    settings: Settings
    dataset: Dataset
    methods: tuple[MethodEntry, ...]
    # By each method's key.
    results: Mapping[str, HeldOut]
    # Errors with the curves' centroids together, not their L5. Whatever shows them must say so.
    centred: bool = False
    # What this is a subset of, if anything.
    whole: "Evaluation | None" = None

    def __repr__(self) -> str:
        methods = ", ".join(method.key for method in self.methods)
        return f"<Evaluation of {methods} on {len(self.dataset)} cases, {self.folds}>"

    @property
    def positions(self) -> Floats:
        """Each point's share of the arc from L5."""
        return np.linspace(0, 1, self.dataset.points)

    @property
    def folds(self) -> str:
        """In words, such as "10-fold"."""
        return self.settings.describe_folds(len(self.cohort.training))

    @property
    def patients(self) -> int:
        """How many people the cases come from."""
        return len(np.unique(self.dataset.groups))

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """Missing inputs, and whatever the fits warned of."""
        warned = [f"{m.label}: {note}" for m in self.methods for note in self.results[m.key].notes]
        return (*missing_value_notes(self.dataset, self.dataset), *warned)

    def method(self, key: str) -> MethodEntry:
        """The method with this key. Raises InputError if it has no result here."""
        for entry in self.methods:
            if entry.key == key:
                return entry
        known = ", ".join(entry.key for entry in self.methods) or "none"
        raise InputError(f"There is no current result for '{key}'.", f"Evaluated here: {known}.")

    def errors(self, key: str, units: Units = "spans", direction: str | None = None) -> Floats:
        """(cases, points): the 3D error, or its size in one of DIRECTIONS."""
        predictions = self.results[self.method(key).key].predictions
        return pointwise_errors(self.dataset, predictions, units, direction, self.centred)

    def case_errors(self, key: str, units: Units = "spans") -> Floats:
        """(cases,): the root mean square of each case's errors over its points."""
        return rms(self.errors(key, units))

    def level_errors(self, key: str, units: Units = "spans") -> Floats:
        """(cases, levels): the error at each vertebral level."""
        from_points = [
            np.interp(LEVEL_POSITIONS, self.positions, p) for p in np.eye(self.dataset.points)
        ]
        return np.asarray(self.errors(key, units) @ np.array(from_points))

    def interval(self, of: Callable[["Evaluation"], Floats], *, signed: bool = False) -> Floats:
        """The 95% interval of the mean of `of(self)`, a row for each case: see `mean_interval`.

        A few patients can be alike by chance, so a subset's is never narrower than the whole
        cohort's spread makes it for that many patients.
        """
        least: Floats | float = 0.0
        if self.whole:
            whole = replace(self.whole, centred=self.centred)
            low, high = whole.interval(of, signed=True)
            least = (high - low) / 2 * np.sqrt(whole.patients / self.patients)
        return mean_interval(of(self), self.dataset.groups, least, signed=signed)

    def select(self, keys: Iterable[str]) -> "Evaluation":
        """Only the methods with these keys, in this order."""
        chosen = [keys] if isinstance(keys, str) else keys
        return replace(self, methods=tuple(self.method(key) for key in chosen))

    def subset(self, rows: Ints) -> "Evaluation":
        """The cases at these row numbers, still predicted by fits on the whole cohort."""
        rows = np.arange(len(self.dataset))[rows]
        if not len(rows):
            raise InputError("The subset holds no case.")
        results = {key: result.subset(rows) for key, result in self.results.items()}
        dataset, whole = self.dataset.subset(rows), self.whole or self
        return replace(self, dataset=dataset, results=results, whole=whole)


def pointwise_errors(
    dataset: Dataset,
    predictions: Floats,
    units: Units = "spans",
    direction: str | None = None,
    centred: bool = False,
) -> Floats:
    """(cases, points): how far each predicted point is from the true one.

    Both curves start at one L5, as they are drawn, however the method had them registered.
    `centred` puts their centroids together instead.
    """
    if units not in get_args(Units):
        raise InputError(f"Errors cannot be given in {units!r}.", "Ask for spans or mm.")
    if direction not in (None, *DIRECTIONS):
        raise InputError(f"{direction!r} is no direction.", f"Give one of {', '.join(DIRECTIONS)}.")
    offsets = dataset.decode(predictions) - dataset.after
    offsets = offsets - (offsets.mean(axis=1, keepdims=True) if centred else offsets[:, :1])
    if direction is None:
        errors = np.sqrt(np.einsum("cpx,cpx->cp", offsets, offsets))
    else:
        errors = np.abs(offsets[..., DIRECTIONS.index(direction)])
    return np.asarray(errors if units == "mm" else errors / dataset.spans[:, None])


def rms(errors: Floats) -> Floats:
    """The root mean square over the last axis."""
    return np.asarray(np.sqrt((errors**2).mean(axis=-1)))


def folds_for(dataset: Dataset, settings: Settings) -> list[Ints]:
    return make_folds(dataset.groups, settings.fold_count(len(dataset)), settings.seed)


def held_out_for(
    entry: MethodEntry, dataset: Dataset, folds: Sequence[Ints], progress: Progress
) -> HeldOut:
    with named_failures(entry.label, folds):
        return cross_validate(dataset, entry.spec, folds, progress, entry.label)


def evaluate(
    cohort: Cohort,
    methods: Iterable[str] = DEFAULT_METHODS,
    *,
    progress: Progress = silent,
    **settings: object,
) -> Evaluation:
    """Cross-validate `methods`, such as "lmnn:k=5", on the same folds of `cohort`.

    `progress(done, total, message)` is called as folds end. Other keywords are `Settings` fields.
    """
    chosen = Settings().changed(**settings)
    entries = entries_for(methods)
    dataset = Dataset.of(cohort, chosen)
    folds = folds_for(dataset, chosen)
    results = {entry.key: held_out_for(entry, dataset, folds, progress) for entry in entries}
    return Evaluation(cohort, chosen, dataset, entries, results)
