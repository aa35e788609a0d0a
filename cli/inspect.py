"""`backvalley inspect`: what a file or cohort holds, what was assumed, and what is wrong."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from backvalley.core.model.errors import InputError

from .console import out, print_json, progress_bar, worded
from .options import Json, Reading

Summary = dict[str, Any]


def run(
    source: Annotated[
        str,
        typer.Argument(
            metavar="FILE_OR_SOURCE", help="A curve, a scan, a cohort, a saved study, or 'demo'."
        ),
    ],
    reading: Reading,
    as_json: Json = False,
) -> None:
    """Show what a file or cohort holds, what was assumed, and every problem."""
    from backvalley.core.importing.sources import inspect_source, is_cohort
    from backvalley.core.importing.summary import (
        summarise_cohort,
        summarise_file,
        summarise_inspection,
    )

    options = reading.import_options()
    path = Path(source)
    if source == "demo" or path.suffix.lower() == ".backvalley":
        from backvalley.core.study.opening import open_source

        summary = summarise_cohort(open_source(source, options).cohort)
        kind = "demo" if source == "demo" else "study"
        _show({"file": source, "kind": kind, **summary, "problems": []}, as_json)
    elif is_cohort(path):
        with progress_bar() as progress:
            inspection = inspect_source(path, options, progress)
        if inspection.kind:
            _show(summarise_inspection(inspection), as_json)
        inspection.require_cohort()
    else:
        summary = summarise_file(path, options)
        _show(summary, as_json)
        for problem in summary["problems"]:
            raise InputError(problem["cause"], problem["cure"], path)


def _show(summary: Summary, as_json: bool) -> None:
    lines = _file_lines if summary["kind"] in ("curve", "scan") else _cohort_lines
    for problem in summary["problems"]:
        problem["cure"] = worded(problem["cure"])
    if as_json:
        print_json(summary)
    else:
        # Not through rich's layout, which takes seconds over a large cohort's lines.
        out.file.write("\n".join(lines(summary)) + "\n")


def _title(summary: Summary, what: str) -> str:
    return f"{summary['file']}: {what}{' (synthetic)' if summary.get('synthetic') else ''}"


def _file_lines(summary: Summary) -> Iterator[str]:
    yield _title(summary, f"{summary['kind']}, {summary['format']}")
    if summary["kind"] == "scan":
        yield f"  {summary['vertices']:,} vertices, {summary['triangles']:,} triangles"
    else:
        first = f"{summary['curves']:,} curves, the first of " if summary["curves"] > 1 else ""
        yield f"  {first}{summary['points']:,} points in {summary['dimensions']}D"
    if not summary["is_back"]:
        if declared := [summary[name] for name in ("axes", "units") if summary.get(name)]:
            yield f"  Declared as {', '.join(declared)}"
        yield "  It was read, but as it stands it is not a back."
        return
    yield f"  Trunk length {summary['trunk_length_mm']:.1f} mm"
    for end in ("c7", "l5"):
        yield f"  {end.upper()} at {', '.join(f'{v:.1f}' for v in summary[end])} (LPS, mm)"
    if not summary["confirmed"]:
        yield "  C7 and L5 are unconfirmed."
    yield from _section("Units and axes", summary["assumptions"])


def _cohort_lines(summary: Summary) -> Iterator[str]:
    yield _title(summary, summary["kind"])
    yield (
        f"  Usable cases: {summary['cases']:,} ({summary['with_outcome']:,} with an outcome, "
        f"{summary['with_surface']:,} with a surface)"
    )
    if summary["cases"]:
        yield f"  Stages: {' to '.join(summary['stages'])}"
        if len(summary["visits"]) > 2:
            yield f"  Visits: {', '.join(f'{s} ({n:,})' for s, n in summary['visits'].items())}"
        yield f"  Attributes: {', '.join(summary['attributes']) or 'none'}"
    yield from _section("Pairing", list(_pairing_lines(summary)))
    yield from _section("Assumed", summary["assumptions"])
    lists = {"left_out": "Left out", "visits_left_out": "Visits left out"}
    for name, title in (lists | {"excluded": "Kept out of training"}).items():
        yield from _section(title, [f"{c['id']}: {c['reason']}" for c in summary.get(name, ())])
    problems = [
        f"{'Blocks' if problem['blocks'] else 'Check'} ({problem['kind']}): "
        + ("" if problem["id"] is None else f"patient {problem['id']}, ")
        + f"{problem['file']}\n    {problem['cause']} {problem['cure']}"
        for problem in summary["problems"]
    ]
    yield from _section("Problems", problems or ["None."])


def _pairing_lines(summary: Summary) -> Iterator[str]:
    if summary["kind"] == "long table":
        return
    source = Path(summary["file"])
    folder = source if source.is_dir() else source.parent

    def names(files: Summary | None) -> str:
        paths = [Path(name) for name in (files or {}).values() if name]
        shown = (p.relative_to(folder) if p.is_relative_to(folder) else p for p in paths)
        return " + ".join(map(str, shown)) or "none"

    rows = summary.get("pairing", ())
    width = max((len(row["id"]) for row in rows), default=0)
    for row in rows:
        dates = {stage: f" ({day})" for stage, day in row["dates"].items()}
        stages = summary["all_stages"]
        visits = [names(row["visits"].get(stage)) + dates.get(stage, "") for stage in stages]
        if len(stages) == 2:
            order = summary.get("stages") or stages
            lines = ["  ->  ".join(visits[stages.index(stage)] for stage in order)]
        else:
            lines = [f"{stage}: {visit}" for stage, visit in zip(stages, visits, strict=True)]
        lines += [f"surgery: {row['surgery']}"] * bool(row["surgery"])
        for place, line in enumerate(lines):
            yield f"{'' if place else row['id']:<{width}}  {line}"


def _section(title: str, lines: list[str]) -> Iterator[str]:
    if lines:
        yield f"\n{title}"
        yield from (f"  {line}" for line in lines)
