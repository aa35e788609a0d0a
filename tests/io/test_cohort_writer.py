"""An exported cohort imports as the same cohort."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from backvalley import InputError, Study, demo_cohort, load_cohort, preview_update, save_study
from backvalley.core.geometry.scan.depth import depth_gaps
from backvalley.core.io.cohort_writer import write_cohort
from backvalley.core.io.curves.writing import write_curve
from backvalley.core.model.errors import Cancelled
from backvalley.core.model.frame import Frame

IDS = ("../up", "=1+1", "Zoë 背", "a/b", "#7", "x" * 300, "007", 'q"u,o')


def described(cohort):
    return [
        (
            p.id,
            p.attributes,
            p.exclusion,
            p.surgery,
            {s: (v.date, v.confirmed, v.accepted) for s, v in p.visits.items()},
        )
        for p in cohort.patients
    ]


def assert_same(found, cohort, tolerance=1e-5):
    assert described(found) == described(cohort)
    assert (found.stages, found.synthetic) == (cohort.stages, cohort.synthetic)
    for now, was in zip(found.patients, cohort.patients, strict=True):
        for stage, visit in was.visits.items():
            assert_allclose(now.visits[stage].curve.points, visit.curve.points, atol=tolerance)
    assert preview_update(Study(cohort), found).changes == ()


@pytest.fixture
def awkward():
    demo = replace(demo_cohort(len(IDS), surfaces=False), synthetic=False)
    cases = [
        replace(case, id=name, attributes={**case.attributes, "side": "@left"})
        for case, name in zip(demo.cases, IDS, strict=True)
    ]
    cases[0] = replace(cases[0], exclusion="=cmd|' /c calc'!A1", after=None)
    cases[1] = replace(cases[1], before=replace(cases[1].before, confirmed=False))
    cases[2] = replace(cases[2], after=replace(cases[2].after, accepted=False))
    cases[3] = replace(cases[3], patient=IDS[2])
    return replace(demo, cases=tuple(cases))


def test_awkward_ids_dates_and_edits_come_back(awkward, tmp_path):
    manifest = write_cohort(tmp_path / "out", awkward)
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    cells = [cell for row in csv.reader(manifest.read_text("utf-8").splitlines()) for cell in row]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@"))]
    found = load_cohort(manifest.parent)
    assert_same(found, awkward)
    assert found.cases[2].patient == found.cases[3].patient != ""


def test_the_task_comes_back(tmp_path):
    cohort = demo_cohort(6, surfaces=False).with_stages("1yr", "2yr")
    assert_same(load_cohort(write_cohort(tmp_path, cohort)), cohort)


def test_nothing_is_replaced_and_a_stopped_export_leaves_nothing(awkward, cli, tmp_path):
    def stop(done, total, message):
        if done == 3:
            raise Cancelled

    with pytest.raises(Cancelled):
        write_cohort(tmp_path, awkward, stop)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]
    write_cohort(tmp_path, demo_cohort(2, surfaces=False))
    assert cli("export", "demo", tmp_path, "--scans", "none").status == 2
    assert cli("demo", tmp_path, "--cases", 2, "--no-surfaces").status == 2


def test_curves_lie_on_scans_that_stood_turned_in_their_own_frame(cli, tmp_path):
    frame, source = Frame("RSP", "cm", yaw=9.0, tilt=(4.0, -2.0)), tmp_path / "source"
    for stage in ("before", "after"):
        visit = demo_cohort(1).patients[0].visits[stage]
        trunk = replace(visit.surface, triangles=8000).load()
        write_curve(
            source / f"p1_{stage}.csv",
            frame.from_patient(visit.curve.points),
            frame=replace(frame, yaw=0.0),
        )
        with (source / f"p1_{stage}.obj").open("w") as file:
            np.savetxt(file, frame.from_patient(trunk.vertices), "v %f %f %f")
            np.savetxt(file, trunk.faces + 1, "f %d %d %d")
    cohort = load_cohort(source)
    save_study(Study(cohort), study := tmp_path / "s.backvalley")
    for scans in ("copy", "refer"):
        assert cli("export", study, tmp_path / scans, "--scans", scans).status == 0
        found = load_cohort(tmp_path / scans)
        assert_same(found, cohort, 0.01)
        visit = found.cases[0].after
        assert (tmp_path / ("copy" if scans == "copy" else "source")) in visit.surface.path.parents
        assert np.median(depth_gaps(visit.surface.load(), visit.curve.points)) < 1
    (source / "p1_after.obj").unlink()
    with pytest.raises(InputError, match="has moved"):
        write_cohort(tmp_path / "gone", cohort)
