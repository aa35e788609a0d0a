import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pytest
import pyvista

from backvalley.core.io import apart as parsing
from backvalley.core.io.apart import LARGE_BYTES, apart
from backvalley.core.io.meshes.reading import read_mesh
from backvalley.core.io.sources import inspect_source, is_cohort
from backvalley.core.model.errors import BackvalleyError, InputError


def in_background(function, *arguments):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *arguments).result()


def sized(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


@pytest.fixture
def all_large(monkeypatch):
    monkeypatch.setattr(parsing, "LARGE_BYTES", 0)


@pytest.mark.parametrize(
    ("name", "size", "elsewhere"),
    [
        ("a.csv", LARGE_BYTES, False),
        ("a.csv", LARGE_BYTES + 1, True),
        ("a.XLSX", LARGE_BYTES // 4, True),
    ],
)
def test_only_a_large_file_read_in_the_background_leaves_the_process(
    tmp_path, name, size, elsewhere
):
    files = [tmp_path / "missing.csv", sized(tmp_path / name, size)]
    assert (in_background(apart, os.getpid, files) != os.getpid()) is elsewhere
    assert apart(os.getpid, files) == os.getpid()


def test_a_process_that_dies_names_the_file_and_the_next_read_works(tmp_path):
    files = [sized(tmp_path / "scan.obj", LARGE_BYTES + 1)]
    with pytest.raises(BackvalleyError, match=r"scan\.obj.*memory"):
        in_background(apart, partial(os._exit, 1), files)
    assert in_background(apart, partial(sum, [1, 2]), files) == 3


@pytest.mark.parametrize("suffix", [".obj", ".ply", ".stl"])
def test_a_text_surface_is_the_same_or_refused_alike(all_large, tmp_path, suffix):
    path = tmp_path / f"ball{suffix}"
    pyvista.Sphere().save(path, binary=False)
    here, there = read_mesh(path).surface, in_background(read_mesh, path).surface
    assert np.array_equal(there.vertices[there.faces], here.vertices[here.faces])

    path.write_text(path.read_text().replace("0.5", "O.5"))
    with pytest.raises(InputError, match=r"ball.*text where a number should be"):
        in_background(read_mesh, path)


def test_a_table_gives_the_same_cohort_from_any_working_folder(
    all_large, tmp_path, monkeypatch, backs, long_text
):
    for count in (2, 3):
        (folder := tmp_path / str(count)).mkdir()
        monkeypatch.chdir(folder)
        table = Path("table.csv")
        table.write_text(long_text(backs[:count]))
        assert in_background(is_cohort, table)
        here, there = inspect_source(table), in_background(inspect_source, table)
        assert len(there.cohort) == count
        assert there.cohort["001"].after.curve.digest == here.cohort["001"].after.curve.digest
        assert (there.assumptions, there.files) == (here.assumptions, here.files)


@pytest.mark.parametrize("pool", ["apart import _pool", "meshes.vtk_files import _child as _pool"])
def test_a_reader_does_not_outlive_a_killed_parent(pool):
    script = (
        "import os, time\n"
        f"from backvalley.core.io.{pool}\n"
        "print(_pool().submit(os.getpid).result(), flush=True)\n"
        "_pool().submit(time.sleep, 60).result()"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        reader = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    alive = psutil.wait_procs([reader], timeout=3)[1]
    assert {child.status() for child in alive} <= {psutil.STATUS_ZOMBIE}
