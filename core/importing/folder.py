"""A cohort as files that pair by name, with any table of attributes that lies beside them.

For example 007_pre.csv, 007/post.ply or pre/007.csv.
"""

import os
import re
import unicodedata
import zipfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence, Set
from contextlib import suppress
from pathlib import Path

from ..io.curves.reading import CURVE_SUFFIXES
from ..io.tables.cells import is_summary
from ..io.tables.headers import ID_NAMES, column_named, coordinates_in
from ..io.tables.table import TABLE_SUFFIXES, RawTable, read_table
from ..io.text import MAX_CURVE_BYTES
from ..io.words import CURVE_WORDS, SURFACE_WORDS, key, listed, words
from ..model.errors import MAX_CASES, InputError
from ..model.stages import PERIOD, stage_days, stage_key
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
# Every time that a name could hold, as they may overlap: 007_week_6 is no visit after 7 weeks.
_PERIODS = re.compile(
    rf"(?:(?<![^\W_])|(?<=\d)(?=[A-Za-z])|(?<=[a-z])(?=[A-Z]))(?=((?i:{PERIOD}))(?![^\W_]))"
)
# As likely part of an ID, like M01, or no time at all, like 3D.
_DOUBTFUL = re.compile(r"[a-z]\W?[\d.]+|\d+d", re.I)
_ROLE = re.compile(
    rf"(?:^|{_GAP})(?:(?:{'|'.join(CURVE_WORDS + SURFACE_WORDS)})(?={_GAP}|$)"
    # A second drawing of a line is the same patient's.
    rf"|(?<={_GAP})(?:{'|'.join(CURVE_WORDS)})\d$)",
    re.I,
)
_NUMBERED_DRAWING = re.compile(rf"(.*{_GAP}(?:{'|'.join(CURVE_WORDS)}))\d(\..+)", re.I)
_NO_STAGE = re.compile(r"^[\W\d_]*$|/|^3d$|predicted|copy|notes|landmarks", re.I)
_PAPERWORK = ("readme", "license", "licence", "notes")

# More tables than this without a stage in their names are curves.
_FEW = 5

# A patient's ID, and the stage if a file's name has one.
Named = tuple[str, str | None]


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

    def __init__(self, root: Path, stages: Sequence[str] = ()) -> None:
        """`stages` are looked for besides pre, post and times such as 6wk."""
        self._root = root
        self._keys = set(map(stage_key, stages))
        own = {
            name: f"{_GAP}?".join(map(re.escape, words(name)))
            for name in stages
            if stage_key(name) not in _STAGES and stage_days(name) is None
        }
        self._stages = {
            stage: re.compile(_whole_word(pattern, stage))
            for stage, pattern in (own | _STAGES).items()
        }

    def split(self, path: Path, patients: Set[str] = frozenset()) -> Named:
        """Where a name can be read in several ways, the case-folded IDs `patients` decide."""
        parts = self._parts(path)
        case_id, stage = self.by_word(path)
        if stage not in (None, "post") or (stage and case_id.casefold() in patients):
            return case_id, stage
        readings = []
        for place, part in enumerate(parts):
            for found in _PERIODS.finditer(part):
                rest = [*parts[:place], f"{part[: found.start()]}_{part[found.end(1) :]}"]
                name = self._id(
                    [self._stages["post"].sub("_", p) for p in rest + parts[place + 1 :]]
                )
                period, whose = found["period"], name or self._root.resolve().name
                is_known = whose.casefold() in patients and period.casefold() != "3d"
                is_given = stage_key(period) in self._keys
                if is_known or (name and (is_given or not _DOUBTFUL.fullmatch(period))):
                    readings.append((not is_known, stage_days(period), whose, period))
        return min(readings)[2:] if readings else (case_id, stage)

    def by_word(self, path: Path) -> Named:
        """As `split`, with any time left in the ID."""
        parts = self._parts(path)
        found = [stage for stage, form in self._stages.items() if form.search(parts[-1])]
        found = found or [s for s, form in self._stages.items() if form.search("/".join(parts))]
        own = [stage for stage in found if stage not in _STAGES]
        stage = (own or found)[0] if len(own or found) == 1 else None
        if stage:
            parts = [self._stages[stage].sub("_", part) for part in parts]
        return self._id(parts) or self._root.resolve().name, stage

    def _parts(self, path: Path) -> list[str]:
        *folders, name = path.relative_to(self._root).parts
        stem = re.sub(r"(?i)(\.mrk)?\.\w+$", "", name)
        return [unicodedata.normalize("NFC", part) for part in (*folders, stem)]

    def _id(self, parts: list[str]) -> str:
        parts = [re.sub(rf"({_GAP}){_GAP}+", r"\1", _ROLE.sub("", part)) for part in parts]
        parts = [part for part in (part.strip(" _.-") for part in parts) if part]
        # A folder adds nothing where the file's name repeats it.
        return "/".join(
            part
            for place, part in enumerate(parts, 1)
            if not any(set(words(part)) <= set(words(later)) for later in parts[place:])
        )


def _whole_word(pattern: str, stage: str) -> str:
    """Not the pre in Prescott, nor the 1 in 21; but P01pre and SmithPre count."""
    start = r"(?<![^\W_])" if stage[0].isdigit() else r"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
    end = r"(?![^\W_])" if stage[-1].isdigit() else r"(?:(?![^\W\d_])|(?<=[a-z])(?=[A-Z]))"
    return f"{start}(?i:{pattern}){end}"


def list_files(files: Sequence[Path], root: Path, kind: str, options: ImportOptions) -> Listing:
    """Pair the files under `root` into patients, by their names."""
    listing = Listing(kind, root.resolve().name, files=list(files))
    names = Names(root, options.known_stages)
    named = {path: names.by_word(path) for path in files}
    if spare := [path for path in files if _first_drawing(path) in named]:
        listing.assumptions.append(
            f"Numbered second drawings are not used: {listed((path.name for path in spare), 3)}."
        )
        for path in spare:
            del named[path]
    for path in [path for path in named if _is_no_scan(path)]:
        cause, cure = "It is not used: it holds no whole scan.", "If it should, export it again."
        listing.problems.append(ImportProblem("unpaired", cause, cure, path, blocks=False))
        del named[path]
    # Curves named like 007_1yr.csv hide the sheet among them until their stages are known.
    sheet = find_sheet(_unstaged(named)) or find_sheet(
        _unstaged(_with_all_stages(named, names, options))
    )
    if sheet is not None:
        del named[sheet.path]
    named = _with_all_stages(named, names, options)
    found = [stage for _, stage in named.values() if stage]
    if not found and (likely := _likely_stages([case_id for case_id, _ in named.values()])):
        # Too few patients share these endings to go on without the user's word.
        listing.add_stages(likely, options)
        return listing
    if not found and not options.stages:
        listing.assumptions.append(
            "No file's name has a stage, so all are taken as before surgery."
        )
        named, found = {path: (case_id, "pre") for path, (case_id, _) in named.items()}, ["pre"]
    labels = listing.add_stages(sorted(found, key=lambda stage: stage != "pre"), options)
    refuse_too_many(len({case_id.casefold() for case_id, stage in named.values() if stage}), root)

    entries: dict[str, Entry] = {}
    for path, (case_id, stage) in named.items():
        if stage is None:
            cause = "It is not used: its name does not say which stage it is."
            cure = f"If it is a patient's, name it like 007_{[*labels, 'pre'][0]}{path.suffix}."
            listing.problems.append(ImportProblem("unpaired", cause, cure, path, blocks=False))
        else:
            entry = entries.setdefault(case_id.casefold(), Entry(case_id))
            _add_file(entry, labels[stage], path)
    listing.entries = list(entries.values())
    if sheet is not None:
        add_sheet(listing, sheet, options)
    return listing


def _is_no_scan(path: Path) -> bool:
    """Whether it only ends like a scan: files of many other kinds have these endings too."""
    from ..io.meshes.clouds import holds_cloud

    suffix = path.suffix.lower()
    if suffix == ".zip":
        return not zipfile.is_zipfile(path)
    return suffix in (".xyz", ".asc") and not holds_cloud(path)


def _unstaged(named: dict[Path, Named]) -> list[Path]:
    return [path for path, (_, stage) in named.items() if stage is None]


def _with_all_stages(
    named: dict[Path, Named], names: Names, options: ImportOptions
) -> dict[Path, Named]:
    """Adds the stages that are times, and then those that are any word beside patients' IDs."""
    given, known = bool(options.known_stages), options.known_patients
    patients = known | {
        case_id.casefold() for case_id, stage in named.values() if stage not in (None, "post")
    }
    timed = {path: names.split(path, patients) for path in named}
    # Alone, the 14y of 007_14y may be an age.
    if given or any(stage for _, stage in named.values()) or _have_several(timed.values()):
        named = timed
    patients = known | {case_id.casefold() for case_id, stage in named.values() if stage}
    rest = {path: case_id for path, (case_id, stage) in named.items() if stage is None}
    if not patients:
        likely = _likely_stages(list(rest.values()))
        ends = {path: _ending(name) for path, name in rest.items()}
        ends = {path: end for path, end in ends.items() if stage_key(end[1] or "") in likely}
        return named | ends if _have_several(ends.values()) and 2 * len(ends) > len(rest) else named
    beside: dict[Path, Named] = {}
    for path, name in rest.items():
        for gap in re.finditer(r"[\s_./\-]", name):
            sides = name[: gap.start()], name[gap.end() :]
            for case_id, word in (sides, sides[::-1]):
                if case_id.casefold() in patients and not _NO_STAGE.search(word):
                    beside[path] = case_id, word
    owners = {(case_id.casefold(), stage_key(word or "")) for case_id, word in beside.values()}
    counts = Counter(stage for _, stage in owners)
    return named | {p: n for p, n in beside.items() if counts[stage_key(n[1] or "")] > 1}


def _have_several(named: Iterable[Named]) -> bool:
    """Whether more than one patient has visits at more than one stage."""
    visits = {(case_id.casefold(), stage_key(stage)) for case_id, stage in named if stage}
    return sum(count > 1 for count in Counter(case_id for case_id, _ in visits).values()) > 1


def _ending(name: str) -> Named:
    parts = re.fullmatch(r"(.+)[\s_./\-]([^\W_]+)", name)
    return (parts[1], parts[2]) if parts else (name, None)


def _first_drawing(path: Path) -> Path | None:
    """007_line.csv, for 007_line2.csv."""
    parts = _NUMBERED_DRAWING.fullmatch(path.name)
    return path.with_name(parts[1] + parts[2]) if parts else None


def _add_file(entry: Entry, visit: str, path: Path) -> None:
    files = entry.files.get(visit, VisitFiles())
    scan = is_scan(path)
    rival = files.surface if scan else files.curve
    if scan and rival and _is_plain_mesh(rival) != _is_plain_mesh(path):
        spare, used = sorted((rival, path), key=_is_plain_mesh)
        cause = f"It is not used: {used.name} is this visit's surface."
        cure = "To use it, move the other out of the folder."
        entry.problems.append(ImportProblem("duplicate", cause, cure, spare, blocks=False))
        entry.files[visit] = VisitFiles(files.curve, used)
    elif rival:
        cause = f"{rival.name} is also this visit's {'surface' if scan else 'curve'}."
        cure = "Move one of them out of the folder, or list the files in a manifest."
        entry.problems.append(ImportProblem("duplicate", cause, cure, path, stage=visit))
    else:
        entry.files[visit] = (
            VisitFiles(files.curve, path) if scan else VisitFiles(path, files.surface)
        )


def _is_plain_mesh(path: Path) -> bool:
    """Scanners often leave a zip, a cloud or a model for the web beside such a file."""
    return path.suffix.lower() in (".ply", ".stl", ".obj", ".vtp", ".vtk")


def _likely_stages(names: list[str]) -> list[str]:
    """The last words of names like 007_back and 007_spine, if most patients have several."""
    endings: dict[str, set[str]] = defaultdict(set)
    for case_id, ending in map(_ending, names):
        if ending:
            endings[case_id].add(stage_key(ending))
    stages = sorted({stage for found in endings.values() if len(found) > 1 for stage in found})
    return stages if len(stages) <= 6 and not all(map(str.isdigit, stages)) else []


def find_sheet(paths: Sequence[Path]) -> RawTable | None:
    """The one table among these that has an id column and no points."""

    def is_header(row: Sequence[str]) -> bool:
        return len(row) > 1 and column_named(row, ID_NAMES) is not None

    tables = [path for path in paths if path.suffix.lower() in TABLE_SUFFIXES and not is_scan(path)]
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
