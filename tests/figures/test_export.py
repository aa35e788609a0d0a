"""Exported files, opened again and measured."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from PIL import Image
from pypdf import PdfReader

from backvalley.core.figures.export.drawing import Drawing, picture, save_drawing, write_drawing
from backvalley.core.figures.export.journals import JOURNALS, Page, page_for
from backvalley.core.figures.style import families
from backvalley.core.model.errors import InputError

MM_PER_POINT = 25.4 / 72


def line_plot(figure, title="Title"):
    axes = figure.add_subplot(title=title, xlabel="Across")
    axes.plot([0, 1], [-1, 1], label="Line")
    axes.legend(labelcolor="red")
    return "result"


def save(path, draw=line_plot, synthetic=False, **choices):
    assert save_drawing(draw, path, synthetic=synthetic, **choices) == "result"
    return path


def svg_texts(path):
    return list(ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text"))


def width_mm(path):
    if path.suffix == ".pdf":
        return float(PdfReader(path).pages[0].mediabox.width) * MM_PER_POINT
    if path.suffix == ".svg":
        return float(ElementTree.parse(path).getroot().get("width")[:-2]) * MM_PER_POINT
    if path.suffix == ".eps":
        box = re.search(rb"%%HiResBoundingBox: (.*)", path.read_bytes())[1].split()
        return (float(box[2]) - float(box[0])) * MM_PER_POINT
    with Image.open(path) as image:
        return image.width / float(image.info["dpi"][0]) * 25.4


@pytest.mark.parametrize(
    ("journal", "width", "ending", "expected"),
    [
        ("nature", "single", "pdf", 89),
        ("nature", "double", "eps", 183),
        ("ieee", "single", "svg", 88.9),
        ("ieee", "double", "pdf", 182),
        ("elsevier", "middle", "eps", 140),
        ("elsevier", "single", "tif", 90),
        ("plos", "double", "tiff", 190.5),
        ("plos", 66.8, "png", 66.8),
        ("slides", "123.4mm", "png", 123.4),
    ],
)
def test_the_width_is_exact(tmp_path, journal, width, ending, expected):
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        path = save(tmp_path / f"f.{ending}", journal=journal, width=width)
    assert width_mm(path) == pytest.approx(expected, abs=0.1)


def test_a_tiff_has_the_journals_dpi_and_lzw_and_no_alpha(tmp_path):
    with Image.open(save(tmp_path / "f.tiff", journal="plos")) as image:
        assert (image.mode, image.info["compression"]) == ("RGB", "tiff_lzw")
        assert image.info["dpi"] == (300, 300)


def test_fonts_are_embedded_truetype(tmp_path):
    page = PdfReader(save(tmp_path / "f.pdf")).pages[0]
    for font in page["/Resources"]["/Font"].values():
        assert "/FontFile2" in font["/DescendantFonts"][0]["/FontDescriptor"]
    assert "Across" in page.extract_text()
    assert set(re.findall(rb"/FontType (\d+)", save(tmp_path / "f.eps").read_bytes())) == {b"42"}


@pytest.mark.parametrize("ending", ["pdf", "svg", "png"])
def test_the_same_figure_is_the_same_file_under_any_name(tmp_path, ending):
    first, second = (save(tmp_path / f"{name}.{ending}") for name in ("smith", "jones"))
    assert first.read_bytes() == second.read_bytes()


def test_only_synthetic_data_is_marked(tmp_path):
    for synthetic in (True, False):
        texts = svg_texts(save(tmp_path / "f.svg", synthetic=synthetic))
        assert any("synthetic" in text.text for text in texts) == synthetic


def test_nature_gets_no_coloured_text(tmp_path):
    for journal, coloured in (("nature", False), ("plos", True)):
        texts = svg_texts(save(tmp_path / "f.svg", journal=journal))
        assert any("#ff0000" in text.get("style") for text in texts) == coloured


@pytest.mark.parametrize("letters", ["背", "한", "ก"])
@pytest.mark.parametrize("ending", ["pdf", "eps"])
def test_other_scripts_never_become_boxes(tmp_path, letters, ending):
    fonts = [font_manager.get_font(font_manager.findfont(name)) for name in families()]
    if not any(font.get_char_index(ord(letters)) for font in fonts):
        pytest.skip("no installed font has this script")
    path, page = tmp_path / f"f.{ending}", page_for(JOURNALS["nature"], "single", 0.8)
    drawing = Drawing(page, lambda figure: line_plot(figure, f"Zoë {letters}"), False)
    assert write_drawing(drawing, path).notes == ()
    if ending == "pdf":
        for font in PdfReader(path).pages[0]["/Resources"]["/Font"].values():
            embedded = font["/DescendantFonts"][0]["/FontDescriptor"]["/FontFile2"].get_data()
            assert not embedded.startswith(b"OTTO")


@pytest.mark.skipif(not shutil.which("gs"), reason="needs Ghostscript")
def test_crossing_bands_look_the_same_in_eps(tmp_path):
    def bands(figure):
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, 1), ylim=(0, 4))
        axes.fill_between([0, 1], 0, 2, color="red", alpha=0.3, linewidth=0)
        axes.fill_between([0, 1], 1, 3, color="blue", alpha=0.2, linewidth=0)
        axes.plot([0, 1], [3.5, 3.5], color="black", alpha=0.5, linewidth=9)
        return "result"

    command = ["gs", "-q", "-dEPSCrop", "-sDEVICE=png16m", "-o", tmp_path / "eps.png"]
    subprocess.run([*command, save(tmp_path / "f.eps", bands)], check=True)
    samples = []
    for path in (tmp_path / "eps.png", save(tmp_path / "f.png", bands)):
        pixels = np.asarray(Image.open(path), dtype=int)
        samples.append(pixels[(len(pixels) * np.array([1, 3, 5, 7])) // 8, 50])
    assert len({tuple(colour) for colour in samples[1]}) == 4
    assert samples[0] == pytest.approx(samples[1], abs=3)


@pytest.mark.filterwarnings("ignore:constrained_layout")
def test_plots_squeezed_to_nothing_are_reported():
    def squeezed(figure):
        for axes in figure.subplots(1, 4):
            axes.set(xticks=[], yticks=[])
        figure.axes[2].set_yticks([0], ["Long " * 9])
        figure.axes[1].yaxis.tick_right()
        figure.axes[1].set_yticks([1], ["Long " * 9])

    page = page_for(JOURNALS["nature"], "single", 0.8)
    assert "not fit" in picture(Drawing(page, squeezed, False), 60)[1].notes[0]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_text_that_does_not_fit_or_has_no_font_is_reported():
    page = page_for(JOURNALS["nature"], "single", 0.8)
    for title, words in (
        ("Short", ""),
        ("Long " * 40, "not fit"),
        ("\U0010fffd", "installed font"),
    ):
        drawing = Drawing(page, lambda figure, title=title: line_plot(figure, title), False)
        notes = picture(drawing, 60)[1].notes
        assert [words in note for note in notes] == [True] * bool(words)


@pytest.mark.parametrize(
    ("name", "choices", "cause"),
    [
        ("f.docx", {}, "figure format"),
        ("f.pdf", {"journal": "lancet"}, "no preset"),
        ("f.pdf", {"width": "middle"}, "no width"),
        ("f.pdf", {"width": "nan"}, "mm wide"),
        ("f.pdf", {"width": 3.5}, "3.5 mm wide"),
    ],
)
def test_bad_choices_are_refused_and_nothing_is_written(tmp_path, name, choices, cause):
    with pytest.raises(InputError, match=cause):
        save(tmp_path / name, **choices)
    assert not list(tmp_path.iterdir())


def test_too_many_pixels_are_refused():
    with pytest.raises(InputError, match="pixels"):
        Page(JOURNALS["ieee"], 1000, 1000, 1200)
