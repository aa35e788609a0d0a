import gc
import threading
import weakref
from dataclasses import replace

from backvalley import Cohort, Curve, Study, Visit
from backvalley.core.figures.look import DRAWING_LOCK


class Knot:
    def __init__(self):
        self.itself = self
        self.bulk = [[] for _ in range(300_000)]


def test_a_large_cohort_is_spared_sweeps_and_still_freed(new_window, user, trained_study):
    window = new_window()
    case = trained_study.cohort.cases[0]
    gc.collect()
    user.wait()
    cases = (
        replace(case, id=str(number), before=Visit(Curve(case.before.curve.points)), after=None)
        for number in range(20_000)
    )
    window.state.open(Study(Cohort(tuple(cases))))
    user.wait()
    last = weakref.ref(window.state.study.cohort.cases[-1])
    assert id(last()) not in map(id, gc.get_objects())

    window.state.open(trained_study)
    user.wait()
    gc.collect()
    assert last() is None


def test_a_large_figure_is_freed_however_long_it_was_drawn(new_window, user, qtbot):
    new_window()
    user.wait()
    drawn, finish = [], threading.Event()

    def draw():
        with DRAWING_LOCK:
            figure = Knot()
            drawn.append(weakref.ref(figure))
            finish.wait()
            del figure

    threading.Thread(target=draw, daemon=True).start()
    qtbot.waitUntil(lambda: bool(drawn))
    qtbot.wait(300)
    finish.set()
    qtbot.waitUntil(lambda: drawn[0]() is None)
