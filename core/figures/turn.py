"""Held while a figure is drawn: matplotlib's settings and fonts belong to the whole process."""

import threading

DRAWING = threading.RLock()
