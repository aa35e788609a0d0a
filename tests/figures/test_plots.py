import subprocess
import sys
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text

from backvalley import load_cohort
from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.evaluation.analyses.classification import classify
from backvalley.core.evaluation.analyses.learning_curve import learning_curve
from backvalley.core.evaluation.analyses.outside import outside_test
from backvalley.core.evaluation.analyses.sweep import sweep
from backvalley.core.evaluation.methods import new_entry
from backvalley.core.evaluation.scores import between, comparisons, scores
from backvalley.core.figures.base import Context
from backvalley.core.figures.export.methods_paragraph import methods_paragraph
from backvalley.core.figures.look import LIGHT
from backvalley.core.figures.plots.strokes import stroke
from backvalley.core.figures.registry import PLOT_KINDS
from backvalley.core.figures.style import styled
from backvalley.core.model.curve import level_at
from backvalley.core.model.errors import InputError
from backvalley.core.study.forecaster import Forecaster
from backvalley.core.study.running import train
from backvalley.core.study.study import Study

NAMED = {kind.name: kind for kind in PLOT_KINDS}
SMALL = replace(LIGHT, text=7, small_text=5, line=0.9, shows_ids=False)
LARGE = replace(LIGHT, text=10, small_text=9, line=1.2, shows_ids=False)
IN_3D = ("side-by-side", "trunk-mode")
ANALYSES = ("sweep", "learning-curve", "outside-test", "confusion")


@pytest.fixture(scope="module")
def study(trained_study):
    cohort, settings = trained_study.cohort, trained_study.settings
    quick = trained_study.evaluation.select(["euclidean", "ridge", "mean"])
    found = (
        sweep(cohort, "euclidean", "k", [1, 3, 5], settings),
        learning_curve(cohort, quick.methods, settings),
        outside_test(quick, demo_cohort(cases=8, seed=7)),
        classify(cohort, "curve_type", ["euclidean", "majority"], settings),
    )
    return replace(trained_study, analyses=found)


@pytest.fixture(scope="module")
def crowded(study):
    """Nine methods, with long names that markup or mathematics would change."""
    methods = list(study.methods)
    for text in ("lmnn", "ridge"):
        methods.append(new_entry(text, methods))
    names = (f"_{m.label} <b>x $a_1$ with a name that goes on and on, variant" for m in methods)
    return study.with_methods(
        [m.model_copy(update={"label": name}) for m, name in zip(methods, names, strict=True)]
    )


def draw(name, study, look=LARGE, render=False, **options):
    kind = NAMED[name]
    chosen = kind.options(**options)
    aspect = kind.aspect_for(chosen) if kind.aspect_for else kind.aspect
    with styled(look):
        figure = Figure((89 / 25.4, 89 / 25.4 * aspect), 150, layout="constrained")
        canvas = FigureCanvasAgg(figure)
        drawn = kind.draw(figure, Context(Forecaster(study), look), chosen)
        if render:
            canvas.draw()
            figure.boxes = [(text, text.get_window_extent()) for text in texts_of(figure)]
    return figure, drawn


def texts_of(figure):
    hidden = {
        text
        for axes in figure.axes
        for axis in (axes.xaxis, axes.yaxis)
        if not axes.axison
        for text in axis.findobj(Text)
    }
    found = dict.fromkeys(figure.findobj(Text))
    return [t for t in found if t.get_visible() and t.get_text() and t not in hidden]


def column(drawn, name, **where):
    header = list(drawn.table.header)
    rows = (dict(zip(header, row, strict=True)) for row in drawn.table.rows)
    return [row[name] for row in rows if where.items() <= row.items()]


def assert_clean(figure, look):
    for text, box in figure.boxes:
        assert look.small_text <= text.get_size() <= look.text, text
        assert (box.min >= -1).all() and (box.max <= figure.bbox.max + 1).all(), text
    for (one, box), (other, beside) in combinations(figure.boxes, 2):
        assert not box.padded(-1.5).overlaps(beside.padded(-1.5)), (one, other)
    # Room is left for the plot itself.
    assert sum(np.prod(axes.get_position().size) for axes in figure.axes) > 0.15


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", NAMED)
def test_every_kind_fits_one_column_and_names_no_patient(name, crowded):
    for look in [LARGE] if name in IN_3D else [SMALL, LARGE]:
        figure, drawn = draw(name, crowded, look, render=True)
        assert_clean(figure, look)
    assert {len(row) for row in drawn.table.rows} == {len(drawn.table.header)}
    everything = str([drawn.caption, drawn.table, [text.get_text() for text in texts_of(figure)]])
    assert not any(case.id in everything for case in crowded.cohort.cases)


@pytest.mark.parametrize("name", ["polar", "cartesian", "directions", "scores", "subgroups"])
def test_one_method_fits_too(name, study):
    assert_clean(draw(name, study, render=True, methods=["kriging"])[0], LARGE)


def test_names_stay_literal_and_styles_differ_without_colour(crowded):
    figure, _ = draw("polar", crowded, SMALL)
    assert [t.get_text() for t in figure.legends[0].get_texts()] == [
        method.label for method in crowded.methods
    ]
    strokes = [stroke(method, SMALL) for method in crowded.methods]
    assert len({(each["marker"], each["linestyle"]) for each in strokes}) == 9


def test_polar_plot_shows_the_mean_error_from_l5_to_c7(study):
    figure, drawn = draw("polar", study, methods=["lmnn", "mean"])
    axes, dataset = figure.axes[0], study.dataset
    offsets = study.results["lmnn"].held_out.predictions - dataset.outcomes
    expected = np.linalg.norm(offsets.reshape(30, -1, 3), axis=2).mean(axis=0)
    angles, radii = axes.lines[0].get_data()
    np.testing.assert_allclose(np.degrees(angles), np.linspace(0, 90, 50))
    np.testing.assert_allclose(radii, expected)
    assert column(drawn, "mean_error_spans", method="Learned metric") == list(radii)
    low, high = (column(drawn, end, method="Learned metric") for end in ("low", "high"))
    assert (low <= radii).all() and (radii <= high).all()
    labels = {t.get_text(): np.degrees(t.get_position()[0]) for t in axes.get_xticklabels()}
    assert [round(labels[level]) for level in ("L5", "L3", "C7")] == [0, 10, 90]


def test_median_quartiles_subgroup_and_case(study):
    errors = study.evaluation.errors("ridge", "mm")
    shared = {"methods": ["ridge"], "units": "mm"}
    _, drawn = draw("cartesian", study, summary="median", **shared)
    found = [column(drawn, name) for name in ("low", "median_error_mm", "high")]
    np.testing.assert_allclose(found, np.quantile(errors, [0.25, 0.5, 0.75], axis=0))

    boys = [case.attributes["sex"] == "male" for case in study.cohort.cases]
    _, drawn = draw("polar", study, attribute="sex", group="male", band=False, **shared)
    np.testing.assert_allclose(column(drawn, "mean_error_mm"), errors[boys].mean(axis=0))
    assert "low" not in drawn.table.header

    _, drawn = draw("polar", study, case=study.cohort.cases[4].id, **shared)
    np.testing.assert_allclose(column(drawn, "error_mm"), errors[4])
    assert "Case 5" in drawn.caption


def test_directions_add_up_to_the_whole_error(study):
    shared = {"methods": ["mean"], "case": study.cohort.cases[0].id}
    parts = np.reshape(column(draw("directions", study, **shared)[1], "error_spans"), (3, -1))
    whole = column(draw("polar", study, **shared)[1], "error_spans")
    np.testing.assert_allclose(np.linalg.norm(parts, axis=0), whole)


def test_marked_levels_are_the_significant_ones_whichever_methods_show(study):
    pair = {"first": "ridge", "second": "no-change"}
    expected = between(comparisons(study.evaluation), *pair.values()).significant_levels
    assert 0 < len(expected) < 18
    for methods in ([], list(pair.values())):
        places, heights = (
            draw("cartesian", study, methods=methods, **pair)[0].axes[0].lines[-1].get_data()
        )
        assert {level_at(place) for place in places[~np.isnan(heights)]} == set(expected)


def test_a_caption_gives_p_below_the_threshold_only_for_a_difference(study):
    twins = study.with_methods([*study.methods, new_entry("mean", study.methods)])
    same = draw("polar", twins, first="mean", second="mean 2")[1].caption
    assert "No level gives evidence" in same
    assert "smallest p = 1.00" in same
    assert "p <" not in same
    assert "p < 0.05" in draw("polar", study, first="ridge", second="no-change")[1].caption


def test_the_centred_error_is_named_and_is_not_zero_at_l5(study):
    figure, drawn = draw("cartesian", study, methods=["no-change"], centred=True, units="mm")
    moves = study.dataset.after - study.dataset.before
    expected = np.linalg.norm(moves - moves.mean(axis=1, keepdims=True), axis=2).mean(axis=0)
    np.testing.assert_allclose(column(drawn, "mean_centred_error_mm"), expected)
    assert "share their centroid" in drawn.caption
    assert any("centred" in text.get_text() for text in texts_of(figure))


def test_small_subgroups_have_no_interval_or_a_wide_one(study):
    sites = ["a"] + ["b"] * 2 + ["c"] * 27
    cases = zip(study.cohort.cases, sites, strict=True)
    cases = tuple(replace(case, attributes={"site": site}) for case, site in cases)
    study = replace(study, cohort=replace(study.cohort, cases=cases))
    figure, drawn = draw("subgroups", study, render=True, methods=["ridge"])
    assert_clean(figure, LARGE)
    one, two, many = (row[-2:] for row in drawn.table.rows)
    assert one == [None, None]
    assert np.ptp(two) > 2 * np.ptp(many)
    assert "low" not in draw("polar", study, attribute="site", group="a")[1].table.header


def test_an_outside_cohort_of_one_has_no_interval(study):
    test = outside_test(study.evaluation.select("mean"), demo_cohort(cases=1, seed=7))
    drawn = draw("outside-test", replace(study, analyses=(test,)), render=True)[1]
    assert column(drawn, "rmse_mm_low") == [None]
    assert "interval" not in drawn.caption


def test_the_methods_paragraph_covers_each_analysis_and_says_who_tunes(study):
    text = methods_paragraph(study)
    for fact in (
        "k of euclidean was swept over 1, 3, 5",
        "learning curves (Euclidean, Ridge, Cohort mean)",
        "second cohort of 8 synthetic cases",
        "curve_type",
        ". Kriging and Ridge set the strength",
    ):
        assert fact in text
    plain = methods_paragraph(train(study.with_only(["euclidean", "euclidean:k=3"])))
    assert "Euclidean (k = 1) copies the outcome of the nearest" in plain
    assert "takes the mean outcome of the 3 nearest" in plain
    assert not any(word in plain for word in ("tuned", "regularisation"))


def test_the_papers_colours(study):
    figure, _ = draw("polar", study, methods=["lmnn", "random", "euclidean"], paper_colours=True)
    colours = [to_hex(line.get_color()).upper() for line in figure.axes[0].lines]
    assert colours == ["#E00000", "#00A020", LARGE.ink]


def test_scores_and_cases_agree_with_the_score_table(study):
    _, drawn = draw("scores", study)
    expected = [[score.rmse_mm, *score.interval_mm] for score in scores(study.evaluation)]
    np.testing.assert_allclose([row[1:] for row in drawn.table.rows], expected)
    figure, drawn = draw("case-errors", study, first="kriging", second="mean")
    dots = figure.axes[0].collections[0].get_offsets()
    np.testing.assert_allclose(dots[:, 1], study.evaluation.case_errors("kriging", "mm"))
    np.testing.assert_array_equal(dots, [row[1:] for row in drawn.table.rows])


def test_case_numbers_skip_an_excluded_case(study):
    left_out = study.with_case(replace(study.cohort.cases[0], exclusion="moved"))
    trained = train(left_out.with_only(["euclidean", "mean"]), surfaces=False)
    for name in ("case-errors", "map"):
        assert column(draw(name, trained)[1], "case") == list(range(2, 31))
    with pytest.raises(InputError, match="Case 1 is excluded"):
        draw("polar", trained, case=study.cohort.cases[0].id)


@pytest.mark.parametrize(
    "name", ["weights", "spectrum", "modes", "convergence", "impostors", "map"]
)
def test_plots_of_the_whole_fit_say_so(name, study):
    figure, drawn = draw(name, study)
    assert "not a held-out result" in drawn.caption
    assert any("not held out" in text.get_text() for text in texts_of(figure))


def test_convergence_ends_at_the_certified_gap(study):
    gaps = column(draw("convergence", study)[1], "gap_percent")
    assert gaps == sorted(gaps, reverse=True)
    certified = 100 * study.results["lmnn"].state["metric.gap"]
    assert gaps[-1] == pytest.approx(certified, abs=1e-4)


def test_impostors_are_drawn_at_their_learned_distance(study):
    state = study.results["lmnn"].state
    figure, drawn = draw("impostors", study, case=study.cohort.cases[2].id)
    targets = state["metric.targets"][2, :1]
    assert column(drawn, "case", metric="Learned", role="Target") == list(targets + 1)
    expected = np.linalg.norm(state["points"][targets] - state["points"][2], axis=1)
    np.testing.assert_allclose(np.hypot(*figure.axes[1].lines[1].get_data()), expected)


def assert_impostors_obey_the_legend(study):
    drawn_as = set()
    for case in study.cohort.cases[:: len(study.cohort) // 10]:
        figure, _ = draw("impostors", study, case=case.id)
        names = [text.get_text().replace("\n", " ") for text in figure.legends[0].get_texts()]
        for axes in figure.axes:
            radii = dict(zip(names, (np.hypot(*a.get_data()) for a in axes.lines), strict=True))
            margin = radii["Margin"][0]
            assert radii["Target"] == pytest.approx(radii["Target's distance"][:1])
            assert (np.r_[radii["Impostor"], radii["Like outcome"]] < margin).all()
            assert (np.r_[radii["Pushed out"], radii["Other case"]] >= margin).all()
            assert f"\n{len(radii['Impostor'])} impostor" in axes.get_title()
            drawn_as |= {name for name in names if len(radii[name])}
    assert drawn_as >= {"Impostor", "Like outcome", "Pushed out", "Other case"}


def test_each_case_lies_where_the_impostor_legend_says(study):
    assert_impostors_obey_the_legend(study)


def test_each_real_case_lies_where_the_impostor_legend_says(real_data):
    cohort = load_cohort(real_data / "back-to-spine" / "curves.csv", stages=("back", "spine"))
    assert_impostors_obey_the_legend(train(Study(cohort).with_only("lmnn").with_settings(folds=2)))


def test_each_pane_holds_that_methods_held_out_prediction(study):
    case = study.cohort.cases[3]
    _, drawn = draw("side-by-side", study, case=case.id, methods=["euclidean", "ridge"])
    for key in ("euclidean", "ridge"):
        error = column(drawn, "error_mm", method=study.method(key).label)[0]
        assert error == pytest.approx(study.evaluation.case_errors(key, "mm")[3])


@pytest.mark.parametrize("name", ANALYSES)
def test_a_stale_or_missing_analysis_is_refused(name, study, trained_study):
    with pytest.raises(InputError, match="out of date"):
        draw(name, study.with_settings(points=20))
    with pytest.raises(InputError, match="Run one"):
        draw(name, trained_study)


@pytest.mark.parametrize("name", NAMED)
def test_an_untrained_study_gets_a_cure(name, study):
    with pytest.raises(InputError) as refusal:
        draw(name, Study(study.cohort))
    assert refusal.value.cure


def test_a_method_without_a_metric_names_those_with_one(study):
    with pytest.raises(InputError, match=r"Ridge has no metric.*Learned metric"):
        draw("weights", study, method="ridge")


def test_listing_the_kinds_loads_no_heavy_library():
    script = (
        "import sys, backvalley.core.figures.registry;"
        "print(*{'matplotlib', 'sklearn', 'scipy', 'vtkmodules'} & sys.modules.keys())"
    )
    assert not subprocess.check_output([sys.executable, "-c", script], text=True).strip()
