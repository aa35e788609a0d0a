"""The k-NN graph as a table of edges."""

from dataclasses import replace

from ..evaluation.cross_validation import NEIGHBOURS_KEPT
from ..model.cohort import Cohort
from ..model.errors import InputError
from ..model.table import Cell, Table
from ..runtime.progress import Progress, silent
from .forecaster import Forecaster


def neighbour_table(
    forecaster: Forecaster, key: str, k: int, second: Cohort | None, progress: Progress = silent
) -> Table:
    """From each case of `second`, or else of the study itself, to its `k` nearest past patients."""
    own = forecaster.study.cohort
    cases = (second or own).cases
    rows: list[list[Cell]] = []
    for done, case in enumerate(cases):
        progress(done, len(cases), "Finding neighbours")
        # Two cohorts may use one ID for different people.
        stranger = replace(case, patient=f"second cohort's {case.id}")
        nearest = forecaster.similar(stranger if second else case, key)
        if not nearest:
            label = forecaster.study.method(key).label
            raise InputError(f"{label} has no distance.", "Use a method such as lmnn or euclidean.")
        if k > min(len(nearest), NEIGHBOURS_KEPT):
            most = min(len(nearest), NEIGHBOURS_KEPT)
            raise InputError(f"Only {most} neighbours can be listed here.", "Use a smaller k.")
        rows += [[case.id, rank, n.case_id, n.distance] for rank, n in enumerate(nearest[:k], 1)]
    synthetic = own.synthetic or (second or own).synthetic
    return Table(["id", "rank", "neighbour", "distance"], rows).labelled(synthetic)
