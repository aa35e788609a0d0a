"""What the panes of this workspace agree on: the methods on show, the tested pair, the units."""

from PySide6.QtCore import QObject, Signal

from backvalley.core.evaluation.evaluation import Units
from backvalley.core.evaluation.methods import MethodEntry
from backvalley.core.learn.registry import PAPER_METHODS
from backvalley.core.study.study import RECOMMENDED_METHOD

from ..app.state import AppState

# The baselines' errors are so large that they would squeeze the others into a corner.
_SHOWN_AT_FIRST = (*PAPER_METHODS, RECOMMENDED_METHOD)
_HIDDEN_AT_FIRST = ("ridge", "mean", "no-change")


class Focus(QObject):
    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self._state = state
        self.units: Units = "mm"
        self._hidden: set[str] = set()
        self._first: str | None = None
        self._second: str | None = None

    def start_over(self) -> None:
        study = self._state.study
        crowded = any(map(study.first_of_kind, _SHOWN_AT_FIRST))
        self._hidden = set(_HIDDEN_AT_FIRST) if crowded else set()
        # The paper's question: does the learned metric beat the Euclidean one?
        pair = map(study.first_of_kind, PAPER_METHODS[:2])
        self._first, self._second = (method.key if method else None for method in pair)

    def is_shown(self, key: str) -> bool:
        return key not in self._hidden

    @property
    def trained(self) -> list[MethodEntry]:
        study = self._state.study
        return [method for method in study.methods if study.result(method.key)]

    @property
    def shown(self) -> list[MethodEntry]:
        return [method for method in self.trained if self.is_shown(method.key)]

    @property
    def pair(self) -> tuple[str, str] | None:
        """The two chosen, or while one has no result, the first others that do."""
        keys = [method.key for method in self.trained]
        spare = [key for key in keys if key not in (self._first, self._second)]
        if len(keys) < 2:
            return None
        first, second = (
            key if key in keys else spare.pop(0) for key in (self._first, self._second)
        )
        return str(first), str(second)

    @property
    def why_nothing(self) -> str:
        """What to do next, where no method can be drawn."""
        study = self._state.study
        if not study.cohort.cases:
            return "Import a cohort, or open the demo, to compare methods."
        if not study.methods:
            return "Add a method with the + button."
        if self.trained:
            return "" if self.shown else "Tick a trained method on the left to show it."
        return "No method has a current result yet. Results appear here as training finishes them."

    def show(self, key: str, shown: bool) -> None:
        self._hidden = self._hidden - {key} if shown else self._hidden | {key}
        self.changed.emit()

    def set_units(self, units: Units) -> None:
        self.units = units
        self.changed.emit()

    def test(self, first: str | None = None, second: str | None = None) -> None:
        """Choosing the pair's other member swaps the two."""
        if pair := self.pair:
            wanted = first or pair[0], second or pair[1]
            self._first, self._second = pair[::-1] if wanted[0] == wanted[1] else wanted
            self.changed.emit()
