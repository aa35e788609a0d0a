"""One patient on one A4 page."""

from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch
from matplotlib.transforms import Affine2D

from ...model.errors import InputError
from ...outcomes.topography import corrected_topography
from ...study.forecaster import Forecaster
from ...study.measure_sheet import SAME
from ..export.drawing import Drawing, write_drawing
from ..export.journals import JOURNALS, MM_PER_INCH, Page
from ..plots import topography
from ..scenes.building import GEOMETRY_ALONE, ILLUSTRATION, SceneOptions, subject_scenes
from ..scenes.camera import Camera, View, close_up, outline
from ..scenes.drawing import draw_scene, legend_entries
from ..scenes.offscreen import start_renderer
from ..scenes.scene import Framing
from ..scenes.subject import Subject
from ..text_layout import wrapped
from .content import RESEARCH_USE, Content, content_of, measures_content

if TYPE_CHECKING:
    from ...geometry.topography.topography import Topography

_PAGE = Page(replace(JOURNALS["plos"], text=(7.5, 8.5), max_megabytes=None), 210, 297, 300)
_LOOK = _PAGE.journal.look
_SMALL, _TEXT = _PAGE.journal.text
_LEFT, _WIDTH, _BOTTOM = 15.0, 180.0, 285.0
_RIGHT = _LEFT + _WIDTH
_GAP, _ROW, _HEADING = 5.0, 4.6, 7.0
_TINT, _PREDICTED_TINT, _FLAG_TINT, _FLAG_INK = "#F3F4F8", "#EAF6F2", "#FFF3D1", "#5C4000"
_CURVE_VIEWS: dict[View, str] = {"back": "From behind", "right": "From the right"}

_POINTS_PER_MM = 72 / MM_PER_INCH
_LEADING = 1.4
_MOST_LINES = 8


def write_report(
    forecaster: Forecaster,
    case_id: str,
    path: Path | str,
    method_key: str | None = None,
    *,
    afresh: bool = False,
) -> tuple[str, ...]:
    """With the case's saved prediction, if there is one by that method, unless `afresh`.

    Returns sentences on anything that did not print well.
    """
    path = Path(path)
    check_report_name(path)
    start_renderer()
    content = content_of(forecaster, case_id, method_key, afresh=afresh)
    # The page says "synthetic" itself, away from the edge that printers cut off.
    drawing = Drawing(_PAGE, lambda figure: _draw(figure, content), synthetic=False)
    return write_drawing(drawing, path).notes


def write_measures_report(
    forecaster: Forecaster, case_id: str, path: Path | str, stage: str | None = None
) -> tuple[str, ...]:
    """A patient's measures at each visit, with no prediction, so that nothing need be trained.

    The maps are those of the scan at `stage`, or else of the latest scan, if there is one.
    Returns sentences on anything that did not print well.
    """
    check_report_name(Path(path))
    cohort = forecaster.study.cohort
    visits = cohort.patient(case_id).visits
    scanned = [each for each in cohort.all_stages if each in visits and visits[each].surface]
    stage = stage if stage in scanned else next(reversed(scanned), None)
    back = corrected_topography(visits[stage]) if stage else None
    content = measures_content(forecaster, case_id, stage)

    def draw(figure: FigureBase) -> None:
        paper, top, bottom = _page(figure, content)
        table_top = bottom - _ROW * len(content.table) if back else top
        _table(paper, content, table_top, [1.5, *[1] * (len(content.table[0]) - 2), 1.15])
        if back:
            _maps(paper, back, top, table_top - 3)

    return write_drawing(Drawing(_PAGE, draw, synthetic=False), Path(path)).notes


def check_report_name(path: Path) -> None:
    if path.suffix.lower() != ".pdf":
        raise InputError("A report is a PDF file.", "End its name in .pdf.", path)


def _page(figure: FigureBase, content: Content) -> tuple["Paper", float, float]:
    """With its head and foot written, and the top and bottom of the room between them."""
    figure.get_figure(root=True).set_layout_engine(None)
    paper = Paper(figure, _PAGE)
    top = _flags(paper, content, _header(paper, content))
    return paper, top, _footer(paper, content) - _GAP


def _draw(figure: FigureBase, content: Content) -> None:
    paper, top, bottom = _page(figure, content)
    bottom = _trust(paper, content, bottom)
    table_top = bottom - _GAP - _ROW * len(content.table)
    _table(paper, content, table_top, [1.25, 0.9, 0.95, 1.9, 0.9], predicts=True)
    _views(paper, content.subject, top, table_top - 3)


class Paper:
    def __init__(self, figure: FigureBase, page: Page) -> None:
        self.figure = figure
        self._shares = Affine2D().scale(1 / page.width_mm, -1 / page.height_mm).translate(0, 1)
        self.transform = self._shares + figure.transSubfigure  # type: ignore[attr-defined]

    def write(self, x: float, y: float, text: str, size: float, **style: Any) -> None:
        """`y` is the middle of a capital letter."""
        baseline = y + 0.36 * size / _POINTS_PER_MM
        self.figure.text(x, baseline, text, size=size, transform=self.transform, **style)

    def paragraph(self, x: float, y: float, lines: list[str], size: float, **style: Any) -> None:
        """From its top, taking `height_of` those lines."""
        for place, line in enumerate(lines):
            self.write(x, y + height_of(place + 0.5, size), line, size, **style)

    def rule(self, left: float, right: float, y: float, colour: str, width: float = 0.5) -> None:
        line = Line2D([left, right], [y, y], color=colour, lw=width, transform=self.transform)
        self.figure.add_artist(line).set(solid_capstyle="butt")

    def box(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        corners = "round,pad=0,rounding_size=1.2"
        box = FancyBboxPatch((x, y), width, height, corners, facecolor=colour, linewidth=0)
        box.set(transform=self.transform, zorder=-1)
        self.figure.add_artist(box)

    def axes(self, x: float, y: float, width: float, height: float) -> Axes:
        (left, top), (right, bottom) = self._shares.transform([(x, y), (x + width, y + height)])
        return self.figure.add_axes((left, bottom, right - left, top - bottom))


def _header(paper: Paper, content: Content) -> float:
    name = lines_of(f"Patient {content.subject.case.id}", _WIDTH / 1.1, 12, most=1)[0]
    paper.write(_LEFT, 17, lines_of(content.title, 135, 19, most=1)[0], 19, weight="bold")
    paper.write(_RIGHT, 17.6, "backvalley", 11, weight="bold", color=_LOOK.accent, ha="right")
    paper.write(_LEFT, 25, name, 12)
    byline = lines_of(content.byline, _WIDTH, _TEXT, most=1)[0]
    paper.write(_LEFT, 30.5, byline, _TEXT, color=_LOOK.muted)
    paper.rule(_LEFT, _RIGHT, 35, _LOOK.accent, 1.2)
    return 38


def _flags(paper: Paper, content: Content, top: float) -> float:
    lines = [line for flag in content.flags for line in lines_of(flag, _WIDTH - 2, _TEXT, most=2)]
    if not lines:
        return top
    height = height_of(len(lines), _TEXT) + 3
    paper.box(_LEFT, top, _WIDTH, height, _FLAG_TINT)
    paper.paragraph(_LEFT + 3, top + 1.5, lines, _TEXT, color=_FLAG_INK)
    return top + height + 2


def _footer(paper: Paper, content: Content) -> float:
    made = f"Made by backvalley {version('backvalley')}."
    small = lines_of(f"{content.small_print} {made}", _WIDTH, _SMALL)
    research = lines_of(RESEARCH_USE, _WIDTH / 1.05, _SMALL)
    top = _BOTTOM - height_of(len(small) + len(research), _SMALL)
    paper.paragraph(_LEFT, top, research, _SMALL, weight="bold")
    below = top + height_of(len(research), _SMALL)
    paper.paragraph(_LEFT, below, small, _SMALL, color=_LOOK.muted)
    return top


def _trust(paper: Paper, content: Content, bottom: float) -> float:
    width = (_WIDTH + 3) / len(content.trust) - 3
    paragraphs = [lines_of(text, width - 4, _TEXT) for _, text in content.trust]
    height = height_of(max(map(len, paragraphs)), _TEXT) + _HEADING + 2.5
    top = bottom - height
    for place, ((heading, _), lines) in enumerate(zip(content.trust, paragraphs, strict=True)):
        left = _LEFT + place * (width + 3)
        paper.box(left, top, width, height, _TINT)
        paper.write(left + 3, top + 4.4, heading, _TEXT, weight="bold")
        paper.paragraph(left + 3, top + _HEADING, lines, _TEXT)
    return top


def _table(
    paper: Paper, content: Content, top: float, widths: list[float], *, predicts: bool = False
) -> None:
    shares = np.array(widths[: len(content.table[0])])
    edges = _LEFT + _WIDTH * np.r_[0, shares.cumsum()] / shares.sum()
    if predicts:
        paper.box(edges[2], top, edges[4] - edges[2], _ROW * len(content.table), _PREDICTED_TINT)
    for row, cells in enumerate(content.table):
        y = top + _ROW * row
        for column, text in enumerate(cells):
            left = edges[column] + 3 * bool(column)
            shown = "".join(lines_of(text, edges[column + 1] - left, _TEXT, most=1))
            quiet = text.startswith(SAME)
            weight = "bold" if row == 0 or (predicts and column == 2 and not quiet) else "normal"
            colour = _LOOK.muted if quiet else _LOOK.ink
            paper.write(left, y + _ROW / 2, shown, _TEXT, weight=weight, color=colour)
        paper.rule(_LEFT, _RIGHT, y + _ROW, _LOOK.grid if row else _LOOK.muted)


def _maps(paper: Paper, back: "Topography", top: float, bottom: float) -> None:
    """Three maps, over the cross-sections and the rotation."""
    width, height = _WIDTH / 3, (bottom - top) / 2
    maps = topography.draw_depth, topography.draw_curvature, topography.draw_asymmetry
    for place, draw in enumerate(maps):
        draw(paper.axes(_LEFT + place * width + 2, top + 6, width - 4, height - 12), back, _LOOK)
    for place, draw in enumerate((topography.draw_sections, topography.draw_rotation)):
        left = _LEFT + 22 + place * 80
        draw(paper.axes(left, top + height + 14, width, height - 24), back, _LOOK)


def _views(paper: Paper, subject: Subject, top: float, bottom: float) -> None:
    """The trunks in a row, and beside them every curve at a larger scale."""
    plain = SceneOptions(surface="side by side", levels=False, tube=False)
    trunks = [scene for scene in subject_scenes(subject, plain) if scene.skins]
    (curves,) = subject_scenes(subject, SceneOptions(surface="none"))
    top, height = top + 5, bottom - top - 19
    share = (0.0, 0.4, 0.6, 0.68)[len(trunks)]
    if trunks:
        axes = paper.axes(_LEFT, top, share * _WIDTH - 2, height)
        draw_scene(axes, close_up(trunks, Camera()), "back", _LOOK, keyed=False)
    width = (1 - share) * _WIDTH / len(_CURVE_VIEWS)
    # Both views get one scale.
    curves = replace(curves, framing=Framing.around(outline(curves), 1.12))
    for place, (view, title) in enumerate(_CURVE_VIEWS.items()):
        axes = paper.axes(_LEFT + share * _WIDTH + place * width, top, width, height)
        labels = () if place else curves.labels
        draw_scene(axes, replace(curves, title=title, labels=labels), view, _LOOK, keyed=False)
    samples, names = zip(*legend_entries([curves], _LOOK), strict=True)
    paper.figure.legend(
        samples,
        names,
        loc="center",
        bbox_to_anchor=(_LEFT + _WIDTH / 2, bottom - 6),
        bbox_transform=paper.transform,
        ncols=len(names),
        handlelength=2.6,
    )
    if any(ILLUSTRATION in scene.notes for scene in trunks):
        learned = not any(GEOMETRY_ALONE in scene.notes for scene in trunks)
        how = "with the skin's learned change" if learned else "by geometry alone"
        note = f"{ILLUSTRATION}: the scan, carried to the predicted curve {how}."
        paper.write(_LEFT + _WIDTH / 2, bottom - 2, note, _SMALL, color=_LOOK.muted, ha="center")


def lines_of(text: str, width: float, size: float, most: int = _MOST_LINES) -> list[str]:
    return wrapped(text, width * _POINTS_PER_MM, size, most).splitlines()


def height_of(lines: float, size: float) -> float:
    return lines * _LEADING * size / _POINTS_PER_MM
