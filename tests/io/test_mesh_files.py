import pickle
import struct
import subprocess
import sys

import numpy as np
import psutil
import pytest
import pyvista
from hypothesis import given
from hypothesis import strategies as st

from backvalley.core.io.meshes import parsing
from backvalley.core.io.meshes.reading import SurfaceFile, read_mesh
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.errors import BackvalleyError, InputError
from backvalley.core.model.frame import Frame
from backvalley.core.model.surface import Surface

WRITTEN = (".ply", ".stl", ".obj", ".vtp")
POINTS = "0 0 0\n1.5 0 0\n1.5 2 0\n0 2 0\n"
SQUARE = np.array([[0, 0, 0], [1.5, 0, 0], [1.5, 2, 0], [0, 2, 0]])
FAN = [[0, 1, 2], [0, 2, 3]]
OBJ_POINTS = "".join(f"v {line}\n" for line in POINTS.splitlines())
TEXT_STL = (
    "solid vertex test\nfacet normal 0 0 1\nouter loop\n"
    "vertex 0 0 0\nvertex 1.5 0 0\nvertex 1.5 2 0\nendloop\nendfacet\n"
    "facet normal 0 0 1\nouter loop\n"
    "vertex -0 0 0\nvertex 1.5 2 0\nvertex 0 2 0\nendloop\nendfacet\nendsolid\n"
)


def ply(body, points=4, faces=1, form="ascii"):
    header = (
        f"ply\nformat {form} 1.0\nelement vertex {points}\n"
        "property float x\nproperty float y\nproperty float z\n"
        f"element face {faces}\nproperty list uchar int vertex_indices\nend_header\n"
    )
    return header + body if isinstance(body, str) else header.encode() + body


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.fixture(scope="module")
def ball():
    sphere = pyvista.Sphere(radius=100, theta_resolution=12, phi_resolution=12)
    return Surface(np.array(sphere.points, dtype=float), sphere.regular_faces)


def corners(surface):
    return surface.vertices[surface.faces]


@pytest.mark.parametrize("suffix", WRITTEN)
@given(seed=st.integers(0, 1000))
def test_written_meshes_come_back_with_their_frame(tmp_path_factory, suffix, seed):
    random = np.random.default_rng(seed)
    faces = np.array([random.permutation(12)[:3] for _ in range(random.integers(1, 20))])
    surface = Surface(random.normal(0, 300, (12, 3)), faces)
    path = tmp_path_factory.getbasetemp() / f"Zoë 背{suffix}"
    write_mesh(path, surface, ["a long\nnote, Zoë " * 9, "synthetic"] if seed % 2 else [])
    mesh = read_mesh(path)
    np.testing.assert_allclose(corners(mesh.surface), corners(surface), atol=2e-4)
    assert (mesh.axes, mesh.units, mesh.synthetic) == ("LPS", "mm", bool(seed % 2))


@pytest.mark.parametrize("suffix", WRITTEN)
def test_vtk_reads_what_is_written(tmp_path, ball, suffix):
    write_mesh(tmp_path / f"ball{suffix}", ball)
    theirs = pyvista.read(tmp_path / f"ball{suffix}")
    np.testing.assert_allclose(theirs.points[theirs.regular_faces], corners(ball), atol=1e-3)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("suffix", [*WRITTEN, ".vtk"])
def test_what_vtk_writes_is_read(tmp_path, ball, suffix, binary):
    theirs = pyvista.PolyData.from_regular_faces(ball.vertices, ball.faces).compute_normals()
    theirs.save(tmp_path / f"ball{suffix}", binary=binary)
    mesh = read_mesh(tmp_path / f"ball{suffix}")
    np.testing.assert_allclose(corners(mesh.surface), corners(ball), atol=1e-3)
    assert len(mesh.surface.vertices) == len(ball.vertices)
    assert (mesh.axes, mesh.units) == (None, None)


@pytest.mark.parametrize("suffix", [".ply", ".obj", ".vtp"])
def test_clouds_stay_clouds(tmp_path, ball, suffix):
    write_mesh(tmp_path / f"cloud{suffix}", Surface(ball.vertices))
    surface = read_mesh(tmp_path / f"cloud{suffix}").surface
    assert surface.is_cloud
    np.testing.assert_allclose(surface.vertices, ball.vertices, atol=1e-3)


READABLE = {
    "quad.ply": ply(POINTS + "4 0 1 2 3\n"),
    "mixed.PLY": ply(POINTS + "2 0 1\n4 0 1 2 3\n", faces=2),
    "windows.ply": ply(POINTS + "4 0 1 2 3\n").replace("\n", "\r\n"),
    "commas.ply": ply(POINTS.replace(".", ",") + "4 0 1 2 3\n"),
    "unused-nan.ply": ply("nan nan nan\n" + POINTS + "4 1 2 3 4\n", points=5),
    "big-endian.ply": ply(
        SQUARE.astype(">f4").tobytes() + struct.pack(">B4i", 4, 0, 1, 2, 3),
        form="binary_big_endian",
    ),
    "marked.obj": "\ufeff" + OBJ_POINTS + "f 1 2 3 4\n",
    "commas.obj": OBJ_POINTS.replace(".", ",") + "f 1 2 3 4\n",
    "textured.obj": OBJ_POINTS + "vt 0 0\nvt 1 1\nvn 0 0 1\nf 1/1/1 2/2/1 3/1/1\nf 1/2 3/2 4//1\n",
    "coloured.obj": OBJ_POINTS.replace("\n", " 1 0 0 # red\r\n") + "f 1 2 3 4",
    "relative.obj": OBJ_POINTS + "f -4 -3 -2 -1\n",
    "continued.obj": OBJ_POINTS + "f 1 2 \\\r\n3 4\n",
    "quad.off": f"# By hand\nOFF\n\n4 1 0\n{POINTS}\n4 0 1 2 3 255 0 0 # red\n",
    "windows.off": f"OFF 4 2 0\n{POINTS}3 0 1 2\n3 0 2 3".replace("\n", "\r\n"),
    "text.stl": TEXT_STL,
    "named.stl": TEXT_STL.replace("endsolid", "endsolid vertex test"),
    "two-solids.stl": TEXT_STL.replace("endfacet\nf", "endfacet\nendsolid\nsolid a vertex b\nf"),
    "commas.stl": TEXT_STL.replace(".", ",").upper(),
    "solid.stl": b"solid".ljust(80)
    + struct.pack("<I", 2)
    + b"".join(struct.pack("<12fH", 0, 0, 1, *SQUARE[face].ravel(), 0) for face in FAN),
}


@pytest.mark.parametrize("name", READABLE)
@pytest.mark.parametrize("block", [1, 1000])
def test_odd_files_are_read_correctly(tmp_path, monkeypatch, name, block):
    monkeypatch.setattr(parsing, "_BLOCK_BYTES", block)
    surface = read_mesh(saved(tmp_path, name, READABLE[name])).surface
    np.testing.assert_array_equal(corners(surface), SQUARE[FAN])
    assert len(surface.vertices) == 4


LEGACY = f"# vtk DataFile Version 3.0\nSPACE=RAS\nASCII\nDATASET POLYDATA\nPOINTS 4 float\n{POINTS}"
BROKEN = {
    "huge-index.ply": (ply(POINTS + "3 0 1 2000000000\n"), "not there"),
    "near-index.ply": (ply(POINTS + "3 0 1 4\n"), "not there"),
    "negative-index.ply": (ply(POINTS + "3 0 1 -1\n"), "not there"),
    "huge-count.ply": (ply(b"0" * 48, 4_000_000_000, form="binary_little_endian"), "limit"),
    "large-count.ply": (ply(b"0" * 48, 19_000_000, form="binary_little_endian"), "cut short"),
    "too-many.ply": (ply(POINTS, faces=20_000_001), "limit is 20,000,000"),
    "cut-in-faces.ply": (ply(POINTS + "3 0 1 2\n3 0", faces=2), "cut short"),
    "cut-in-points.ply": (ply(POINTS[:-8], faces=0), "cut short"),
    "surplus.ply": (ply(POINTS + "3 0 1 2\n3 0 2 3\n"), "more numbers"),
    "nan.ply": (ply(POINTS.replace("1.5", "nan") + "3 0 1 2\n"), "not a number"),
    "words.ply": (ply(POINTS + "3 0 one 2\n"), "text"),
    "page.ply": ("<html>Not found</html>", "header"),
    "near-index.obj": (OBJ_POINTS + "f 1 2 5\n", "not there"),
    "zero-index.obj": (OBJ_POINTS + "f 0 1 2\n", "not there"),
    "cut-in-a-face.obj": (OBJ_POINTS + "f 1 2 3\nf 1 3", "cut short"),
    "cut-in-points.obj": (OBJ_POINTS[:-3], "cut short"),
    "cut-in-faces.obj": (OBJ_POINTS * 100 + "f 1 2 3", "cut short"),
    "words.obj": (OBJ_POINTS + "f 1 2 3 oops\nf 1 3 4\n", "text"),
    "fraction.obj": (OBJ_POINTS + "f 1 2 3.5\n", "fraction"),
    "other-faces.ply": (ply(POINTS + "3 0 1 2\n").replace("vertex_indices", "ids"), "faces"),
    "nan.obj": (OBJ_POINTS.replace("1.5", "nan") + "f 1 2 3\n", "not a number"),
    "page.obj": ("<html>Not found</html>\n", "no points"),
    "cut.stl": (TEXT_STL[:150], "cut short"),
    "too-many.stl": (bytes(80) + struct.pack("<I", 20_000_001), "limit"),
    "too-many.vtp": ('<VTKFile><PolyData><Piece NumberOfPolys="20000001">', "limit"),
    "near-index.vtk": (LEGACY + "POLYGONS 1 4\n3 0 1 4\n", "damaged"),
    "huge-cell.vtk": (LEGACY + "POLYGONS 1 4\n2000000000 0 1 2\n", "damaged"),
    "cut.vtk": (LEGACY[:-8], "damaged"),
    "scan.txt": (POINTS, "not a surface"),
    "scan.fbx": (POINTS, ".glb, .gltf, .ply"),
    "cut.off": (f"OFF\n4 2 0\n{POINTS}3 0 1 2\n3 0 2", "cut short"),
    "too-many.off": ("OFF\n4 20000001 0\n", "limit"),
    "near-index.off": (f"OFF\n4 1 0\n{POINTS}3 0 1 4\n", "not there"),
    **{f"empty{suffix}": ("", "empty") for suffix in (*WRITTEN, ".vtk")},
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_files_are_refused_by_name(tmp_path, name):
    content, cause = BROKEN[name]
    with pytest.raises(InputError, match=cause) as refused:
        read_mesh(saved(tmp_path, name, content))
    assert name in str(refused.value)
    assert cause in refused.value.cause or cause in refused.value.cure


@pytest.mark.parametrize("suffix", WRITTEN)
def test_a_file_cut_anywhere_is_refused(tmp_path, ball, suffix):
    write_mesh(tmp_path / f"ball{suffix}", ball)
    whole = (tmp_path / f"ball{suffix}").read_bytes()
    for length in np.linspace(1, 0.97 * len(whole), 25).astype(int):
        with pytest.raises(InputError, match="cut"):
            read_mesh(saved(tmp_path, f"cut{suffix}", whole[:length]))


@pytest.mark.parametrize("suffix", WRITTEN)
def test_scrambled_files_never_give_an_unsafe_mesh(tmp_path, ball, suffix):
    write_mesh(tmp_path / f"ball{suffix}", ball)
    whole = np.fromfile(tmp_path / f"ball{suffix}", np.uint8)
    random = np.random.default_rng(0)
    for _ in range(40):
        scrambled = whole.copy()
        scrambled[random.integers(random.choice([250, len(whole)]), size=2)] = random.integers(256)
        try:
            surface = read_mesh(saved(tmp_path, f"bad{suffix}", scrambled.tobytes())).surface
        except InputError:
            continue
        assert np.isfinite(corners(surface)).all()


def test_slicer_declarations_are_found(tmp_path):
    text = ply(POINTS + "3 0 1 2\n").replace("element", "comment SPACE=RAS\nelement", 1)
    assert read_mesh(saved(tmp_path, "a.ply", text)).axes == "RAS"
    text = "# 3D Slicer output. SPACE=RAS\n" + OBJ_POINTS
    assert read_mesh(saved(tmp_path, "a.obj", text)).axes == "RAS"
    assert read_mesh(saved(tmp_path, "a.vtk", LEGACY)).axes == "RAS"


def test_polylines_and_strips(tmp_path):
    mesh = read_mesh(saved(tmp_path, "a.vtk", LEGACY + "LINES 2 7\n3 3 2 1\n2 1 0\n"))
    assert len(mesh.polylines) == 1
    np.testing.assert_array_equal(mesh.polylines[0], SQUARE[::-1])
    mesh = read_mesh(saved(tmp_path, "b.vtk", LEGACY + "TRIANGLE_STRIPS 1 5\n4 0 1 3 2\n"))
    assert mesh.surface.faces.tolist() == [[0, 1, 3], [2, 3, 1]]


@pytest.mark.parametrize(("faces", "count"), [("", 0), ("\nf 1 2 3", 1)])
def test_an_obj_needs_no_final_newline(tmp_path, faces, count):
    surface = read_mesh(saved(tmp_path, "a.obj", OBJ_POINTS.strip() + faces)).surface
    assert (surface.vertices.tolist(), len(surface.faces)) == (SQUARE.tolist(), count)


@pytest.mark.parametrize(
    "strips", [["5 0 1 3 2 -1"], ["7 0 1 3 -1 2 3 1"], ["3 0 1 3", "3 2 3 1"], ["5 0 1 3 2 2"]]
)
def test_ply_strips(tmp_path, strips):
    text = ply(POINTS + "\n".join(strips), faces=len(strips)).replace("face", "tristrips")
    assert read_mesh(saved(tmp_path, "a.ply", text)).surface.faces.tolist() == [
        [0, 1, 3],
        [2, 3, 1],
    ]


@pytest.mark.parametrize(
    ("comment", "units", "scale"),
    [
        ("coordinates are in units, where 1 unit = 1000.000000 mm", "m", 1),
        ("1 unit = 1.000000 mm", "mm", 1),
        ("1 unit = 0.5 mm", "mm", 0.5),
        ("File units = centimeters", "cm", 1),
        ("Spinal unit B", None, 1),
    ],
)
def test_a_comment_declares_the_units(tmp_path, comment, units, scale):
    mesh = read_mesh(saved(tmp_path, "a.obj", f"# {comment}\n{OBJ_POINTS}"))
    assert (mesh.units, mesh.surface.vertices.tolist()) == (units, (SQUARE * scale).tolist())


def test_the_vtk_reader_does_not_outlive_a_killed_parent():
    script = (
        "import os, time\n"
        "from backvalley.core.io.meshes.vtk_files import _POOL\n"
        "print(_POOL.submit(os.getpid).result(), flush=True)\n"
        "_POOL.submit(time.sleep, 60).result()"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as parent:
        reader = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    alive = psutil.wait_procs([reader], timeout=3)[1]
    assert {child.status() for child in alive} <= {psutil.STATUS_ZOMBIE}


def test_reading_imports_nothing_heavy():
    check = (
        "import sys, backvalley.core.io.meshes.reading;"
        "assert not {'scipy', 'vtkmodules', 'loky', 'trimesh', 'PIL', 'pypcd4'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.parametrize("axes", ["LPS", "RIA", "RPS"])
@pytest.mark.parametrize("winding", [1, -1])
def test_a_source_loads_facing_outwards(tmp_path, ball, axes, winding):
    write_mesh(tmp_path / "ball.stl", Surface(ball.vertices, ball.faces[:, ::winding]))
    source = SurfaceFile.of(tmp_path / "ball.stl", Frame(axes, "cm").matrix)
    assert {pickle.loads(pickle.dumps(source))} == {source}
    a, b, c = np.moveaxis(corners(source.load()), 1, 0)
    np.testing.assert_allclose(np.linalg.norm(a, axis=1), 1000, rtol=1e-5)
    assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()


def test_a_source_notices_a_changed_or_missing_file(tmp_path, ball):
    path = tmp_path / "ball.ply"
    write_mesh(path, ball)
    source = SurfaceFile.of(path, np.eye(3))
    write_mesh(path, ball.shifted(np.ones(3)))
    with pytest.raises(InputError, match="has changed"):
        source.load()
    path.unlink()
    with pytest.raises(InputError, match="no longer there"):
        source.load()


@pytest.mark.parametrize("suffix", [".ply", ".vtp"])
def test_a_full_disk_is_reported_and_leaves_the_old_file(tmp_path, suffix):
    resource = pytest.importorskip("resource")
    points = np.random.default_rng(0).normal(size=(400_000, 3))
    write_mesh(path := tmp_path / f"ü 背{suffix}", Surface(points[:5]))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, limits[1]))
    try:
        with pytest.raises(BackvalleyError, match="Could not be written"):
            write_mesh(path, Surface(points))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(tmp_path.iterdir()) == [path]
    assert len(read_mesh(path).surface.vertices) == 5
