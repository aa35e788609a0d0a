"""What the window needs of the system. Qt and VTK abort where any of it is missing."""

import ctypes
import os
import sys

from backvalley.core.model.errors import BackvalleyError

# Each library, with the Debian or Ubuntu package that holds it.
_ALWAYS = {
    "libGL.so.1": "libgl1",
    "libEGL.so.1": "libegl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
}
_FOR_X11 = {
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
}
_NO_WINDOW = "`backvalley evaluate demo --out DIR` works without one."


def require_desktop() -> None:
    """Before Qt is loaded."""
    if sys.platform != "linux":
        return
    wayland, display = os.environ.get("WAYLAND_DISPLAY"), os.environ.get("DISPLAY")
    if not (wayland or display):
        raise BackvalleyError(
            "There is no display to open the window on.",
            f"Run this in a desktop session, or over `ssh -X`. {_NO_WINDOW}",
        )
    needed = _ALWAYS if wayland else _ALWAYS | _FOR_X11
    if missing := [package for library, package in needed.items() if not _loads(library)]:
        raise BackvalleyError(
            "System libraries that the window needs are missing.",
            f"On Debian or Ubuntu: sudo apt-get install {' '.join(missing)}",
        )
    if not wayland and not _display_answers():
        raise BackvalleyError(
            f"The display '{display}' does not answer.",
            f"Set DISPLAY to a running X server. {_NO_WINDOW}",
        )


def require_opengl() -> None:
    """Once the application exists. With no driver, the viewport would stay black."""
    from PySide6.QtGui import QOpenGLContext

    context = QOpenGLContext()
    if not context.create():
        raise BackvalleyError(
            "No OpenGL driver was found, so 3D views cannot be drawn.",
            "Install your graphics driver, or on Debian or Ubuntu: "
            "sudo apt-get install libgl1-mesa-dri",
        )


def _loads(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def _display_answers() -> bool:
    xcb = ctypes.CDLL("libxcb.so.1")
    xcb.xcb_connect.restype = ctypes.c_void_p
    # Left open on purpose: an X server may reset when its only client leaves.
    connection = ctypes.c_void_p(xcb.xcb_connect(None, None))
    return not xcb.xcb_connection_has_error(connection)
