import json
import os
import shutil
import stat
import subprocess
import sys
import zipfile
from dataclasses import replace
from itertools import chain

import numpy as np
import pytest

from backvalley import (
    BackvalleyError,
    Forecaster,
    InputError,
    Study,
    demo_cohort,
    load_cohort,
    load_study,
    save_study,
)
from backvalley.core.study.file import loading
from backvalley.core.study.relinking import find_surfaces, missing_surfaces, relinked


@pytest.fixture
def saved(trained_study, tmp_path):
    path = tmp_path / "study.backvalley"
    save_study(trained_study, path)
    return path


def test_a_study_reopens_with_the_same_numbers_and_nothing_to_train(trained_study, saved):
    study = load_study(saved)
    assert not study.pending
    assert not list(study.untrained())
    new = replace(demo_cohort(1, seed=50).cases[0], id="new")
    for case in (new, study.cohort.cases[7]):
        for method in study.methods:
            before, after = (
                Forecaster(s).predict(case, method.key) for s in (trained_study, study)
            )
            np.testing.assert_array_equal(before.curve.points, after.curve.points)
            np.testing.assert_array_equal(before.rotation_change, after.rotation_change)
            assert before.ranges == after.ranges


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")
def test_only_its_owner_can_read_it(saved):
    assert stat.S_IMODE(saved.stat().st_mode) == 0o600


def test_a_newer_format_is_refused_by_name(tmp_path):
    path = tmp_path / "new.backvalley"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(
            "study.json", json.dumps({"format_version": 9, "written_by": "backvalley 7"})
        )
    with pytest.raises(InputError, match="newer version, backvalley 7"):
        load_study(path)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_any_flipped_bit_or_cut_is_refused_as_damage_or_changes_nothing(trained_study, saved):
    results = {"ridge": trained_study.results["ridge"]}
    save_study(replace(trained_study.with_only(["ridge"]), results=results), saved)
    whole, expected = saved.read_bytes(), members_of(saved)
    with zipfile.ZipFile(saved) as archive:
        starts, directory = [m.header_offset for m in archive.infolist()], archive.start_dir
    random = np.random.default_rng(0)
    places = [
        *random.integers(len(whole), size=100),
        # A member's zip header and its array's header fill about 190 bytes.
        *random.choice(starts, 600) + random.integers(190, size=600),
        *random.integers(directory, len(whole), size=300),
        *range(len(whole) - 22, len(whole)),
    ]
    contents = [b"id,x\n", *(whole[:at] for at in (0, *places[::20]))]
    flips = (
        whole[:at] + bytes([whole[at] ^ 1 << random.integers(8)]) + whole[at + 1 :] for at in places
    )
    refusals = set()
    for content in chain(contents, flips):
        saved.write_bytes(content)
        try:
            study = load_study(saved)
        except InputError as error:
            refusals.add((error.file, "damaged" in error.cause))
        else:
            save_study(study, saved)
            assert members_of(saved) == expected
    assert refusals == {(saved, True)}


@pytest.mark.parametrize("spoil", [lambda cases: [*cases[:-1], {"id": "x"}], lambda _: 7])
def test_cases_that_do_not_fit_the_format_are_refused(saved, spoil):
    members = members_of(saved)
    record = json.loads(members["study.json"])
    record["cohort"]["patients"] = spoil(record["cohort"]["patients"])
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in (members | {"study.json": json.dumps(record)}).items():
            archive.writestr(name, content)
    with pytest.raises(InputError, match="not a whole backvalley study"):
        load_study(saved)


def test_the_unpacked_size_is_limited(saved, monkeypatch):
    monkeypatch.setattr(loading, "MAX_STUDY_BYTES", 1000)
    with pytest.raises(InputError, match="larger than the limit"):
        load_study(saved)


def test_a_killed_save_leaves_the_earlier_study_and_its_part_file_goes_at_the_next(saved):
    script = (
        "import sys, zipfile, backvalley as bv\n"
        "zipfile.ZipFile.writestr = lambda *_: (print(flush=True), input())\n"
        "bv.save_study(bv.Study(bv.demo_cohort(5)), sys.argv[1])"
    )
    command, study = [sys.executable, "-c", script, saved], Study(demo_cohort(3))
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saving:
        saving.stdout.readline()
        (part,) = set(saved.parent.iterdir()) - {saved}
        save_study(study, saved)
        assert part.exists()
        saving.kill()
    assert len(load_study(saved).cohort) == 3
    save_study(study, other := saved.with_stem("other"))
    assert set(saved.parent.iterdir()) == {saved, other}


def test_another_computers_part_file_goes_after_a_day_and_a_persons_file_never(tmp_path):
    old = [".00000000-7-0123456789ab.part.csv", ".0123456789ab.part.backvalley"]
    kept = [".mine.part.backvalley", ".00000000-7-ba9876543210.part.csv"]
    for name in old + kept:
        (tmp_path / name).touch()
    for name in (*old, kept[0]):
        os.utime(tmp_path / name, (0, 0))
    save_study(Study(demo_cohort(3)), tmp_path / "s.backvalley")
    assert {file.name for file in tmp_path.iterdir()} == {*kept, "s.backvalley"}


def test_a_read_only_study_is_not_replaced(saved):
    whole = saved.read_bytes()
    saved.chmod(0o444)
    with pytest.raises(InputError, match="read-only"):
        save_study(Study(demo_cohort(3)), saved)
    assert (saved.read_bytes(), list(saved.parent.iterdir())) == (whole, [saved])


def test_a_full_disk_loses_nothing(saved, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    whole = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BackvalleyError, match="No space left"):
        save_study(Study(demo_cohort(5)), saved)
    assert saved.read_bytes() == whole
    assert list(saved.parent.iterdir()) == [saved]


def test_surfaces_travel_with_the_study_and_are_found_again_when_moved(cli, tmp_path):
    cli("demo", tmp_path / "a" / "cohort", "--cases", 3)
    save_study(Study(load_cohort(tmp_path / "a" / "cohort")), tmp_path / "a" / "s.backvalley")
    shutil.move(tmp_path / "a", tmp_path / "b")
    assert not missing_surfaces(load_study(tmp_path / "b" / "s.backvalley").cohort)
    shutil.move(tmp_path / "b" / "cohort", tmp_path / "elsewhere")
    renamed = next((tmp_path / "elsewhere").rglob("*.ply"))
    renamed.rename(renamed.with_name("other name.ply"))
    study = load_study(tmp_path / "b" / "s.backvalley")
    assert len(missing_surfaces(study.cohort)) == 10
    study = relinked(study, find_surfaces(study.cohort, tmp_path))
    assert not missing_surfaces(study.cohort)
    assert len(study.cohort.cases[0].before.surface.load().faces) > 1000
