"""glTF and GLB, through trimesh, once it is known that they ask for nothing unsafe."""

import json
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from ...model.errors import InputError
from ...model.surface import UNPAINTED, welded
from .parsing import (
    RawMesh,
    as_colours,
    beside,
    cut_short,
    damaged,
    refuse_too_large,
    refuse_too_many,
)
from .textures import texture_of

GLTF_SUFFIXES = (".glb", ".gltf")
_COMPRESSIONS = {"draco": "Draco", "meshopt": "meshopt", "quantization": "quantization"}
_STRIP, _FAN = 5, 6


class _Folder:
    """All that trimesh may open."""

    def __init__(self, scan: Path) -> None:
        self._scan = scan

    def __getitem__(self, uri: str) -> bytes:
        return beside(self._scan, unquote(uri)).read_bytes()


@contextmanager
def _understood() -> Iterator[None]:
    try:
        yield
    except (InputError, OSError):
        raise
    # trimesh checks little, so damage shows as any error at all.
    except Exception as error:
        raise damaged("it is cut short, or is not glTF 2") from error


def _header(path: Path) -> tuple[dict[str, Any], bool]:
    """The file's description of itself, and whether binary data follows it."""
    with path.open("rb") as file:
        if file.read(4) != b"glTF":
            return json.loads(path.read_bytes()), False
        _, whole, length, _ = struct.unpack("<4I", file.read(16))
        if max(whole, length) > path.stat().st_size:
            raise cut_short()
        return json.loads(file.read(length)), True


def buffer_files(path: Path) -> list[Path]:
    """The other files that hold this one's geometry."""
    with _understood():
        uris = [buffer.get("uri") for buffer in _header(path)[0].get("buffers", [])]
        files = [beside(path, unquote(uri)) for uri in uris if uri and "base64," not in uri]
    refuse_too_large(sum(file.stat().st_size for file in files))
    return files


def read_gltf(path: Path) -> RawMesh:
    buffer_files(path)
    with _understood():
        header, is_binary = _header(path)
        _refuse_unreadable(header)
        from trimesh.exchange.gltf import load_glb, load_gltf

        load: Any = load_glb if is_binary else load_gltf
        with path.open("rb") as file:
            scene = load(file, resolver=_Folder(path))
        placed, parts = {scene["base_frame"]: np.eye(4)}, []
        for edge in scene["graph"]:
            matrix = placed[edge["frame_to"]] = placed[edge["frame_from"]] @ edge["matrix"]
            if "geometry" in edge:
                parts.append((scene["geometry"][edge["geometry"]], matrix))
        # Lines are annotations, and so are points beside a mesh.
        solid = [(part, matrix) for part, matrix in parts if "faces" in part]
        parts = solid or [(part, matrix) for part, matrix in parts if "entities" not in part]
        notes = json.dumps([header.get("asset"), header.get("extras")])
        mesh = _joined(parts, notes) if parts else RawMesh(np.empty((0, 3)))
        return replace(mesh, lost_texture=bool(header.get("images")) and not mesh.texture)


def _refuse_unreadable(header: dict[str, Any]) -> None:
    plainly = "Export it again without that, or as PLY or OBJ."
    for word, name in _COMPRESSIONS.items():
        if any(word in extension for extension in header.get("extensionsRequired", [])):
            raise InputError(f"It is compressed with {name}, which is not read.", plainly)
    accessors, points, triangles = header.get("accessors", []), 0, 0
    for node in header.get("nodes", []):
        for part in header["meshes"][node["mesh"]]["primitives"] if "mesh" in node else ():
            at = accessors[part["attributes"]["POSITION"]]
            corners = accessors[part["indices"]] if "indices" in part else at
            # trimesh would give zeros for these, or leave them out.
            if any("sparse" in each or "bufferView" not in each for each in (at, corners)):
                raise InputError("Its points are compressed or sparse, which is not read.", plainly)
            if (mode := part.get("mode", 4)) == _FAN:
                raise InputError("It is made of triangle fans, which are not read.", plainly)
            points += at["count"]
            triangles += corners["count"] // (1 if mode == _STRIP else 3)
    refuse_too_many(triangles)
    # A point may be repeated for each triangle that has it.
    refuse_too_many(
        points // 3 if triangles * 3 >= points - 2 * len(accessors) else points, "points"
    )
    views = sum(view["byteLength"] for view in header.get("bufferViews", []))
    refuse_too_large(max(views, sum(12 * accessor["count"] for accessor in accessors)))
    children = [child for node in header.get("nodes", []) for child in node.get("children", [])]
    if len(children) != len(set(children)):
        raise damaged("one of its parts belongs to two others")


def _joined(parts: list[tuple[dict[str, Any], Any]], notes: str) -> RawMesh:
    vertices, faces, colours, places, owners = [], [], [], [], []
    images: dict[int, Any] = {}
    count, is_coloured = 0, False
    for part, matrix in parts:
        points, own = part["vertices"], part.get("faces", np.empty((0, 3))).astype(np.int64)
        if own.size and not 0 <= own.min() <= own.max() < len(points):
            raise damaged("a face names a point that is not there")
        own = own[:, ::-1] if np.linalg.det(matrix) < 0 else own
        with np.errstate(all="ignore"):
            vertices.append(points @ matrix[:3, :3].T + matrix[:3, 3])
        faces.append(own + count)
        count += len(points)
        visual: Any = part.get("visual")
        given = visual.vertex_attributes.get("color") if visual else part.get("vertex_colors")
        is_coloured |= given is not None
        plain = np.full((len(points), 3), UNPAINTED, np.uint8)
        colours.append(plain if given is None else as_colours(given[:, :3]))
        image = visual.material.baseColorTexture if visual and visual.uv is not None else None
        if image is None:
            places.append(np.zeros((len(own), 3, 2), np.float32))
            owners.append(np.full(len(own), -1))
        else:
            images[id(image)] = image
            places.append(np.asarray(visual.uv, np.float32)[own])
            owners.append(np.full(len(own), list(images).index(id(image))))
    points = np.concatenate(vertices)
    # The format repeats a point wherever the texture has a seam, which would tear the skin.
    kept, merged = welded(points)
    openers = [partial(images.__getitem__, key) for key in images]
    return RawMesh(
        points[kept],
        merged[np.concatenate(faces)],
        notes,
        colours=np.concatenate(colours)[kept] if is_coloured else None,
        texture=texture_of(np.concatenate(places), np.concatenate(owners), openers),
        upwards=(0, 1, 0),
    )
