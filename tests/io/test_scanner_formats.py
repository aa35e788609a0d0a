import base64
import io
import json
import struct
import zipfile

import numpy as np
import pytest
import trimesh
from PIL import Image
from pypcd4 import Encoding, PointCloud

from backvalley.core.io.meshes import parsing
from backvalley.core.io.meshes.reading import SurfaceFile, file_checksum, may_be_scan, read_mesh
from backvalley.core.model.errors import InputError

SQUARE = np.array([[0, 0, 0], [100, 0, 0], [100, 0, 100], [0, 0, 100]], np.float32)
FAN = np.array([[0, 1, 2], [0, 2, 3]], np.uint32)
SKIN, INK = [220, 180, 150], [0, 0, 90]
OBJ = "mtllib skin.mtl\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in SQUARE)
OBJ += "vt 0 1\nvt 1 1\nvt 1 0\nvt 0 0\nusemtl back\nf 1/4 2/3 3/2\nf 1/-1/1 3/-3/1 4/-4/1\n"
MTL = "newmtl other\nKd 1 1 1\nnewmtl back\nmap_Kd -s 1 1 1 maps\\my skin.png\n"


def photograph():
    """Skin with a dot 2 mm across, 30 mm from the left and 80 mm from the bottom."""
    down, across = (np.mgrid[:500, :500] + 0.5) / 5
    is_dot = np.hypot(across - 30, down - 20) <= 1
    file = io.BytesIO()
    Image.fromarray(np.where(is_dot[..., None], INK, SKIN).astype(np.uint8)).save(file, "PNG")
    return file.getvalue()


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / next(iter(files))


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def textured_glb():
    look = trimesh.visual.TextureVisuals(
        SQUARE[:, ::2] / 100, image=Image.open(io.BytesIO(photograph()))
    )
    return trimesh.Trimesh(SQUARE, FAN, visual=look).export(file_type="glb")


def gltf(uri=None, **changes):
    data = SQUARE.tobytes() + FAN.tobytes()
    uri = uri or "data:application/octet-stream;base64," + base64.b64encode(data).decode()
    header = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1}]}],
        "buffers": [{"byteLength": 72, "uri": uri}],
        "bufferViews": [
            {"buffer": 0, "byteLength": 48},
            {"buffer": 0, "byteOffset": 48, "byteLength": 24},
        ],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {"bufferView": 1, "componentType": 5125, "count": 6, "type": "SCALAR"},
        ],
    }
    return json.dumps(header | changes)


TEXTURED = {"a.obj": OBJ, "Skin.MTL": MTL, "maps/my skin.png": photograph()}


@pytest.mark.parametrize("mirror", [1, -1])
@pytest.mark.parametrize(
    "files",
    [
        TEXTURED,
        {"a.obj": OBJ, "a.mtl": "newmtl back\nmap_Kd C:\\scans\\b.png", "b.png": photograph()},
        {"a.zip": zipped({f"s/{n}": c for n, c in TEXTURED.items()} | {"__MACOSX/._a.obj": "x"})},
        {"a.glb": textured_glb()},
    ],
)
def test_a_pen_mark_shows_on_two_triangles(tmp_path, files, mirror):
    source = SurfaceFile.of(saved(tmp_path, files), np.diag([1, mirror, 1]))
    assert source.load().colours.tolist() == [SKIN] * 4
    assert not read_mesh(source.path).lost_texture
    fine = source.painted()
    marked = fine.vertices[(fine.colours == INK).all(axis=1)]
    assert len(marked)
    assert np.linalg.norm(marked - (30, 0, 80), axis=1).max() < 1.2
    whole = trimesh.Trimesh(fine.vertices, fine.faces, process=False)
    assert (whole.area, whole.euler_number) == (pytest.approx(10_000), 1)


@pytest.mark.parametrize("padding", [0, 200_000], ids=["short", "read in parts"])
def test_each_face_keeps_its_own_material(tmp_path, padding):
    gap = f"#{' ' * padding}\n"
    faces = f"f 1/1 2/2 3/3\nusemtl back\n{gap}f 1/1 2/2 3/3 4/4 # a quad\nf 1//1 2//1 3//1\n"
    faces += f"{gap}f 1/1/2 2/2/2 3/3/2\nf 1 2 3\nusemtl other\nf 1/1 2/2 3/3\n"
    path = saved(tmp_path, TEXTURED | {"a.obj": OBJ[: OBJ.index("usemtl")] + faces})
    texture = read_mesh(path).texture
    assert texture.owners.tolist() == [0, 0, 0, -1, 0, -1, -1]
    assert texture.places[2].tolist() == [[0, 1], [1, 0], [0, 0]]


def test_a_crop_holds_for_the_texture_too(tmp_path):
    wider = OBJ.replace("usemtl back", "v -100 0 0\nusemtl back\nf 5/1 1/2 4/3")
    path = saved(tmp_path, TEXTURED | {"a.obj": wider})
    fine = SurfaceFile.of(path, np.eye(3), crop=((-1, -1, -1), (101, 1, 101))).painted()
    assert fine.vertices[:, 0].min() == 0
    assert fine.vertices[(fine.colours == INK).all(axis=1)][0] == pytest.approx(
        (30, 0, 80), abs=1.2
    )


@pytest.mark.parametrize("name", ["../b.png", "{outside}", "link.png", "gone.png", "cut.png"])
def test_a_texture_that_is_elsewhere_or_broken_is_done_without(tmp_path, name):
    outside = saved(tmp_path, {"b.png": photograph()})
    material = f"newmtl back\nmap_Kd {name.format(outside=outside)}"
    files = {"a.obj": OBJ, "skin.mtl": material, "cut.png": photograph()[:200]}
    path = saved(tmp_path / "scan", files)
    (path.parent / "link.png").symlink_to(outside)
    mesh = read_mesh(path)
    assert (len(mesh.surface.faces), mesh.surface.colours, mesh.lost_texture) == (2, None, True)


@pytest.mark.parametrize(
    "files",
    [
        {"a.obj": "v 0 0 0 1 0 0.2\nv 1 0 0 0 1 0\nv 0 1 0 0 0 1\nf 1 2 3\n"},
        {"a.off": "COFF\n3 1 0\n0 0 0 255 0 51 255\n1 0 0 0 255 0 255\n0 1 0 0 0 9 255\n3 0 1 2"},
        {"a.glb": trimesh.PointCloud([[0, 0, 0]], [[255, 0, 51, 255]]).export(file_type="glb")},
    ],
)
def test_vertex_colours(tmp_path, files):
    assert read_mesh(saved(tmp_path, files)).surface.colours[0].tolist() == [255, 0, 51]


def test_gltf_nodes_are_placed_and_joined(tmp_path):
    nodes = [
        {"children": [1, 2], "scale": [2, 2, 2]},
        {"mesh": 0},
        {"mesh": 0, "translation": [0, 0, 100], "rotation": [0, 0, 0, 1]},
    ]
    surface = read_mesh(saved(tmp_path, {"a.gltf": gltf(nodes=nodes)})).surface
    expected = np.r_[SQUARE[FAN], SQUARE[FAN] + (0, 0, 100)] * 2
    assert sorted(surface.vertices[surface.faces].tolist()) == sorted(expected.tolist())
    assert len(surface.vertices) == 6


def test_the_checksum_covers_a_gltf_buffer(tmp_path):
    data = SQUARE.tobytes() + FAN.tobytes()
    path = saved(tmp_path, {"a.gltf": gltf("my%20data.bin"), "my data.bin": data})
    source = SurfaceFile.of(path, np.eye(3))
    assert len(source.load().faces) == 2
    saved(tmp_path, {"my data.bin": (SQUARE * 2).tobytes() + FAN.tobytes()})
    with pytest.raises(InputError, match="has changed"):
        source.load()


@pytest.mark.parametrize("read", [read_mesh, file_checksum])
@pytest.mark.parametrize("uri", ["../data.bin", "%2E%2E/data.bin", "{path}", "file://{path}"])
def test_a_gltf_gets_nothing_from_outside_its_folder(tmp_path, uri, read):
    outside = saved(tmp_path, {"data.bin": SQUARE.tobytes() + FAN.tobytes()})
    with pytest.raises(InputError, match="not in its folder"):
        read(saved(tmp_path / "scan", {"a.gltf": gltf(uri.format(path=outside.as_posix()))}))


HUGE = [{"bufferView": 0, "count": 4}, {"bufferView": 1, "count": 90_000_000}]
PCD = "VERSION 0.7\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nCOUNT 1 1 1\nWIDTH 2\nHEIGHT 1\n"
REFUSED = {
    "draco.gltf": (gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "with Draco"),
    "meshopt.gltf": (gltf(extensionsRequired=["EXT_meshopt_compression"]), "with meshopt"),
    "huge.gltf": (gltf(accessors=HUGE), "limit"),
    "loop.gltf": (gltf(nodes=[{"children": [0, 0]}]), "damaged"),
    "page.gltf": ("<html>", "not glTF"),
    "two.zip": (zipped({"a.obj": OBJ, "b.obj": OBJ}), "just one scan"),
    "inner.zip": (zipped({"a.obj": "v 1 2"}), "cut short"),
    "huge.pcd": (PCD + "POINTS 20000001\nDATA binary\n", "limit"),
    "cut.pcd": (PCD + "POINTS 2\nDATA ascii\n1 2 3\n", "cut short"),
    "cut.xyz": ("1 2 3\n4 5 6\n7 8", "Line 3: z is empty"),
    "word.xyz": ("1 2 3\n4 five 6\n7 8 9\n", "Line 2"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusals_name_the_file_and_the_cause(tmp_path, name):
    content, cause = REFUSED[name]
    with pytest.raises(InputError, match=cause) as refused:
        read_mesh(saved(tmp_path, {name: content}))
    assert refused.value.file == tmp_path / name


def test_a_zip_is_measured_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr(parsing, "MAX_BYTES", 100_000)
    with pytest.raises(InputError, match="limit"):
        read_mesh(saved(tmp_path, {"a.zip": zipped({"a.obj": OBJ + "\n" * 100_000})}))


def sheet(count=3000):
    """Row after row, as a depth camera writes, with colours and normals."""
    z, x = np.divmod(np.arange(count), count // 50) * np.array([[10], [15_000 / count]])
    points = np.c_[x + 0.25, 20 * np.sin(z / 80), z].round(2)
    return points, np.random.default_rng(0).integers(256, size=(count, 3), dtype=np.uint8)


def pcd(encoding):
    points, colours = sheet()
    points[::3] = np.nan
    rows = np.c_[points.astype(np.float32), PointCloud.encode_rgb(colours)]
    cloud = PointCloud.from_xyzrgb_points(rows)
    cloud.metadata.width, cloud.metadata.height = 60, 50
    cloud.save(file := io.BytesIO(), Encoding(encoding))
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["binary", "binary_compressed"])
def test_an_organised_pcd(tmp_path, encoding):
    surface = read_mesh(saved(tmp_path, {"a.pcd": pcd(encoding)})).surface
    points, colours = (np.delete(each, np.s_[::3], axis=0) for each in sheet())
    np.testing.assert_allclose(surface.vertices, points, atol=1e-3)
    np.testing.assert_array_equal(surface.colours, colours)


@pytest.mark.parametrize(
    ("kind", "colour"),
    [("U", 0xFF0033), ("F", 0xFF0033), ("F", struct.unpack("<f", b"\x33\0\xff\0")[0])],
)
def test_a_text_pcd(tmp_path, kind, colour):
    header = f"FIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F {kind}\nCOUNT 1 1 1 1\nWIDTH 2\n"
    text = f"# .PCD\n{header}POINTS 2\nDATA ascii\nnan nan nan 0\n1 2 3 {colour}\n"
    surface = read_mesh(saved(tmp_path, {"a.pcd": text.replace("\n", "\r\n")})).surface
    assert (surface.vertices.tolist(), surface.colours.tolist()) == ([[1, 2, 3]], [[255, 0, 51]])


@pytest.mark.parametrize(
    ("name", "whole"),
    [
        ("a.glb", textured_glb()),
        ("a.gltf", gltf().encode()),
        ("a.zip", zipped(TEXTURED)),
        ("a.pcd", pcd("binary")),
        ("a.pcd", pcd("binary_compressed")),
    ],
    ids=range(5),
)
def test_cut_files_are_refused_and_scrambled_ones_are_safe(tmp_path, name, whole):
    for length in np.linspace(1, len(whole) - 16, 20).astype(int):
        with pytest.raises(InputError, match=r"cut short|damaged"):
            read_mesh(saved(tmp_path, {name: whole[:length]}))
    random = np.random.default_rng(0)
    for _ in range(40):
        scrambled = bytearray(whole)
        scrambled[random.integers(min(len(whole), random.choice([200, 9999])))] = random.integers(
            256
        )
        try:
            surface = read_mesh(saved(tmp_path, {name: scrambled})).surface
        except InputError:
            continue
        assert np.isfinite(surface.vertices[surface.faces]).all()


def table(rows, separator=" ", header=""):
    np.savetxt(file := io.StringIO(), rows, "%.7g", separator, header=header, comments="")
    return file.getvalue().replace(".", ",") if separator == ";" else file.getvalue()


@pytest.mark.parametrize(
    ("name", "layout", "separator", "header"),
    [
        ("a.xyz", "p", " ", ""),
        ("a.xyz", "pn", "\t", ""),
        ("a.xyz", "pcn", " ", ""),
        ("a.asc", "pnc", ",", ""),
        ("a.asc", "pc", " ", "//X Y Z R G B"),
        ("a.txt", "pic", " ", "3000"),
        ("a.csv", "ip", ";", ""),
        ("a.csv", "icp", ";", "id;Red;Green;Blue;X (mm);Y (mm);Z (mm)"),
        ("a.csv", "pn", ",", "x,y,z,nx,ny,nz"),
    ],
)
def test_tables_of_points(tmp_path, name, layout, separator, header):
    points, colours = sheet()
    points[40::3] = np.nan
    parts = {"p": points, "c": colours, "n": [[0, 0.6, 0.8]] * 3000, "i": np.arange(3000)}
    rows = np.column_stack([parts[letter] for letter in layout])
    path = saved(tmp_path, {name: table(rows, separator, header)})
    assert may_be_scan(path)
    mesh, seen = read_mesh(path), ~np.isnan(points[:, 0])
    np.testing.assert_allclose(mesh.surface.vertices, points[seen])
    np.testing.assert_array_equal(mesh.surface.colours, colours[seen] if "c" in layout else None)
    assert mesh.units == ("mm" if "mm" in header else None)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("count", [600, 20_000])
def test_a_cloud_is_told_from_a_dense_curve_and_a_cohort(tmp_path, count, encoding):
    def is_cloud(name, rows, header="x,y,z"):
        return may_be_scan(saved(tmp_path, {name: table(rows, ",", header).encode(encoding)}))

    z = np.linspace(0, 450, count)
    curve = np.c_[50 * np.sin(z / 60), 30 * np.cos(z / 70), z]
    assert not is_cloud("curve.csv", curve + np.random.default_rng(0).normal(0, 2, curve.shape))
    assert is_cloud("cloud.csv", points := sheet(count)[0])
    assert not is_cloud("cohort.csv", np.c_[np.arange(count) // 20, points], "id,x,y,z")
    assert not is_cloud("long.csv", np.c_[z // 45, z // 5 % 2, points], "patient,stage,x,y,z")
