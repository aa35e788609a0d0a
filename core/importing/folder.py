"""A cohort as files that pair by name, with any table of attributes that lies beside them.

For example 007_pre.csv, 007/post.ply or pre/007.csv.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..io.curves.reading import CURVE_SUFFIXES
from ..io.tables.cells import is_summary
from ..io.tables.headers import ID_NAMES, column_named, coordinates_in
from ..io.tables.table import TABLE_SUFFIXES, RawTable, read_table
from ..io.text import MAX_CURVE_BYTES
from ..io.words import CURVE_WORDS, SURFACE_WORDS, key, listed, stage_key, words
from ..model.errors import MAX_CASES, InputError
from .attributes import add_attributes
from .inspection import VisitFiles
from .listing import Entry, Listing, refuse_too_many
from .options import ImportOptions
from .problems import ImportProblem
from .visits import is_scan

_MOST_FILES = 10 * MAX_CASES
_GAP = r"[\s_.\-]"
_SURGERY = rf"(?:{_GAP}?(?:operative|op|surgery))?"
_STAGES = {"pre": f"(?:pre|before){_SURGERY}", "post": f"(?:post|after){_SURGERY}"}
_ROLE = re.compile(
    rf"(?:^|{_GAP})(?:(?:{'|'.join(CURVE_WORDS + SURFACE_WORDS)})(?={_GAP}|$)"
    # A second drawing of a line is the same patient's.
    rf"|(?<={_GAP})(?:{'|'.join(CURVE_WORDS)})\d$)",
    re.I,
)
_NUMBERED_DRAWING = re.compile(rf"(.*{_GAP}(?:{'|'.join(CURVE_WORDS)}))\d(\..+)", re.I)
_PAPERWORK = ("readme", "license", "licence", "notes")

# More tables than this without a stage in their names are curves.
_FEW = 5


def data_files(folder: Path) -> list[Path]:
    """The curves, scans and tables in a folder and those below it."""
    files, seen = [], 0
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        seen += len(names) + 1
        if seen > _MOST_FILES:
            raise InputError(
                f"It holds more than {_MOST_FILES:,} files.",
                "Open the cohort's own folder.",
                folder,
            )
        paths = (Path(parent, name) for name in names if not name.startswith((".", "~$")))
        files += [
            path
            for path in paths
            if (path.suffix.lower() in CURVE_SUFFIXES or is_scan(path))
            and key(path.stem) not in _PAPERWORK
        ]
    return sorted(files, key=_natural_order)


def _natural_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]


class Names:
    """Reads the patient and the stage from a file's path below the cohort's folder."""

    def __init__(self, root: Path, options: ImportOptions) -> None:
        self._root = root
        spelled = dict(zip(options.stage_keys, options.stages or ("pre", "post"), strict=True))
        own = {
            stage: f"{_GAP}?".join(map(re.escape, words(name))) for stage, name in spelled.items()
        }
        self._stages = {
            stage: re.compile(_whole_word(_STAGES.get(stage, pattern), stage))
            for stage, pattern in (own | _STAGES).items()
        }

    def split(self, path: Path) -> tuple[str, str | None]:
        *folders, name = path.relative_to(self._root).parts
        stem = re.sub(r"(?i)(\.mrk)?\.\w+$", "", name)
        parts = [unicodedata.normalize("NFC", part) for part in (*folders, stem)]
        found = [stage for stage, form in self._stages.items() if form.search(parts[-1])]
        found = found or [s for s, form in self._stages.items() if form.search("/".join(parts))]
        # 007_post_1y is of the stage 1y where that was asked for.
        own = [stage for stage in found if stage not in _STAGES]
        stage = (own or found)[0] if len(own or found) == 1 else None
        if stage:
            parts = [self._stages[stage].sub("_", part) for part in parts]
        parts = [re.sub(rf"({_GAP}){_GAP}+", r"\1", _ROLE.sub("", part)) for part in parts]
        parts = [part for part in (part.strip(" _.-") for part in parts) if part]
        # A folder adds nothing where the file's name repeats it.
        kept = [
            part
            for place, part in enumerate(parts, 1)
            if not any(set(words(part)) <= set(words(later)) for later in parts[place:])
        ]
        return "/".join(kept) or self._root.resolve().name, stage


def _whole_word(pattern: str, stage: str) -> str:
    """Not the pre in Prescott, nor the 1 in 21; but P01pre and SmithPre count."""
    start = r"(?<![^\W_])" if stage[0].isdigit() else r"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
    end = r"(?![^\W_])" if stage[-1].isdigit() else r"(?:(?![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
    return f"{start}(?i:{pattern}){end}"


def list_files(files: Sequence[Path], root: Path, kind: str, options: ImportOptions) -> Listing:
    """Pair the files under `root` into patients, by their names."""
    listing = Listing(kind, root.resolve().name, files=list(files))
    names = Names(root, options)
    named = {path: names.split(path) for path in files}
    if spare := [path for path in files if _first_drawing(path) in named]:
        listing.assumptions.append(
            f"Numbered second drawings are not used: {listed((path.name for path in spare), 3)}."
        )
        for path in spare:
            del named[path]
    sheet = find_sheet([path for path, (_, stage) in named.items() if stage is None])
    if sheet is not None:
        del named[sheet.path]
    found = [stage for _, stage in named.values() if stage]
    found = [stage for stage in (*options.stage_keys, "pre", "post") if stage in found]
    found = found or _likely_stages([case_id for case_id, _ in named.values()])
    if not found and not options.stages:
        listing.assumptions.append(
            "No file's name has a stage, so all are taken as before surgery."
        )
        named = {path: (case_id, "pre") for path, (case_id, _) in named.items()}
    elif not listing.choose_stages(found, options):
        return listing
    refuse_too_many(len({case_id.casefold() for case_id, stage in named.values() if stage}), root)

    entries: dict[str, Entry] = {}
    for path, (case_id, stage) in named.items():
        if stage is None:
            first, second = options.stages or ("pre", "post")
            cause = f"It is not used: its name does not say whether it is {first} or {second}."
            cure = f"If it is a patient's, name it like 007_{first}{path.suffix}."
            listing.problems.append(ImportProblem("unpaired", cause, cure, path, blocks=False))
        elif stage in options.stage_keys:
            entry = entries.setdefault(case_id.casefold(), Entry(case_id))
            _add_file(entry, options.stage_keys.index(stage), path)
    listing.entries = list(entries.values())
    if sheet is not None:
        add_sheet(listing, sheet, options)
    return listing


def _first_drawing(path: Path) -> Path | None:
    """007_line.csv, for 007_line2.csv."""
    parts = _NUMBERED_DRAWING.fullmatch(path.name)
    return path.with_name(parts[1] + parts[2]) if parts else None


def _add_file(entry: Entry, visit: int, path: Path) -> None:
    files = entry.files.get(visit, VisitFiles())
    scan = is_scan(path)
    if rival := files.surface if scan else files.curve:
        cause = f"{rival.name} is also this visit's {'surface' if scan else 'curve'}."
        cure = "Move one of them out of the folder, or list the files in a manifest."
        entry.problems.append(ImportProblem("duplicate", cause, cure, path))
    else:
        entry.files[visit] = (
            VisitFiles(files.curve, path) if scan else VisitFiles(path, files.surface)
        )


def _likely_stages(names: list[str]) -> list[str]:
    """The last words of names like 007_back and 007_spine, if most patients have several."""
    endings: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if parts := re.fullmatch(r"(.+)[\s_./\-]([^\W_]+)", name):
            endings[parts[1]].add(stage_key(parts[2]))
    stages = sorted({stage for found in endings.values() if len(found) > 1 for stage in found})
    return stages if len(stages) <= 6 and not all(map(str.isdigit, stages)) else []


def find_sheet(paths: Sequence[Path]) -> RawTable | None:
    """The one table among these that has an id column and no points."""

    def is_header(row: Sequence[str]) -> bool:
        return len(row) > 1 and column_named(row, ID_NAMES) is not None

    tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES]
    sheets = []
    for path in tables if len(tables) <= _FEW else ():
        with suppress(InputError):
            table = read_table(path, MAX_CURVE_BYTES, is_header)
            if is_header(table.header) and not _has_points(path):
                sheets.append(table)
    return sheets[0] if len(sheets) == 1 else None


def _has_points(path: Path) -> bool:
    """A curve may have a line such as `Patient,007` above its own header."""
    with suppress(InputError):
        return coordinates_in(read_table(path, MAX_CURVE_BYTES).header) is not None
    return False


def add_sheet(listing: Listing, sheet: RawTable, options: ImportOptions) -> None:
    """Give the listing's patients the attributes in a table with a row for each."""
    id_column = column_named(sheet.header, ID_NAMES) or 0
    entries = {entry.id.casefold(): entry for entry in listing.entries}
    rows: dict[str, list[str]] = {}
    strangers = []
    for index in range(len(sheet)):
        row = sheet.row(index)
        name = row[id_column].casefold()
        if name in rows:
            cause, cure = f"{sheet.line(index)} repeats this ID.", "Give each patient one row."
            entries[name].problems.append(ImportProblem("duplicate", cause, cure, sheet.path))
        elif name in entries:
            rows[name] = row
        elif name and not sheet.is_filler(index) and not is_summary(name):
            strangers.append(row[id_column])
    if strangers:
        cause = f"No files are named after {listed(strangers)}."
        cure = "Spell each ID as in its files' names, leading zeros too."
        listing.problems.append(ImportProblem("unpaired", cause, cure, sheet.path, blocks=False))
    columns = [
        (title, [rows[name][place] if name in rows else "" for name in entries])
        for place, title in enumerate(sheet.header)
        if place != id_column
    ]
    listing.assumptions.append(f"Attributes are from {sheet.path.name}.")
    add_attributes(listing, columns, options)
