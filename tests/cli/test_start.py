"""What the command loads, and what it says when the system lacks something."""

import io
import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from backvalley import BackvalleyError, Study, demo_cohort, save_study
from backvalley.cli.app import COMMANDS, main
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.gui.app import requirements

HEAVY = {"PySide6", "vtkmodules", "pyvista", "cvxpy", "sklearn"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="checks Linux's libraries")


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}


@pytest.mark.parametrize("arguments", [("-m", "backvalley", "--help"), ("-c", "import backvalley")])
def test_help_and_import_load_nothing_heavy(arguments):
    imported = imported_by(*arguments)
    assert "backvalley" in imported
    assert not imported & HEAVY


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "cp932"])
def test_every_command_prints_in_any_encoding(encoding, tmp_path, monkeypatch):
    def printed(*arguments, status=0):
        # As Python sets them up under PYTHONIOENCODING, or on Windows when redirected.
        streams = [io.TextIOWrapper(io.BytesIO(), encoding, write_through=True) for _ in range(2)]
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as stopped:
            patch.setattr(sys, "stdout", streams[0])
            patch.setattr(sys, "stderr", streams[1])
            main(list(arguments))
        out, err = (stream.buffer.getvalue().decode(encoding) for stream in streams)
        assert stopped.value.code == status, err
        return err if status else out

    monkeypatch.chdir(tmp_path)
    name, escaped, study = "Ж名한", r"\ud55c", "한.backvalley"
    cohort = demo_cohort(12, surfaces=False)
    extra = replace(demo_cohort(1, seed=4, surfaces=False).cases[0], id=name, exclusion=name)
    save_study(Study(cohort.with_case(extra)).with_only(["mean"]), study)
    write_mesh(tmp_path / "한.ply", demo_cohort(1).cases[0].before.surface.load())
    for command in (
        "demo 한 --cases 2 --no-surfaces",
        f"inspect {study}",
        f"train {study} --out {study}",
        f"evaluate {study} --out 한",
        "extract 한.ply --out 한.csv",
        f"predict {study} 한.csv --method mean --out 한",
        f"neighbours {study} --method euclidean --out 한/edges.csv",
        f"report {study} --case {name} --method mean --out 한.pdf",
        f"figure {study} scores --out 한.svg",
    ):
        assert escaped in printed(*command.split())
    assert escaped in printed("window", "한.txt", status=2)
    assert "polar" in printed("figure", "--list")
    assert all("Usage" in printed(*c, "--help") for c in ([], *([c] for c in COMMANDS)))
    assert json.loads(printed("inspect", study, "--json"))["excluded"][0]["id"] == name
    assert json.loads(printed("evaluate", study, "--json"))["cases"] == 12


@linux_only
@pytest.mark.parametrize(
    ("display", "words"), [("", "no display"), ("nonsense", "does not answer")]
)
def test_a_missing_display_names_the_cure(cli, monkeypatch, display, words):
    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    result = cli()
    assert result.status == 2
    assert words in result.err


@linux_only
def test_a_missing_library_names_its_package(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    monkeypatch.setitem(requirements._ALWAYS, "libabsent.so.1", "libabsent1")
    with pytest.raises(BackvalleyError, match=r"apt-get install libabsent1$"):
        requirements.require_desktop()


@linux_only
def test_a_missing_gl_driver_names_the_cure(tmp_path):
    environment = os.environ | {"QT_XCB_GL_INTEGRATION": "none", "BACKVALLEY_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "backvalley"]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)
    assert result.returncode == 2
    assert "libgl1-mesa-dri" in result.stderr


@linux_only
def test_ctrl_c_leaves_a_message_and_no_process_or_file(tmp_path):
    out = tmp_path / "s.backvalley"
    command = [sys.executable, "-m", "backvalley", "train", "demo", "--methods", "lmnn:solver=sdp"]
    with subprocess.Popen(
        [*command, "--out", out], stderr=subprocess.PIPE, text=True, start_new_session=True
    ) as run:
        process = psutil.Process(run.pid)
        while not any(child.cpu_times().user > 0.5 for child in process.children()):
            time.sleep(0.1)
        children = process.children(recursive=True)
        os.killpg(run.pid, signal.SIGINT)
        message = run.communicate(timeout=60)[1]
    assert (run.returncode, message.strip()) == (130, "backvalley: Stopped.")
    assert {c.status() for c in psutil.wait_procs(children, timeout=2)[1]} <= {psutil.STATUS_ZOMBIE}
    assert not list(tmp_path.iterdir())
