"""`backvalley add`: new patients, visits or cells for a saved study."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    file: Annotated[Path, typer.Argument(metavar="STUDY", help="The saved study to change.")],
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="New patients or visits, or a spreadsheet with an id column."
        ),
    ],
    reading: options.Reading,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the changes.")] = False,
    tick: Annotated[
        list[int] | None,
        typer.Option(metavar="ROW", help="Apply this conflict too. May be repeated."),
    ] = None,
) -> None:
    """Add patients, visits, attributes and dates to a study. Work done by hand is kept."""
    from dataclasses import asdict

    from backvalley.core.io.words import counted
    from backvalley.core.model.errors import InputError
    from backvalley.core.runtime.files import refuse_collisions
    from backvalley.core.study.file.loading import load_study
    from backvalley.core.study.file.saving import save_study
    from backvalley.core.study.update_sources import preview_update

    from .console import err, out, progress_bar

    study, stamp = load_study(file), file.stat().st_mtime_ns
    refuse_collisions([] if dry_run else [file], [])
    with progress_bar() as progress:
        update = preview_update(study, source, progress, **asdict(reading.import_options()))
    rows = dict(enumerate(update.changes, 1))
    for number in tick or ():
        if number not in rows or rows[number].kind != "conflict":
            raise InputError(f"Row {number} is no conflict.", "--dry-run lists the rows.")
    ticked = {n: change for n, change in rows.items() if change.is_safe or n in (tick or ())}
    grown = update.apply(ticked.values())
    if ticked and not dry_run:
        if file.stat().st_mtime_ns != stamp:
            raise InputError("Somebody saved this study meanwhile.", "Run this again.", file)
        save_study(grown, file)

    for note in update.notes:
        err.print(note)
    for number, change in rows.items():
        values = " -> ".join(text or "(none)" for text in change.texts)
        parts = f"{change.kind:11}", change.patient, change.subject, values, change.note
        out.print(f"{number:3} [{'x' if number in ticked else ' '}]", "  ".join(parts).rstrip())
    out.print(f"{update.summary}.")
    if any(change.kind == "conflict" for n, change in rows.items() if n not in ticked):
        out.print("A conflict stays as it is in the study, unless you add --tick ROW.")
    if dry_run or not ticked:
        out.print("The study is unchanged.")
        return
    out.print(f"Applied {counted(len(ticked), 'row')} to {file}")
    if len(grown.pending) > len(study.pending):
        out.print("Its results are out of date: `backvalley train STUDY --out STUDY` renews them.")
