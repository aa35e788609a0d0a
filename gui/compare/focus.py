"""What the panes of this workspace agree on: the outcome, the methods on show, the tested pair."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from PySide6.QtCore import QObject, Signal

from backvalley.core.evaluation.evaluation import Units
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.learn.registry import PAPER_METHODS
from backvalley.core.model.errors import InputError
from backvalley.core.outcomes.surface import SURFACE
from backvalley.core.study.study import RECOMMENDED_METHOD

from ..app.state import AppState

# The baselines' errors are so large that they would squeeze the others into a corner.
_SHOWN_AT_FIRST = (*PAPER_METHODS, RECOMMENDED_METHOD)
_HIDDEN_AT_FIRST = ("ridge", "mean", "no-change")
_HIDDEN_ON_SURFACES = ("ridge", "random")


@dataclass
class _Choices:
    """Methods' keys. Each outcome has its own."""

    hidden: set[str] = field(default_factory=set)
    pair: tuple[str | None, ...] = (None, None)


class Focus(QObject):
    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self._units: Units = "mm"
        self._wants_surfaces = False
        self._curve, self._surface = _Choices(), _Choices()

    def start_over(self) -> None:
        study = self._state.study
        crowded = any(map(study.first_of_kind, _SHOWN_AT_FIRST))

        def choices(hidden: Iterable[str], pair: Iterable[str]) -> _Choices:
            keys = (method.key if method else None for method in map(study.first_of_kind, pair))
            return _Choices(set(hidden if crowded else ()), tuple(keys))

        self._wants_surfaces = False
        # The paper's question: does the learned metric beat the Euclidean one?
        self._curve = choices(_HIDDEN_AT_FIRST, PAPER_METHODS[:2])
        self._surface = choices(_HIDDEN_ON_SURFACES, (RECOMMENDED_METHOD, SURFACE.method))

    @property
    def offers_surfaces(self) -> bool:
        return self._state.study.training_set.is_scanned

    @property
    def surfaces(self) -> bool:
        """Whether surfaces are scored, in place of curves."""
        return self._wants_surfaces and self.offers_surfaces

    @property
    def units(self) -> Units:
        return "mm" if self.surfaces else self._units

    @property
    def _choices(self) -> _Choices:
        return self._surface if self.surfaces else self._curve

    def is_shown(self, key: str) -> bool:
        return key not in self._choices.hidden

    @property
    def trained(self) -> list[MethodEntry]:
        study = self._state.study
        if self.surfaces:
            return study.scored_on_surfaces
        return [method for method in study.methods if study.result(method.key)]

    @property
    def shown(self) -> list[MethodEntry]:
        return [method for method in self.trained if self.is_shown(method.key)]

    @property
    def pair(self) -> tuple[str, str] | None:
        """The two chosen, or while one has no result, the first others that do."""
        keys = [method.key for method in self.trained]
        spare = [key for key in keys if key not in self._choices.pair]
        if len(keys) < 2:
            return None
        first, second = (key if key in keys else spare.pop(0) for key in self._choices.pair)
        return str(first), str(second)

    @property
    def why_nothing(self) -> str:
        """What to do next, where no method can be drawn."""
        study = self._state.study
        if not study.cohort.cases:
            return "Import a cohort, or open the demo, to compare methods."
        if not study.methods:
            return "Add a method with the + button."
        try:
            if self.surfaces:
                study.require_scans()
        except InputError as error:
            return str(error)
        if self.trained:
            return "" if self.shown else "Tick a trained method on the left to show it."
        if study.only_measures:
            return "Methods are compared once three patients have an outcome."
        return "No method has a current result yet. Results appear here as training finishes them."

    def show(self, key: str, shown: bool) -> None:
        hidden = self._choices.hidden
        hidden.discard(key) if shown else hidden.add(key)
        self.changed.emit()

    def score_surfaces(self, surfaces: bool) -> None:
        self._wants_surfaces = surfaces
        self.changed.emit()

    def set_units(self, units: Units) -> None:
        self._units = units
        self.changed.emit()

    def test(self, first: str | None = None, second: str | None = None) -> None:
        """Choosing the pair's other member swaps the two."""
        if pair := self.pair:
            wanted = first or pair[0], second or pair[1]
            self._choices.pair = pair[::-1] if wanted[0] == wanted[1] else wanted
            self.changed.emit()
