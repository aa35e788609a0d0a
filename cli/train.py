"""`backvalley train`: write a trained study."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    source: options.Source,
    out: Annotated[Path, typer.Option(metavar="NAME.backvalley", help="The study to write.")],
    methods: options.Methods = None,
    folds: options.Folds = None,
    inputs: options.Inputs = None,
    points: options.Points = None,
    registration: options.Registration = None,
    coverage: options.Coverage = None,
    seed: options.Seed = None,
    units: options.Units = None,
    axes: options.Axes = None,
    stages: options.Stages = None,
    keep_column: options.KeepColumns = None,
    leave_out: options.LeaveOut = None,
) -> None:
    """Train and score the methods, and save it all as one study file."""
    from backvalley.core.evaluation.workers import start_workers

    start_workers()
    from backvalley.core.evaluation.scores import scores
    from backvalley.core.evaluation.tables import readable_scores
    from backvalley.core.study.file.saving import save_study
    from backvalley.core.study.running import train

    from . import console
    from .printing import print_table
    from .source import open_for, state_assumptions, with_choices

    study = with_choices(
        open_for(source, units, axes, stages, keep_column, leave_out, [out]),
        methods,
        inputs,
        folds=folds,
        points=points,
        registration=registration,
        coverage=coverage,
        seed=seed,
    )
    _refuse_to_lose_work(out)
    with console.progress_bar() as progress:
        study = train(study, progress)
    save_study(study, out)
    state_assumptions(study)
    print_table(readable_scores(scores(study.evaluation), study.settings.coverage))
    kind = "synthetic cases" if study.cohort.synthetic else "cases"
    for line in (*study.evaluation.notes, f"Saved {len(study.cohort)} {kind} to {out}"):
        console.out.print(line)


def _refuse_to_lose_work(out: Path) -> None:
    from backvalley.core.model.errors import InputError
    from backvalley.core.study.file.loading import load_study
    from backvalley.core.study.opening import is_study_file

    if not is_study_file(out):
        raise InputError("A study's name ends in .backvalley.", "Rename the output.", out)
    if out.is_file() and out.stat().st_size:
        try:
            earlier = load_study(out)
        except InputError as error:
            raise InputError(error.cause, "Choose another output, or delete it.", out) from error
        if earlier.saved_predictions or earlier.figures:
            raise InputError(
                "This study holds saved predictions or figures, which training cannot make again.",
                "Choose another output, or delete it.",
                out,
            )
