"""`backvalley extract`: the back-valley curve of each scan."""

from pathlib import Path
from typing import Annotated

import typer

from backvalley.core.model.errors import BackvalleyError, InputError
from backvalley.core.runtime.files import refuse_collisions

from .console import message, progress_bar
from .console import out as console
from .options import AcceptUnsure, Axes, Replace, Tilt, Units, angles, numbers

_WAITS = (
    "It waits for a person, and is marked so: nothing is learned or predicted from it. "
    "Confirm it in the window, give --c7 and --l5, or go on unchecked with --accept-unsure."
)
End = Annotated[
    str | None,
    typer.Option(metavar="X,Y,Z", help="In the scan's own frame and units. By default, proposed."),
]


def run(
    scans: Annotated[
        list[Path], typer.Argument(metavar="SCAN...", help="Surface files, or folders of them.")
    ],
    out: Annotated[
        Path, typer.Option(help="A .csv, .mrk.json or .fcsv file, or a folder for NAME_curve.csv.")
    ],
    c7: End = None,
    l5: End = None,
    units: Units = None,
    axes: Axes = None,
    tilt: Tilt = None,
    crop: Annotated[
        str | None,
        typer.Option(metavar="X,Y,Z,X,Y,Z", help="Keep only a box: two opposite corners, as --c7."),
    ] = None,
    accept_unsure: AcceptUnsure = False,
    replace: Replace = False,
) -> None:
    """Find the back-valley curve on scans, and write it in each scan's own frame."""
    from backvalley.core.importing.scans import read_scan
    from backvalley.core.io.curves.writing import write_curve
    from backvalley.core.io.declarations import landmark_notes

    files = [file for path in scans for file in _scan_files(path)]
    if len(files) > 1 and (c7 or l5):
        raise InputError("--c7 and --l5 describe one scan.", "Give one scan, or leave them out.")
    top, bottom = _point("--c7", c7), _point("--l5", l5)
    corners = numbers("--crop", crop, "-300,-200,0,300,400,900") if crop else None
    box, level = (tuple(corners[:3]), tuple(corners[3:])) if corners else None, angles(tilt)
    outputs = _outputs(files, out)
    refuse_collisions(outputs, files)
    if not replace:
        _refuse_to_lose_work(outputs, ends_given=bool(top and bottom))

    failures = []
    with progress_bar() as progress:
        for done, (file, output) in enumerate(zip(files, outputs, strict=True)):
            progress(done, len(files), file.name)
            try:
                scan = read_scan(
                    file, units=units, axes=axes, c7=top, l5=bottom, tilt=level, crop=box
                )
            except BackvalleyError as error:
                if len(files) == 1 or error.file is None:
                    raise
                failures.append(message(error))
                continue
            visit = scan.visit.waived() if accept_unsure else scan.visit
            curve, notes = visit.curve, ["synthetic"] * scan.synthetic + landmark_notes(visit)
            write_curve(
                output, scan.frame.from_patient(curve.points), frame=scan.frame, notes=notes
            )
            console.print(f"{file}{' (synthetic)' if scan.synthetic else ''} -> {output}")
            for sentence in (*scan.assumptions, f"L5 to C7 is {curve.span:.0f} mm."):
                console.print(f"  {sentence}")
            if visit.waits:
                console.print(f"  {_WAITS}", style="bold")
    if failures:
        listed = "".join(f"\n  {failure}" for failure in failures)
        raise InputError(f"{len(failures)} of {len(files)} scans gave no curve:{listed}")


def _scan_files(path: Path) -> list[Path]:
    from backvalley.core.io.meshes.reading import SCAN_FORMATS, may_be_scan

    if not path.is_dir():
        return [path]
    files = [file for file in sorted(path.glob("[!.]*")) if may_be_scan(file)]
    if not files:
        raise InputError("The folder holds no scan.", SCAN_FORMATS, path)
    return files


def _outputs(files: list[Path], out: Path) -> list[Path]:
    from backvalley.core.io.curves.writing import WRITTEN_SUFFIXES

    names_file = out.suffix.lower() in WRITTEN_SUFFIXES if len(files) > 1 else bool(out.suffix)
    if out.is_dir() or not (names_file or out.exists()):
        return [out / f"{file.stem}_curve.csv" for file in files]
    if len(files) > 1:
        raise InputError("Several curves cannot share one file.", "Give --out a folder.", out)
    return [out]


def _refuse_to_lose_work(outputs: list[Path], ends_given: bool) -> None:
    from backvalley.core.io.curves.writing import refuse_edited
    from backvalley.core.io.declarations import declared_in

    refuse_edited(outputs)
    for output in filter(Path.is_file, () if ends_given else outputs):
        if (text := output.read_text("utf-8")) and declared_in([text]).confirmed:
            cure = "Give --c7 and --l5, choose another output, or add --replace."
            raise InputError("This curve's confirmed ends would be lost.", cure, output)


def _point(option: str, text: str | None) -> list[float] | None:
    return None if text is None else numbers(option, text, "-12.5,80,410")
