"""One curve, in all the ways in which people save a table."""

import numpy as np
import openpyxl
import pytest
from numpy.testing import assert_allclose

from backvalley.core.importing.visits import read_visit
from backvalley.core.io import text as text_module
from backvalley.core.io.tables.cells import number
from backvalley.core.model.errors import InputError


def points_of(path):
    return read_visit(path).visit.curve.points


@pytest.mark.parametrize(
    ("head", "form"),
    [
        ("x,y,z\n", "{},{},{}"),
        ("", "{},{},{}"),
        ("", "{} {} {}"),
        ("", "  {:10.2f}\t {:10.2f}  {:10.2f} "),
        ("", "{n};{};{};{}"),
        ("", "P{n},{},{},{}"),
        ("X ; Y ; Z \n", "{} ; {} ; {}"),
        ("x\ty\tz\n", "{}\t{}\t{}\n"),
        ("z,y,x\n", "{2},{1},{0}"),
        ('"x","y","z"\n', '"{}", "{}", "{}"'),
        ("sep=;\nx;y;z;\n", "{};{};{};"),
        ("Back of 3 May, 2024\n\nx,y,z\n", "{:e},{:e},{:e}"),
        ("Spinal clinic, Unit B\nx y z of the back\n", "{} {} {}"),
        ("# x y z\n", "{} {} {}"),
        ("Level,Position X (mm),Position Y (mm),Position Z (mm),Note\n", "L{n},{},{},{},ok"),
        ("id,x,y,z\n", "{n},{},{},{}"),
        (",x,y,z\n", "{n},{},{},{}"),
        ("x,y,z\nmm,mm,mm\n", "{},{},{}"),
        ("x;y;z\n", "{:,.2f} mm;{:,.2f} mm;{:,.2f} mm"),
        ("lateral,depth,height\n", "{},{},{}"),
    ],
)
def test_layouts_give_the_same_points(save, lines, back, head, form):
    assert_allclose(points_of(save("c.txt", head + lines(back, form))), back, atol=1e-9)


@pytest.mark.parametrize("head", ["x;y;z\n", ""])
@pytest.mark.parametrize("thousands", ["", ".", "\xa0"])
@pytest.mark.parametrize("separator", [";", "\t"])
def test_decimal_commas(save, lines, back, head, thousands, separator):
    text = head + lines(back, "{:,.3f};{:,.3f};{:,.3f}")
    text = text.translate({ord(","): thousands, ord("."): ",", ord(";"): separator})
    assert_allclose(points_of(save("c.csv", text)), back)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(save, lines, back, encoding, newline):
    text = f"Rücken\nx,y,z\n{lines(back)},,\n".replace("\n", newline)
    assert_allclose(points_of(save("c.csv", text, encoding)), back)


def test_typographic_minus(save, lines, back):
    assert_allclose(points_of(save("c.csv", lines(back).replace("-", "−"))), back)


def test_point_numbers_undo_a_sort(save, lines, back):
    rows = sorted(lines(back, "{},{},{},{n}").splitlines())
    assert_allclose(points_of(save("c.csv", "\n".join(["x,y,z,point", *rows]))), back)


def test_slicer_columns_declare_the_axes(save, lines, back):
    path = save("c.csv", "label,r,a,s\n" + lines(back * [-1, -1, 1], "F{n},{},{},{}"))
    assert_allclose(points_of(path), back)


@pytest.mark.parametrize("head", ["x (in),y (in),z (in)", "Units in inches\nx,y,z"])
def test_a_header_declares_the_units(save, lines, back, head):
    tall = back * 1.3
    assert_allclose(points_of(save("c.csv", f"{head}\n{lines(tall / 25.4)}")), tall)


def test_workbook_with_notes_and_an_offset(tmp_path, back):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Read me"])
    sheet = workbook.create_sheet("Points")
    for row in [["A title"], [], [None, "X", "Y", "Z"], *([None, *p] for p in back.tolist())]:
        sheet.append(row)
    workbook.save(tmp_path / "c.xlsx")
    assert_allclose(points_of(tmp_path / "c.xlsx"), back)

    sheet["XFD1048576"] = "stray"
    workbook.save(tmp_path / "c.xlsx")
    with pytest.raises(InputError, match="stray cells"):
        points_of(tmp_path / "c.xlsx")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,n/a,3", "Line 2: y is 'n/a'"),
        ("1,2,", "Line 2: z is empty"),
        ("inf,2,3", "Line 2: x is 'inf'"),
        ("1_0,2,3", "Line 2: x is '1_0'"),
        ("1,5,2,5,3,5", "Line 2 has more cells"),
        ("1 cm,2 mm,3 mm", "more than one unit"),
    ],
)
def test_a_bad_row_is_named(save, lines, back, row, message):
    path = save("c.csv", f"x,y,z\n{row}\n{lines(back)}")
    with pytest.raises(InputError, match=message) as raised:
        points_of(path)
    assert raised.value.file == path


def test_a_spreadsheet_error_is_not_a_comment(save, lines, back):
    with pytest.raises(InputError, match="Line 1: x is '#DIV/0!'"):
        points_of(save("c.csv", "#DIV/0!,2,3\n" + lines(back)))


def test_unnamed_extra_columns_are_not_guessed(save, lines, back):
    with pytest.raises(InputError, match="6 columns of numbers"):
        points_of(save("c.csv", lines(back).replace(".", ",")))


@pytest.mark.parametrize("name", ["c.csv", "c.xlsx", "c.json", "c.fcsv", "c.pp", "c.tps", "c.npy"])
@pytest.mark.parametrize(
    "content", [b"", b"\n\n", b'"', b"[]", np.random.default_rng(0).bytes(900)]
)
def test_rubbish_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as raised:
        points_of(tmp_path / name)
    assert raised.value.file == tmp_path / name


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "c.csv").open("wb") as file:
        file.truncate(text_module.MAX_CURVE_BYTES + 1)
    with pytest.raises(InputError, match="over the limit of 16 MB"):
        points_of(tmp_path / "c.csv")


@pytest.mark.parametrize(
    ("cell", "comma", "value"),
    [
        ("1,234", True, 1.234),
        ("1,234", False, 1234),
        ("1.234", True, 1234),
        ("1.234", False, 1.234),
        ("0,234", False, 0.234),
        ("1.234,5", False, 1234.5),
        ("1'234.5", False, 1234.5),
        ("１２", False, 12),
    ],
)
def test_numbers(cell, comma, value):
    assert number(cell, comma) == value
