"""A name is planted in every field, and presentation mode must show it nowhere."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from matplotlib.text import Text
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QPainter
from PySide6.QtWidgets import (
    QAbstractItemView,
    QApplication,
    QComboBox,
    QDialog,
    QMenu,
    QTabBar,
    QTabWidget,
    QWidget,
)

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.model.cohort import LeftOut, Patient, Uncertainty
from backvalley.core.model.errors import InputError
from backvalley.core.study.running import train
from backvalley.core.study.saved_figures import Panel, SavedFigure
from backvalley.core.study.study import Study
from backvalley.gui.app import dialogs
from backvalley.gui.app.dialogs import show_error
from backvalley.gui.patients import editing
from backvalley.gui.widgets.plot_view import PlotView

NAME, YEAR = "Zwicky", "2013"
ROLES = Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole
PROPERTIES = "text", "plainText", "title", "toolTip", "windowTitle", "placeholderText"
TELL = dialogs.tell


@pytest.fixture(scope="module")
def planted():
    demo = demo_cohort(cases=36)
    cases = [
        replace(
            case,
            id=f"{NAME}-{n}",
            patient=f"Anna {NAME} {n}",
            surgery=date(int(YEAR), 4, 1),
            before=replace(case.before, date=date(int(YEAR), 3, 20)),
            attributes={
                "Cognome": f"{NAME}{'abcdefghijkl'[n // 2]}",
                "Operated": f"{YEAR}-03-0{1 + n % 2}",
                **case.attributes,
            },
        )
        for n, case in enumerate(demo.cases[:24])
    ]
    cases[1] = replace(cases[1], exclusion=f"Mrs {NAME} withdrew")
    cases[2] = replace(cases[2], after=None)
    unsure = replace(cases[1].before, confirmed=False, doubt=Uncertainty(2.0))
    cases[1] = replace(cases[1], before=unsure)
    cohort = replace(
        demo,
        cases=tuple(cases),
        name=f"{NAME} family",
        assumptions=(f"Attributes are from {NAME}.xlsx.",),
        absent={24: Patient(f"{NAME}-late", {"1yr": cases[0].before}, surgery=cases[0].surgery)},
        left_out=(LeftOut(f"Max {NAME}", f"{NAME}.ply is empty."),),
    )
    study = train(Study(cohort).with_settings(folds=3))
    outside = replace(demo, cases=demo.cases[24:], name=f"{NAME} cousins")
    options = {"attribute": "Cognome", "group": f"{NAME}a"}
    figures = (
        SavedFigure(name=f"For {NAME}", caption=f"Dr {NAME}", panels=(Panel(kind="scores"),)),
        SavedFigure(name="b", panels=(Panel(kind="polar", options=options),)),
        SavedFigure(name="c", panels=(Panel(kind="curves", options={"case": f"{NAME} gone"}),)),
        SavedFigure(name="d", panels=(Panel(kind="outside-test"),)),
    )
    return replace(study, figures=figures).with_analysis(outside_test(study.evaluation, outside))


def cells(model):
    for column in range(model.columnCount() if model.inherits("QAbstractTableModel") else 1):
        for role in ROLES:
            yield model.headerData(column, Qt.Orientation.Horizontal, role)
            yield from (model.index(row, column).data(role) for row in range(model.rowCount()))


def texts_of(widget):
    yield from map(widget.property, PROPERTIES)
    yield getattr(widget, "message", None)
    if isinstance(widget, QComboBox | QAbstractItemView) and widget.model():
        yield from cells(widget.model())
    if isinstance(widget, QTabBar):
        yield from map(widget.tabText, range(widget.count()))
    if isinstance(widget, PlotView) and widget.figure:
        yield from (text.get_text() for text in widget.figure.findobj(Text))
    for menu in widget.findChildren(QMenu, options=Qt.FindChildOption.FindDirectChildrenOnly):
        menu.aboutToShow.emit()
        yield from (action.text() + action.toolTip() for action in menu.findChildren(QAction))


@pytest.fixture
def seen(user, monkeypatch):
    """Gives all that can be read now: in widgets, and in what they paint by themselves."""
    painted, draw = [], QPainter.drawText
    monkeypatch.setattr(QPainter, "drawText", lambda *a: (painted.append(a[-1]), draw(*a))[1])

    def read(root=None):
        user.wait()
        roots = [root] if root else [w for w in QApplication.topLevelWidgets() if w.isVisible()]
        painted.clear()
        found = []
        for each in roots:
            each.repaint()
            for widget in (each, *each.findChildren(QWidget)):
                found += texts_of(widget) if widget.isVisible() else ()
        return {text for text in (*found, *painted) if isinstance(text, str)}

    return read


def leaks(texts):
    return {text for text in texts if NAME in text or f"{YEAR}-" in text}


def tour(window, user, folder):
    """Stops at every screen, tab and dialog."""
    state, shell = window.state, window.shell
    for name in ("patients", "compare", "figures"):
        window.show_workspace(name)
        yield name
        for bar in window.workspace().findChildren(QTabBar):
            for index in range(bar.count()):
                bar.setCurrentIndex(index)
                yield f"{name}: {bar.tabText(index)}"
    for index in range(len(state.study.figures)):
        window.workspace().editor.open_figure(index)
        yield f"figure {index}"
    window.show_workspace("compare")
    compare = window.workspace()
    compare.methods.switch.surface.click()
    for view in ("side-by-side", "error-map"):
        compare.errors_card.show_view(view)
        yield f"surfaces: {view}"
    compare.methods.switch.curve.click()
    window.show_workspace("patients")
    for case in state.study.cohort.cases[:3]:
        state.select(case.id)
        yield "a case"
    view = window.workspace().view
    view.in_maps.click()
    for case in state.study.cohort.cases[:2]:
        state.select(case.id)
        yield "maps"
    state.select(state.study.cohort.cases[2].id)
    view.in_3d.click()
    openers = {
        "details": window.commands["Details"].trigger,
        "attributes": lambda: editing.edit_attributes(shell, state.case_id),
        "visit": lambda: editing.edit_visit(shell, state.case_id, "before"),
        "surgery": lambda: editing.date_surgery(shell, state.case_id),
        "not listed": window.workspace().browser.absent.button.click,
        "another visit": lambda: window.take([folder / f"{NAME}-3_1yr.csv"]),
        "review": window.commands["Check the scans"].trigger,
        "curve": lambda: shell.importer.edit_curve(state.case_id, "before"),
        "new patient": lambda: shell.importer.add_patient(folder / f"Eva {NAME}.csv"),
        "update": lambda: (
            user.paths.append(folder / f"New {NAME}.csv"),
            window.commands["Update from a spreadsheet"].trigger(),
        ),
        "missing study": lambda: shell.documents.open_study(folder / f"Old {NAME}.backvalley"),
        "error": lambda: show_error(InputError(f"{NAME}-3 has no '{NAME}x'.", "", folder)),
    }
    for name, open_dialog in openers.items():
        open_dialog()
        yield name
        opened = [
            w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()
        ]
        assert opened, name
        for dialog in opened:
            dialog.close()
    user.paths.append(folder / f"Copy {NAME}.backvalley")
    shell.documents.save_as()
    assert NAME not in window.status.currentMessage() or state.look.shows_ids
    yield "saved"


def test_a_planted_name_shows_nowhere(new_window, user, planted, seen, tmp_path, monkeypatch):
    monkeypatch.setattr(dialogs, "tell", TELL)
    folder = tmp_path / NAME
    folder.mkdir()
    window = new_window()
    state, waiting = window.state, planted.cohort.cases[2]
    points = waiting.before.curve.points * 1.02
    np.savetxt(folder / f"Eva {NAME}.csv", points, delimiter=",", header="x,y,z", comments="")
    np.savetxt(folder / f"{NAME}-3_1yr.csv", waiting.before.curve.points, delimiter=",")
    sheet = f"id,Cognome,surgery_date\n{NAME}-0,Neu{NAME},{YEAR}-04-05\nUli {NAME},,\n"
    (folder / f"New {NAME}.csv").write_text(sheet)
    state.open(planted, folder / f"{NAME}.backvalley")
    saved = replace(state.forecaster.predict(waiting), made_on=date(int(YEAR), 1, 2))
    state.edit(lambda study: study.with_saved_prediction(waiting.id, saved))
    first = planted.cohort.cases[0]
    typed = replace(first, attributes={**first.attributes, "Mutter": f"Ida {NAME}"})
    state.edit(lambda study: study.with_case(typed))

    # Every screen is first filled with names, and the search is shown to find them.
    found = set().union(*(leaks(seen()) for _ in tour(window, user, folder)))
    for field in ("-0", "a", " family", " withdrew", " cousins", ".xlsx", ".csv", ".backvalley"):
        assert any(NAME + field in text for text in found), field
    assert {f"{NAME}-late", f"{YEAR}-04-01", f"{YEAR}-03-20"} <= found
    assert f"Neu{NAME}" in found
    window.commands["Presentation mode"].trigger()
    assert {stop: text for stop in tour(window, user, folder) if (text := leaks(seen()))} == {}

    window.shell.importer.import_cohort([folder])
    assert not leaks(seen())
    assert "Importing shows" in user.asked.pop()
    window.commands["Add patients or visits"].trigger()
    assert not leaks(seen())
    assert "Importing shows" in user.asked.pop()


def test_similar_patients_show_nobodys_dates(new_window, planted, seen):
    window = new_window()
    window.state.open(planted)
    results = window.workspace().results
    results.findChild(QTabWidget).setCurrentWidget(results.similar)
    assert any(YEAR in text for text in seen(window.workspace().view))
    texts = " ".join(seen(results.similar))
    assert "Sex" in texts
    assert not any(word in texts for word in (YEAR, "Operated", "Cognome"))
