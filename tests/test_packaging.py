"""The wheel holds the whole product, although its folders lie at the top of the checkout."""

import shutil
import subprocess
import sys
import zipfile
from graphlib import TopologicalSorter
from pathlib import Path

import grimp

ROOT = Path(__file__).parents[1]
FOLDERS = ("cli", "core", "gui", "resources")


def test_wheel_from_a_checkout_without_symlinks_has_every_file(tmp_path):
    checkout = tmp_path / "checkout"
    skipped = shutil.ignore_patterns("__pycache__", "*.egg-info")
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, checkout / folder, ignore=skipped)
    shutil.copytree(
        ROOT / "src", checkout / "src", ignore=lambda *listing: {*FOLDERS, *skipped(*listing)}
    )
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, checkout)
    expected = {
        f"backvalley/{path.relative_to(checkout).as_posix()}".replace("src/backvalley/", "")
        for path in checkout.glob("*/**/*")
        if path.is_file()
    }
    build = "import setuptools.build_meta as backend; backend.build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=checkout, check=True, capture_output=True)
    (wheel,) = (checkout / "dist").iterdir()
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == expected


def test_no_modules_import_each_other():
    graph = grimp.build_graph("backvalley", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "backvalley.gui.importing.importer" in imports["backvalley.gui.app.shell"]
    TopologicalSorter(imports).prepare()
