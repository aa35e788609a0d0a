"""Draw every kind of figure from the synthetic demo, and write docs/gallery.md."""

from pathlib import Path

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.analyses.classification import classify
from backvalley.core.evaluation.analyses.learning_curve import learning_curve
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.evaluation.analyses.sweep import sweep
from backvalley.core.figures.export.drawing import picture
from backvalley.core.figures.export.publishing import drawing_of
from backvalley.core.figures.registry import GROUPS, typed_panels
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.running import train
from backvalley.core.study.saved_figures import SavedFigure
from backvalley.core.study.study import Study

DOCS = Path(__file__).resolve().parents[1] / "docs"
DPI = 130
ACROSS = 3
INTRODUCTION = """# Gallery

Every kind of figure, with its default options, at Nature's single-column width. All show the
synthetic demo on five folds, so they say nothing about real patients.
`python scripts/gallery.py` makes this page. [Figures](figures.md) explains the options.
"""
PAPER_FIGURE = """## Panels

```sh
backvalley figure demo overlay,displacement,polar --width double --folds 5 --out figure.pdf \\
    {options}
```

![Three lettered panels](gallery/panels.webp)
"""
PAPER_SETTINGS = ("methods=lmnn,euclidean,random", "paper_colours=true")


def demo_study() -> Study:
    """With one analysis of each kind, so that every figure has something to show."""
    study = train(Study(demo_cohort()).with_settings(folds=5), surfaces="all")
    cohort, settings = study.cohort, study.settings
    compared = study.with_only(["lmnn", "euclidean", "kriging", "mean"])
    for analysis in (
        sweep(cohort, "euclidean", "k", [1, 2, 3, 5, 8, 13], settings),
        learning_curve(cohort, compared.methods, settings),
        outside_test(compared.evaluation, demo_cohort(60, seed=1, surfaces=False)),
        classify(cohort, "curve_type", ["lmnn"], settings),
    ):
        study = study.with_analysis(analysis)
    return study


def write_gallery(study: Study, docs: Path) -> None:
    forecaster, folder = Forecaster(study), docs / "gallery"
    folder.mkdir(parents=True, exist_ok=True)

    def draw(saved: SavedFigure) -> None:
        image, made = picture(drawing_of(saved, forecaster), DPI)
        image.save(folder / f"{saved.name}.webp", quality=88, method=6)
        print(saved.name, *made.notes)

    panels = typed_panels("overlay,displacement,polar", PAPER_SETTINGS)
    draw(SavedFigure(name="panels", panels=panels, width="double"))
    options = " ".join(f"--set {setting}" for setting in PAPER_SETTINGS)
    page = [INTRODUCTION, PAPER_FIGURE.format(options=options)]
    for group, kinds in GROUPS.items():
        cells = []
        for kind in kinds:
            draw(SavedFigure(name=kind.name, panels=typed_panels(kind.name, ())))
            image = f"![{kind.label}](gallery/{kind.name}.webp)"
            cells.append(f"{image}<br>`{kind.name}`: {kind.summary}")
        rows = [[" "] * ACROSS, ["---"] * ACROSS]
        rows += [cells[start : start + ACROSS] for start in range(0, len(cells), ACROSS)]
        page.append(f"## {group}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows))
    (docs / "gallery.md").write_text("\n".join(page), encoding="utf-8")


if __name__ == "__main__":
    write_gallery(demo_study(), DOCS)
