"""The right pane: the method that predicts, its five answers, and every measure."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QGridLayout, QMenu, QTabWidget, QWidget

from backvalley.core.evaluation.folds import MIN_PATIENTS
from backvalley.core.study.history import VisitSheet, has_history
from backvalley.core.study.measure_sheet import SAME
from backvalley.core.study.study import PAPER_METHOD

from ..app.shell import Shell
from ..app.state import AppState
from ..widgets.basics import (
    Card,
    ShortLabel,
    add_action,
    choice,
    column,
    label,
    literal,
    row,
    tooltip,
    with_menu,
)
from .case_summary import QUESTIONS, Answer, CaseSummary, answers
from .measures import MeasuresTab
from .notices import Notices
from .plots import CurvesPlot, ErrorPlot, HistoryPlot
from .similar import SimilarPatients

_LONGEST_NAME = 14

_NO_PREDICTION = (
    f"Predictions start once {MIN_PATIENTS} patients with an outcome are in the cohort: "
    "“Add to cohort” is under the pencil."
)
_SAME_AS_FIRST = f"{SAME}is no detectable change from the first visit"


class Results(Card):
    """The prediction or, where none is wanted or possible, the measures of each visit."""

    def __init__(self, shell: Shell) -> None:
        self.method, self.notices = MethodPicker(shell.state), Notices(shell)
        self.headline, self.tabs = Headline(), QTabWidget()
        self.hint = label("A patient's prediction and measures appear here.", "muted", wrap=True)
        self.title = label("Measured at each visit", "heading")
        self.outlook = label(_NO_PREDICTION, "muted", wrap=True)
        self.outlook.setStyleSheet("font-size: 11px;")
        super().__init__(
            self.title, self.outlook, self.method, self.headline, self.notices, self.tabs, self.hint
        )
        self._state = shell.state
        self._shown: tuple[object, ...] = ()
        self.sheet, self.similar = MeasuresTab(shell), SimilarPatients(shell.state)
        self.measures = self.sheet.table
        self.curves, self.errors, self.history = CurvesPlot(), ErrorPlot(), HistoryPlot()
        self.tabs.addTab(self.sheet, "Measures")
        self.tabs.addTab(self.curves, "Curves")
        self.tabs.addTab(self.errors, "Error by level")
        self.tabs.addTab(self.similar, "Similar patients")
        self.tabs.addTab(self.history, "Over time")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumWidth(480)
        self.show_summary(None)

    def show_summary(
        self,
        summary: CaseSummary | None,
        overlay: str | None = None,
        visits: VisitSheet | None = None,
    ) -> None:
        """`visits` takes the prediction's place."""
        look, predicts = self._state.look, summary is not None and visits is None
        for part in (self.method, self.headline):
            part.setVisible(predicts)
        self.title.setVisible(summary is not None and not predicts)
        study = self._state.study
        is_near = study.only_measures and bool(study.could_predict or study.cohort.training)
        self.outlook.setVisible(is_near and visits is not None)
        self.tabs.setVisible(summary is not None)
        self.hint.setVisible(summary is None)
        self.notices.show_summary(summary, predicts=predicts)
        shown, self._shown = self._shown, (summary, overlay, look, visits)
        self.method.show_summary(summary)
        if summary is None or shown == self._shown:
            return
        cohort, case = summary.subject.cohort, summary.subject.case
        if visits:
            self.show_visits(visits)
        else:
            self.measures.show_summary(summary, look)
            self.sheet.explain(f"{SAME}is no detectable change", [r.measure for r in summary.rows])
        self.headline.show_answers(answers(summary, self._state.case_name))
        self.curves.show_summary(summary, overlay, look)
        self.errors.show_summary(summary, look)
        self.history.show_summary(summary, look)
        followed = not predicts or has_history(cohort, case.as_patient(cohort.stages))
        for tab, on in (
            (self.errors, predicts),
            (self.similar, predicts),
            (self.history, followed),
        ):
            self.tabs.setTabVisible(self.tabs.indexOf(tab), on)
        self.similar.show_summary(summary, overlay)

    def show_visits(self, visits: VisitSheet) -> None:
        self.measures.show_visits(visits, self._state.study.cohort, self._state.look)
        lead = (
            _SAME_AS_FIRST
            if len(visits.stages) > 1
            else "The limit is how far a second scan may differ"
        )
        self.sheet.explain(lead, list(visits.values))


class Headline(QWidget):
    """The five answers at the top of the right pane."""

    def __init__(self) -> None:
        super().__init__()
        self.questions = [label(question, "muted") for question in QUESTIONS]
        self.mains = [ShortLabel() for _ in QUESTIONS]
        self.details = [ShortLabel("muted") for _ in QUESTIONS]
        self.setStyleSheet(
            "ShortLabel { font-size: 11px; }"
            'ShortLabel[role=""] { font-size: 14px; font-weight: 600; }'
        )
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(10)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setColumnStretch(1, 1)
        for place, question in enumerate(self.questions):
            grid.addWidget(question, 3 * place, 0)
            grid.addWidget(self.mains[place], 3 * place, 1)
            grid.addWidget(self.details[place], 3 * place + 1, 1)
            if place:
                grid.setRowMinimumHeight(3 * place - 1, 6)

    def show_answers(self, answers: Sequence[Answer]) -> None:
        for place, answer in enumerate(answers):
            self.questions[place].setToolTip(tooltip(answer.definition))
            self.mains[place].say(answer.main, answer.definition)
            self.details[place].say(answer.detail)


class MethodPicker(QWidget):
    """Which method predicts: the recommended one, the learned metric, or any other from a menu."""

    changed = Signal()

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self._state = state
        self._chosen: str | None = None
        self.recommended = choice("", lambda: self.choose(None))
        self.learned = choice("", lambda: self.choose(self._learned_key))
        self.others = with_menu(choice(""), self._offer)
        self._lead = label("Predicted by ", "muted")
        self.origin = ShortLabel("muted")
        self.origin.setStyleSheet("font-size: 11px;")
        buttons = row(self._lead, self.recommended, self.learned, self.others, None, gap=2)
        self.setLayout(column(buttons, self.origin, gap=4))

    @property
    def key(self) -> str | None:
        """None only in a study without methods."""
        keys = [method.key for method in self._state.study.methods]
        if self._chosen in keys:
            return self._chosen
        return self._state.forecaster.default_key if keys else None

    def choose(self, key: str | None) -> None:
        self._chosen = key
        self.changed.emit()

    def show_summary(self, summary: CaseSummary | None) -> None:
        study, key = self._state.study, self.key
        default = self._state.forecaster.default_key if key else None
        fixed = bool(summary and summary.is_saved and summary.subject.case.after)
        other = None if key in (default, self._learned_key) else key
        learned = study.method(self._learned_key) if self._learned_key else None
        for widget, own, tip in (
            (self.recommended, default, "The recommended method."),
            (
                self.learned,
                self._learned_key,
                learned and (learned.unavailable or learned.spec.description),
            ),
            (self.others, other, "Click for the other methods."),
        ):
            name = study.method(own).label if own else "Other"
            short = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
            widget.setText(literal(f"{short} ▾" if widget is self.others else short))
            widget.setToolTip(tooltip(f"{name}\n{tip}"))
            widget.setChecked(own == key and not fixed)
            widget.setEnabled(summary is not None and not fixed)
            widget.setVisible(own is not None or (widget is self.others and key is not None))
        self.origin.say(_origin(summary) if summary else "")

    @property
    def _learned_key(self) -> str | None:
        entry = self._state.study.first_of_kind(PAPER_METHOD)
        return entry.key if entry and entry.key != self._state.forecaster.default_key else None

    def _offer(self, menu: QMenu) -> None:
        study = self._state.study
        for method in study.methods:
            text = method.label if study.result(method.key) else f"{method.label} (not trained)"
            add_action(menu, text, partial(self.choose, method.key), checked=method.key == self.key)


def _origin(summary: CaseSummary) -> str:
    prediction = summary.subject.prediction
    if prediction is None:
        return "No prediction yet."
    if summary.is_saved:
        return f"As saved on {prediction.made_on:%Y-%m-%d}, by {prediction.method}."
    if prediction.held_out:
        return "Held out: predicted without this patient's outcome."
    members = f"{prediction.accuracy.cases:,} {summary.subject.cohort.members}"
    return f"Predicted from {members}, who do not include this one."
