"""The centre's plot, which reads out each method's value under the pointer."""

from typing import Any

from backvalley.core.figures.plots.profiles import QUARTER

from ..app.shell import Shell
from ..widgets.plot_view import Spot
from .figure_pane import FigurePane


class ProfilePane(FigurePane):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self.pointed.connect(self._point)

    def _point(self, spot: Spot | None) -> None:
        self.readout.hide()
        self.mark(())
        if spot is None or self.current is None or self.panel is None:
            return
        rows: Any = self.current.table.rows
        kind, units = self.panel.kind, str(self.panel.options["units"])
        if kind == "scores":
            method, *values = rows[min(max(round(spot.y), 0), len(rows) - 1)]
            self.read_out([f"{_line(method, values, units)} {units}"], spot)
        elif kind == "subgroups":
            names = list(dict.fromkeys(row[0] for row in rows))
            name = names[min(max(round(spot.x), 0), len(names) - 1)]
            lines = [_line(row[2], row[3:], units) for row in rows if row[0] == name]
            self.read_out([f"{name} ({units})", *lines], spot)
        else:
            self._point_along_back(spot, rows, kind, units)

    def _point_along_back(self, spot: Spot, rows: Any, kind: str, units: str) -> None:
        upright, scale = kind == "directions", QUARTER if kind == "polar" else 1.0
        directions = list(dict.fromkeys(row[1] for row in rows))
        direction = directions[spot.axes.figure.axes.index(spot.axes)]
        pointed = spot.y if upright else spot.x / scale
        position = min((row[2] for row in rows), key=lambda each: abs(each - pointed))
        here = [row for row in rows if (row[1], row[2]) == (direction, position)]

        def at(value: float) -> Spot:
            return Spot(spot.axes, *((value, position) if upright else (position * scale, value)))

        ends = spot.axes.get_xlim() if upright else spot.axes.get_ylim()
        self.mark([[at(end) for end in ends], *([at(row[4])] for row in here)])
        heading = f"Near {here[0][3]}" + f", {direction}" * upright + f" ({units})"
        self.read_out(
            [heading, *(_line(row[0], row[4:], units) for row in here)],
            None if kind == "polar" else spot,
        )


def _line(name: str, values: list[float], units: str) -> str:
    value, *band = (f"{each:.1f}" if units == "mm" else f"{each:.4f}" for each in values)
    return f"{name}: {value}" + (f" ({' to '.join(band)})" if band else "")
