"""A look as matplotlib settings."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib

from .fonts import families
from .look import Look
from .turn import DRAWING


@contextmanager
def styled(look: Look) -> Iterator[None]:
    """Create, draw and save every figure inside this."""
    with DRAWING, matplotlib.rc_context(_settings(look)):
        yield


def _settings(look: Look) -> dict[Any, Any]:
    hairline = look.line * 0.45
    return {
        # Users' text is never mathematics.
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": look.ink,
        "font.family": [*families(), "sans-serif"],
        "font.size": look.text,
        "figure.facecolor": look.background,
        "figure.titlesize": look.text,
        "figure.labelsize": look.text,
        "savefig.facecolor": look.background,
        "axes.facecolor": look.background,
        "axes.edgecolor": look.muted,
        "axes.labelcolor": look.ink,
        "axes.labelsize": look.text,
        "axes.titlesize": look.text,
        "axes.linewidth": hairline,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.axisbelow": True,
        "grid.color": look.grid,
        "grid.linewidth": hairline,
        "lines.linewidth": look.line,
        "legend.frameon": False,
        "legend.fontsize": look.small_text,
        "legend.title_fontsize": look.small_text,
        **{f"{axis}tick.color": look.muted for axis in "xy"},
        **{f"{axis}tick.labelcolor": look.ink for axis in "xy"},
        **{f"{axis}tick.labelsize": look.small_text for axis in "xy"},
        **{f"{axis}tick.major.width": hairline for axis in "xy"},
        "pdf.fonttype": 42,
        "ps.fonttype": 42,
        "svg.fonttype": "none",
    }
