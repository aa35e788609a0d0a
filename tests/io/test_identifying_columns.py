"""Columns that identify people are told from their cells, and stay out of figures."""

from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import openpyxl
import pytest
from matplotlib.figure import Figure

from backvalley import load_cohort
from backvalley.core.evaluation.analyses.classification import classify
from backvalley.core.figures.base import Context
from backvalley.core.figures.look import LIGHT
from backvalley.core.figures.registry import kind_named
from backvalley.core.model.errors import InputError
from backvalley.core.model.privacy import Gate, identifies
from backvalley.core.study.forecaster import Forecaster

SURNAMES = [a + b for a in ("Ros", "Bian", "Ver", "Ne") for b in ("si", "chi", "di", "ri", "lli")]
DAYS = [date(2021, 3, 4) + timedelta(40 * (n % 2)) for n in range(12)]
PRIVATE = {
    "Cognome": SURNAMES[:12],
    "Achternaam": [f"van {SURNAMES[n // 2 if n < 6 else n]}" for n in range(12)],
    "Фамилия": [f"Иванов{letter}" for letter in "абвгдежзиклм"],
    "名前": [f"{letter}田" for letter in "山中前石池吉藤森上原松本"],
    "Geb.-Datum": [f"{n + 1}.03.2009" for n in range(12)],
    "PESEL": [f"0{9230412345 + 977 * n}" for n in range(12)],
    "Hosp No": [str(4100 + n) for n in range(12)],
    "Nr": [str(7_310_000 + 13 * n) for n in range(12)],
    "Operated": DAYS,
    "Mother": ["Rossi"] + [""] * 11,
    "Remark": ["keine"] * 9 + ["sister of Anna", "moved to Ulm", "ask Mr Roe"],
}
PUBLIC = {
    "Implant name": ["Solera", "Expedium", "Xia"] * 4,
    "Cobb": [41 + n for n in range(12)],
    "Height": [1500 + 13 * n for n in range(12)],
    "Age": [round(11.03 + 0.37 * n, 2) for n in range(12)],
    "Kyphosis": [f"{20 + n}°" for n in range(12)],
    "Levels": [f"T{2 + n % 4}-L{1 + n // 4}" for n in range(12)],
    "Lenke": [f"{1 + n % 6}{'AB'[n // 6]}N" for n in range(12)],
    "Sex": ["female"] * 10 + ["male", "intersex"],
}


@pytest.mark.parametrize("layout", ["long table", "manifest", "sheet"])
@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_every_layout_is_judged_by_its_cells(tmp_path, backs, layout, ending):
    columns = PRIVATE | PUBLIC
    extra = {"long table": ["stage", "x", "y", "z"], "manifest": ["pre_curve"], "sheet": []}
    rows = [["id", *extra[layout], *columns]]
    for n in range(12):
        points, cells = backs[0][0] * (1 + n / 100), [each[n] for each in columns.values()]
        if layout == "long table":
            rows += [[f"p{n}", "pre", *point, *cells] for point in points.tolist()]
        else:
            np.savetxt(tmp_path / f"p{n}_pre.csv", points, delimiter=",")
            rows.append([f"p{n}", *[f"p{n}_pre.csv"] * len(extra[layout]), *cells])
    path = tmp_path / f"list.{ending}"
    if ending == "csv":
        path.write_text("\n".join(",".join(map(str, row)) for row in rows), encoding="utf-8")
    else:
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        workbook.save(path)
    source = tmp_path if layout == "sheet" else path
    assert load_cohort(source).attribute_names == tuple(PUBLIC)
    chosen = load_cohort(source, keep_columns=tuple(PRIVATE))
    assert chosen.attribute_names == tuple(columns)
    assert Gate(chosen, presenting=True).attributes == tuple(PUBLIC)


@pytest.mark.parametrize(
    "day",
    [
        *("2021-03-04", "2021-03-04 00:00:00", "4.3.21", "04/03/2021", "3/24/21", "4. 3. 2021"),
        *("4 March 2021", "March 4th, 2021", "04-Mar-21", "4 марта 2021 г.", "2021年3月4日"),
        *("4 de marzo de 2021", "2021.3.4", "03/2021", "Mar-21", 20210304.0, 44259.0, 44259.5),
    ],
)
def test_a_date_identifies_even_if_everybody_shares_it(day):
    assert identifies("x", [day] * 20)


@pytest.mark.parametrize("count", [1, 2, 3, 5, 20, 140, 2000])
def test_names_and_measurements_in_cohorts_of_any_size(count):
    rng = np.random.default_rng(count)
    # As with first names, the commonest is one patient's in six.
    pool = [a + b.lower() for a in SURNAMES for b in SURNAMES[:10]]
    shares = 1 / np.arange(1, 201)
    assert identifies("x", rng.choice(pool, count, p=shares / shares.sum()).tolist())
    assert identifies("x", rng.integers(10**6, 10**11, count).astype(float).tolist())
    for scale in (1e-6, 1, 50, 2000):
        assert not identifies("x", rng.normal(scale, scale / 3, count).tolist())
        assert not identifies("x", rng.normal(scale, scale / 3, count).round(1).tolist())
    assert not identifies("x", rng.choice(["male", "female"], count).tolist())


def test_a_persons_several_cases_count_once():
    names = SURNAMES[:3] * 4
    assert identifies("x", names, people=names)
    assert not identifies("x", names)


@pytest.mark.parametrize(
    "name", ["Name", "first_name", "LastName", "Date of birth", "D.O.B.", "MRN", "E-mail", "Phone"]
)
def test_some_headings_need_no_cells(name):
    assert identifies(name, [])


def test_one_address_is_enough():
    assert identifies("remark", ["none"] * 20 + ["write to a@b.org"])


def test_figures_never_carry_an_identifying_column(trained_study):
    cases = tuple(
        replace(case, attributes={"Cognome": SURNAMES[n % 20], "Operated": str(DAYS[n % 2])})
        for n, case in enumerate(trained_study.cohort.cases)
    )
    study = replace(trained_study, cohort=replace(trained_study.cohort, cases=cases))
    context = Context(Forecaster(study), LIGHT)
    for column in ("Cognome", "Operated"):
        for kind in map(kind_named, ("subgroups", "map", "polar")):
            with pytest.raises(InputError, match="could identify"):
                kind.draw(Figure(), context, kind.options(attribute=column))
        with pytest.raises(InputError, match="could identify"):
            classify(study.cohort, column)
    kind = kind_named("subgroups")
    with pytest.raises(InputError, match="no attributes"):
        kind.draw(Figure(), context, kind.options())


def test_an_earlier_classification_of_such_a_column_is_not_drawn(trained_study, monkeypatch):
    monkeypatch.setattr(f"{classify.__module__}.refuse_identifying", lambda *_: None)
    cases = tuple(
        replace(case, attributes={"Surname": case.attributes["sex"]})
        for case in trained_study.cohort.cases
    )
    study = replace(trained_study, cohort=replace(trained_study.cohort, cases=cases))
    study = study.with_analysis(classify(study.cohort, "Surname", ["majority"], study.settings))
    kind = kind_named("confusion")
    with pytest.raises(InputError, match="could identify"):
        kind.draw(Figure(), Context(Forecaster(study), LIGHT), kind.options())


def test_messages_keep_their_sense_and_lose_their_names(trained_study):
    gate = Gate(trained_study.cohort, presenting=True)
    note = "'age' is missing or new for 3 of 30 cases: the cohort's average stands in."
    assert gate.message(note) == note
    assert gate.message("No 'Roe'. Try demo-001.") == "No “…”. Try …."
    assert "Roe" not in gate.message("Jane Roe.ply is gone.\nLook in C:\\Roe\nor /data/Roe")
