"""`backvalley figure`: one figure, or all that a study holds, with no display."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from backvalley.core.model.errors import BackvalleyError, InputError

from . import console, options

if TYPE_CHECKING:
    from backvalley.core.study.saved_figures import Panel, SavedFigure
    from backvalley.core.study.study import Study

SAVED = "saved"


def _list_kinds(asked: bool) -> None:
    if not asked:
        return
    from backvalley.core.figures.registry import KINDS, option_lines

    for kind in KINDS.values():
        console.out.print(f"{kind.name}: {kind.summary}")
        console.out.print("".join(f"    {line}\n" for line in option_lines(kind)))
    raise typer.Exit


def run(
    source: options.Source,
    kind: Annotated[
        str,
        typer.Argument(
            metavar="KIND",
            help=f"Such as polar; several, as in overlay,displacement, make lettered panels. "
            f"'{SAVED}' draws all of a study's saved figures.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help=f"Ends in .pdf, .svg, .eps, .png or .tiff. For {SAVED}, a folder."
        ),
    ],
    reading: options.Reading,
    case: Annotated[str | None, typer.Option(metavar="ID", help="The patient shown.")] = None,
    journal: Annotated[
        str | None, typer.Option(help="nature (the default), ieee, elsevier, plos or slides.")
    ] = None,
    width: Annotated[str | None, typer.Option(metavar="single|double|MM")] = None,
    height: Annotated[float | None, typer.Option(metavar="MM")] = None,
    columns: Annotated[int | None, typer.Option(min=1, help="Panels in a row.")] = None,
    dpi: Annotated[int | None, typer.Option(help="By default, the journal's.")] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="OPTION=VALUE", help="See --list. May be repeated."),
    ] = None,
    numbers: Annotated[bool, typer.Option("--csv", help="Also write the plotted values.")] = False,
    caption: Annotated[bool, typer.Option("--caption", help="Also write a caption.")] = False,
    paragraph: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a methods paragraph there.")
    ] = None,
    _: Annotated[
        bool,
        typer.Option("--list", is_eager=True, callback=_list_kinds, help="Kinds and options."),
    ] = False,
    methods: options.Methods = None,
    folds: options.Folds = None,
) -> None:
    """Draw a figure at a journal's size, training only the methods that it shows."""
    from backvalley.core.figures.export.journals import outputs_of, paths_in
    from backvalley.core.figures.export.layout import layout_of
    from backvalley.core.figures.export.methods_paragraph import methods_paragraph
    from backvalley.core.figures.export.publishing import export_figures, write_text
    from backvalley.core.figures.needs import trained_for
    from backvalley.core.figures.registry import typed_panels
    from backvalley.core.runtime.files import refuse_collisions
    from backvalley.core.study.forecaster import Forecaster
    from backvalley.core.study.saved_figures import SavedFigure

    from .source import open_for, state_assumptions, with_choices

    settings = [*(settings or ()), *([] if case is None else [f"case={case}"])]
    sizes = {"journal": journal, "width": width, "height_mm": height, "columns": columns}
    changes = {name: v for name, v in (sizes | {"dpi": dpi}).items() if v is not None}
    changes |= {
        name: True for name, on in (("with_numbers", numbers), ("with_caption", caption)) if on
    }
    if kind == SAVED:
        study = open_for(source, reading, [paragraph] if paragraph else [])
        figures = [_changed(saved, changes) for saved in _saved_figures(study, settings, source)]
        paths = paths_in(out, figures)
    else:
        figures = [_changed(SavedFigure(name=kind, panels=typed_panels(kind, settings)), changes)]
        paths = [out]
    files = [outputs_of(saved, path).paths for saved, path in zip(figures, paths, strict=True)]
    written = [*(file for each in files for file in each), *filter(None, [paragraph])]
    # A size that cannot be drawn is refused before any training.
    for saved in figures:
        layout_of(saved, synthetic=False)
    if kind == SAVED:
        refuse_collisions(written, [Path(source)])
    else:
        study = open_for(source, reading, written)
    study = with_choices(study, options.Training(folds), methods)
    if kind != SAVED:
        panels = tuple(_checked(panel, study, methods) for panel in figures[0].panels)
        figures = [figures[0].model_copy(update={"panels": panels})]

    with console.progress_bar() as progress:
        study = trained_for(study, (panel for each in figures for panel in each.panels), progress)
        words = methods_paragraph(study) if paragraph else ""
        outcomes = export_figures(figures, Forecaster(study), paths, progress)
    failures = []
    for saved, made, outcome in zip(figures, files, outcomes, strict=True):
        if not isinstance(outcome, BackvalleyError):
            console.out.print("\n".join([*map(str, made), *outcome.notes]))
        elif kind == SAVED:
            failures.append(f"\n  {saved.name}: {outcome}")
        else:
            raise outcome
    if paragraph:
        write_text(paragraph, words)
        console.out.print(str(paragraph))
    if failures:
        raise InputError(f"{len(failures)} of {len(figures)} figures failed:{''.join(failures)}")
    state_assumptions(study)


def _saved_figures(study: "Study", settings: list[str], source: str) -> "tuple[SavedFigure, ...]":
    if settings:
        raise InputError("Saved figures keep their own options.", "Leave out --case and --set.")
    if not study.figures:
        raise InputError("It holds no saved figures.", "Save some in the Figures tab.", source)
    return study.figures


def _changed(saved: "SavedFigure", changes: dict[str, Any]) -> "SavedFigure":
    """Another journal brings its own format and resolution."""
    presets = {"format": None, "dpi": None} if "journal" in changes else {}
    return saved.model_copy(update=presets | changes)


def _checked(panel: "Panel", study: "Study", methods: str | None) -> "Panel":
    """Refuse an unknown case or method before training. A lone method is the one to show."""
    from backvalley.core.figures.registry import options_of, references

    chosen = options_of(panel)
    for role, look_up in (("case", study.cohort.number), ("method", study.method)):
        for _, value in references(chosen, role):  # type: ignore[arg-type]
            for each in [value] if isinstance(value, str) else value or ():
                look_up(each)
    if methods and len(study.methods) == 1 and panel.options.get("method", "") is None:
        return panel.model_copy(
            update={"options": panel.options | {"method": study.methods[0].key}}
        )
    return panel
