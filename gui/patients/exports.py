"""Saving a patient's predicted trunk and the numbers behind the views."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from backvalley.core.figures.scenes.subject import Stage, Subject
from backvalley.core.geometry.surface_distance import signed_distance
from backvalley.core.io.tables.writing import write_table
from backvalley.core.model.table import Table
from backvalley.core.runtime.progress import Progress
from backvalley.core.study.measure_sheet import measure_table

from ..app import dialogs
from ..app.exporting import start_writing
from ..app.shell import Shell

_MESH_FILES = {".ply": "PLY mesh", ".stl": "STL mesh", ".obj": "OBJ mesh", ".vtp": "VTK mesh"}
_TABLE_FILES = {".csv": "CSV for spreadsheets"}
_ROWS_AT_ONCE = 2000


def save_measures(shell: Shell, key: str | None) -> None:
    """Of all cases. An untrained method leaves the predictions empty."""
    state = shell.state
    forecaster, ids = state.forecaster, state.look.shows_ids
    key = key if key and state.study.result(key) else None

    def write(path: Path, progress: Progress) -> None:
        table = measure_table(forecaster, key, progress, ids=ids)
        write_table(path, table.header, table.rows)

    _save(shell, "Export all cases' measures", "measures.csv", _TABLE_FILES, write)


def save_predicted_trunk(shell: Shell, subject: Subject) -> None:
    def write(path: Path, _: Progress) -> None:
        from backvalley.core.io.meshes.writing import write_mesh

        assert subject.prediction
        notes = [f"An illustration, predicted by {subject.prediction.method}. For research only."]
        notes += ["synthetic"] if subject.synthetic else []
        write_mesh(path, subject.whole_surface("predicted"), notes)

    name = f"{shell.state.case_name(subject.case.id)} predicted.ply"
    _save(shell, "Save the predicted trunk", name, _MESH_FILES, write)


def save_distances(shell: Shell, subject: Subject, reference: Stage, stage: Stage) -> None:
    """At every vertex of the full surface."""

    def table_of(rows: list[list[float]]) -> Table:
        return Table(["x", "y", "z", "distance_mm"], rows).labelled(subject.synthetic)

    def write(path: Path, _: Progress) -> None:
        surface = subject.whole_surface(stage)
        distances = signed_distance(surface, subject.whole_surface(reference))
        numbers = np.column_stack([surface.vertices, distances]).astype(float).round(3)
        # A million rows made at once would hold up the window.
        blocks = np.array_split(numbers, len(numbers) // _ROWS_AT_ONCE + 1)
        rows = (row for block in blocks for row in table_of(block.tolist()).rows)
        note = (
            f"LPS, mm. Vertices of the {stage} trunk: positive outside the {reference} trunk, "
            "and empty past its edges. Both have their L5 in one place."
        )
        write_table(path, table_of([]).header, rows, [note])

    name = f"{shell.state.case_name(subject.case.id)} distances.csv"
    _save(shell, "Export the distances", name, _TABLE_FILES, write)


def _save(
    shell: Shell,
    title: str,
    name: str,
    kinds: dict[str, str],
    write: Callable[[Path, Progress], None],
) -> None:
    if path := dialogs.ask_save_path(shell.window, title, name, kinds):
        start_writing(shell, [path], partial(write, path))
