"""Tells a cohort's files from one visit's, and opens a long table, manifest or folder."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..io.curves.reading import read_raw_curve
from ..io.tables.headers import ID_NAMES, column_named, coordinates_in, is_manifest_header
from ..io.tables.table import TABLE_SUFFIXES, RawTable, read_table
from ..io.text import MAX_CURVE_BYTES, MAX_TABLE_BYTES
from ..io.words import listed
from ..model.errors import InputError
from ..runtime.progress import Progress, silent
from .assembling import assemble, read_curves
from .folder import Names, data_files, list_files
from .inspection import Inspection
from .listing import Listing, TooManyCases
from .long_table import is_long_table, list_long_table
from .manifest import is_default_name, list_manifest
from .options import DEFAULTS, ImportOptions
from .problems import ImportProblem
from .visits import Dropped, is_scan

# Among this many tables or fewer, each is opened to see whether it is the cohort.
_FEW_TABLES = 3


def inspect_source(
    paths: Path | Sequence[Path], options: ImportOptions = DEFAULTS, progress: Progress = silent
) -> Inspection:
    """Whatever is wrong with the files is among the result's problems, and is not raised."""
    given = [Path(paths)] if isinstance(paths, str | Path) else [Path(path) for path in paths]
    if len(given) != 1:
        given = list(dict.fromkeys(path.absolute() for path in given))
    source = given[0] if len(given) == 1 else _common_folder(given)
    try:
        progress(0, 1, "Reading the cohort")
        listing = _list(given, source, options)
    except InputError as error:
        problem = ImportProblem.of(
            error, "limit" if isinstance(error, TooManyCases) else "unreadable"
        )
        return Inspection(source, problems=(problem,), files=tuple(given))
    read_curves(listing, progress)
    return assemble(listing, source, options, options.stages, progress)


def is_cohort(path: Path) -> bool:
    """Whether this is a folder, a long table or a manifest, and not one curve or scan."""
    with suppress(OSError):
        if path.is_dir():
            return True
        if _is_table(path) and path.stat().st_size > MAX_CURVE_BYTES:
            return True
    return _is_table(path) and _cohort_table(path) is not None


def _common_folder(paths: list[Path]) -> Path:
    try:
        return Path(os.path.commonpath(paths))
    except ValueError:
        # There are none, or they are on several drives.
        return Path()


def _list(given: list[Path], source: Path, options: ImportOptions) -> Listing:
    for path in given:
        if not os.path.exists(path):  # noqa: PTH110, as Path.exists raises in a closed folder
            raise InputError("There is no such file or folder.", "Check its name.", path)
    files = [file for path in given for file in (data_files(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(
            "It holds no curves, scans or tables.",
            "Open a folder with a cohort.csv, or with files named like 007_pre.csv.",
            source,
        )
    if len(given) == 1 and not source.is_dir():
        table = read_table(source, MAX_TABLE_BYTES) if _is_table(source) else None
        if table is None or not (
            is_manifest_header(table.header) or column_named(table.header, ID_NAMES) is not None
        ):
            raise InputError(
                "This is not a cohort.",
                "Give a folder, a long table (id, stage, x, y, z) or a manifest "
                "(id, pre_curve, post_curve).",
                source,
            )
        return _list_table(table, options)
    if table := _table_among(files, given, source):
        listing = _list_table(table, options)
        listing.files += files
        return listing
    return list_files(files, source, "folder" if len(given) == 1 else "files", options)


def _list_table(table: RawTable, options: ImportOptions) -> Listing:
    lister = list_long_table if coordinates_in(table.header) else list_manifest
    listing = lister(table, options)
    listing.files.insert(0, table.path)
    return listing


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not is_scan(path)


def _cohort_table(path: Path) -> RawTable | None:
    with suppress(InputError):
        table = read_table(path, MAX_TABLE_BYTES)
        if is_long_table(table) or is_manifest_header(table.header):
            return table
    return None


def _table_among(files: list[Path], given: list[Path], folder: Path) -> RawTable | None:
    """The manifest or long table that speaks for these files, if there is one."""
    tables = [
        path for path in files if _is_table(path) and (path.parent == folder or path in given)
    ]
    named = [path for path in tables if is_default_name(path)]
    if len(named) == 1:
        return read_table(named[0], MAX_TABLE_BYTES)
    if len(tables) > _FEW_TABLES:
        tables = [path for path in tables if path.stem.casefold() == "manifest"]
    found = [table for path in named or tables if (table := _cohort_table(path))]
    if len(found) > 1:
        raise InputError(
            f"More than one table could be the cohort: {listed(t.path.name for t in found)}.",
            "Open the one that you mean.",
            folder,
        )
    return found[0] if found else None


def one_visit(paths: Sequence[Path], stages: Sequence[str] = ()) -> Dropped | None:
    """None where the paths are a cohort. A curve file that cannot be read is refused here.

    The name may hold pre, post, a time such as 1yr, or one of a study's own `stages`.
    """
    if len(paths) > 2 or any(map(is_cohort, paths)):
        return None
    by_kind = {is_scan(path): path for path in paths}
    named = {Names(path.parent, stages).split(path) for path in paths}
    if len(by_kind) != len(paths) or len(named) != 1:
        return None
    if False in by_kind:
        read_raw_curve(by_kind[False])
    return Dropped(by_kind.get(False), by_kind.get(True), *named.pop())
