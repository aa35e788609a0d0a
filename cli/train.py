"""`backvalley train`: write a trained study."""

from pathlib import Path
from typing import Annotated

import typer

from . import options


def run(
    source: options.Source,
    out: Annotated[Path, typer.Option(metavar="NAME.backvalley", help="The study to write.")],
    training: options.Training,
    reading: options.Reading,
    methods: options.Methods = None,
    replace: options.Replace = False,
) -> None:
    """Train and score the methods, and save it all as one study file."""
    from backvalley.core.evaluation.workers import start_workers

    start_workers()
    from backvalley.core.evaluation.scores import scores
    from backvalley.core.evaluation.tables import readable_scores
    from backvalley.core.model.errors import InputError
    from backvalley.core.runtime.files import refuse_collisions
    from backvalley.core.study.file.loading import load_study
    from backvalley.core.study.file.saving import is_reproducible, save_study, work_lost
    from backvalley.core.study.opening import is_study_file
    from backvalley.core.study.running import train

    from . import console
    from .console import print_table
    from .source import open_for, state_assumptions, with_choices

    def refuse_to_lose_work() -> None:
        if replace or not (out.is_file() and out.stat().st_size) or is_reproducible(out):
            return
        cure = "Choose another output, or add --replace."
        try:
            lost = ", ".join(work_lost(with_choices(load_study(out), training), study))
        except InputError as error:
            raise InputError(error.cause, cure, out) from error
        if lost:
            raise InputError(f"This study holds work that would be lost: {lost}.", cure, out)

    if not is_study_file(out):
        raise InputError("A study's name ends in .backvalley.", "Rename the output.", out)
    refuse_collisions([out], [])
    reproducible = not is_study_file(source) or is_reproducible(Path(source))
    study = with_choices(open_for(source, reading), training, methods)
    refuse_to_lose_work()
    with console.progress_bar() as progress:
        study = train(study, progress)
    # Somebody may have saved there meanwhile.
    refuse_to_lose_work()
    save_study(study, out, reproducible=reproducible)
    state_assumptions(study)
    print_table(readable_scores(scores(study.evaluation), study.settings.coverage))
    kind = "synthetic cases" if study.cohort.synthetic else "cases"
    for line in (*study.evaluation.notes, f"Saved {len(study.cohort)} {kind} to {out}"):
        console.out.print(line)
