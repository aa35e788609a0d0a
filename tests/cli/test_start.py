"""What the command loads, and what it says when the system lacks something."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from backvalley import BackvalleyError
from backvalley.gui import requirements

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
