from hypothesis import given
from hypothesis import strategies as st

from backvalley.core.io.tables.table import read_table
from backvalley.core.io.tables.writing import write_table
from backvalley.core.io.text import MAX_TABLE_BYTES


def test_csv_opens_right_in_a_spreadsheet(tmp_path):
    path = tmp_path / "t.csv"
    rows = [["=1+1", -1.5], ["Zoë, 背", None], ["@x", float("nan")], ["-3.2", 2.0]]
    write_table(path, ["id", "+mm"], rows, notes=["synthetic"])
    assert path.read_bytes().decode() == (
        "\ufeff# synthetic\nid,'+mm\n'=1+1,-1.5\n\"Zoë, 背\",\n'@x,\n-3.2,2\n"
    )


@given(st.lists(st.text("=+-@'\",;#1aë背", min_size=1), min_size=1, max_size=5))
def test_text_comes_back_as_written(tmp_path_factory, texts):
    path = tmp_path_factory.mktemp("trip") / "t.csv"
    write_table(path, ["id", "pre_curve"], [[text, "a.csv"] for text in texts])
    table = read_table(path, MAX_TABLE_BYTES)
    assert [table.row(index)[0] for index in range(len(table))] == texts


def test_latex_keeps_text_literal(tmp_path):
    path = tmp_path / "t.tex"
    write_table(path, ["id", "90%"], [[r"[$a_1\b", -1.23456], ["<b>", None]], notes=["synthetic"])
    assert path.read_text().splitlines()[1:] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"id & 90\% \\",
        r"\midrule",
        r"{[}\$a\_1\textbackslash{}b & $-$1.235 \\",
        r"\textless{}b\textgreater{} & -- \\",
        r"\bottomrule",
        r"\multicolumn{2}{l}{\footnotesize synthetic} \\",
        r"\end{tabular}",
    ]
