import gc
import threading
import weakref


class Knot:
    def __init__(self):
        self.itself = self


def test_cycles_made_on_another_thread_are_freed_on_the_windows(new_window, user, qtbot):
    new_window()
    user.wait()
    qtbot.wait(100)
    freed_on = []

    def litter():
        weakref.finalize(Knot(), lambda: freed_on.append(threading.current_thread()))
        for _ in range(10 * gc.get_threshold()[0]):
            Knot()

    thread = threading.Thread(target=litter)
    thread.start()
    thread.join()
    qtbot.waitUntil(lambda: bool(freed_on))
    assert freed_on == [threading.main_thread()]
