"""Tables for spreadsheets and for LaTeX."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from ...runtime.files import replacing
from ..declarations import comment_lines
from .cells import guarded, number

Cell = str | float | int | None

# A thread that writes every millisecond takes the interpreter back before the window can get it.
_BUFFER_BYTES = 1 << 22

_LATEX = str.maketrans(
    {mark: f"\\{mark}" for mark in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row these would be read as options of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "−": "$-$",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "μ": r"$\mu$",
    }
)


def write_table(
    path: Path, header: Sequence[str], rows: Iterable[Sequence[Cell]], notes: Sequence[str] = ()
) -> None:
    """CSV with `notes` in leading `#` lines, or a booktabs table if `path` ends in `.tex`."""
    with replacing(path) as scratch:
        if path.suffix.lower() == ".tex":
            scratch.write_text(_latex(header, list(rows), notes), encoding="utf-8")
            return
        # Without the byte-order mark Excel garbles every accent.
        with scratch.open("w", _BUFFER_BYTES, "utf-8-sig", newline="") as file:
            file.write(comment_lines(notes))
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(map(_csv_cell, header))
            writer.writerows(map(_csv_cell, row) for row in rows)


def _is_blank(cell: Cell) -> bool:
    return cell is None or (not isinstance(cell, str) and math.isnan(cell))


def _csv_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return guarded(cell.replace("\r\n", "\n").replace("\r", "\n"))
    return "" if _is_blank(cell) else str(cell).removesuffix(".0")


def _latex_cell(cell: Cell) -> str:
    if isinstance(cell, str):
        return " ".join(cell.split()).translate(_LATEX)
    if cell is None or _is_blank(cell):
        return "--"
    text = f"{cell:.0f}" if abs(cell) >= 1000 else f"{cell:.4g}"
    return text.replace("-", "$-$", 1) if cell < 0 else text


def _latex(header: Sequence[str], rows: list[Sequence[Cell]], notes: Sequence[str]) -> str:
    def line(cells: Sequence[Cell]) -> str:
        return " & ".join(map(_latex_cell, cells)) + r" \\"

    def is_text(cell: Cell) -> bool:
        return isinstance(cell, str) and bool(cell) and math.isnan(number(cell))

    alignment = "".join(
        "l" if any(is_text(row[place]) for row in rows) else "r" for place in range(len(header))
    )
    return "\n".join(
        [
            r"% Needs \usepackage{booktabs}",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(header),
            r"\midrule",
            *map(line, rows),
            r"\bottomrule",
            *(
                rf"\multicolumn{{{len(header)}}}{{l}}{{\footnotesize {_latex_cell(note)}}} \\"
                for note in notes
            ),
            "\\end{tabular}\n",
        ]
    )
