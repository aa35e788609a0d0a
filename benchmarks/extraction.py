"""Reading scans and finding their curves: accuracy, and time beside pyvista's readers."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyvista

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.importing.scans import pair_with_scan, read_scan
from backvalley.core.io.meshes.reading import read_mesh
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import ROTATIONS, Frame

from .harness import measure, real_data, report

CAMERA = Frame("RIA", "m")


def lateral_rms(points, line):
    """Sideways distance at equal heights, over the heights that both cover. Both are LPS mm."""
    points, line = (curve[curve[:, 2].argsort()] for curve in (points, line))
    z = np.linspace(max(points[0, 2], line[0, 2]), min(points[-1, 2], line[-1, 2]), 200)
    misses = np.interp(z, points[:, 2], points[:, 0]) - np.interp(z, line[:, 2], line[:, 0])
    return np.sqrt(np.mean(misses**2))


def summarise(name, errors):
    print(f"  {name:<48} median {np.median(errors):5.1f} mm, worst {np.max(errors):5.1f} mm")


def accuracy(title, cases, frame):
    """`cases` are pairs of a scan's path and its true line, in LPS mm from L5 up."""
    given, chord, proposed, ends = [], [], [], []
    for path, line in cases:
        l5, c7 = frame.from_patient(line[[0, -1]])
        with_ends, without = (
            frame.to_patient(scan.frame.from_patient(scan.visit.curve.points))
            for scan in (read_scan(path, l5=l5, c7=c7), read_scan(path))
        )
        given.append(lateral_rms(with_ends, line))
        chord.append(lateral_rms(line[[0, -1]], line))
        proposed.append(lateral_rms(without, line))
        ends.append(without[[0, -1]] - line[[0, -1]])
    print(f"{title}: lateral RMS from the line, and error of the proposed ends")
    summarise("straight chord", chord)
    summarise("ends given", given)
    summarise("ends given, odd-numbered half", given[::2])
    summarise("ends given, even-numbered half", given[1::2])
    summarise(
        "ends given, the most bent quarter", np.array(given)[np.argsort(chord)[-len(given) // 4 :]]
    )
    summarise("ends proposed", proposed)
    for name, misses in zip(("L5", "C7"), np.moveaxis(ends, 1, 0), strict=True):
        summarise(f"proposed {name}", np.linalg.norm(misses, axis=1))
        summarise(f"proposed {name}, sideways", np.abs(misses[:, 0]))


def orientations(title, surfaces, folder):
    """Each surface is stood in another of the 24 ways, in a file that declares nothing."""
    right = asked = 0
    for index, surface in enumerate(surfaces):
        frame = Frame(ROTATIONS[index % 24], ("mm", "cm", "m")[index % 3])
        points = frame.from_patient(surface.vertices)
        mesh = pyvista.PolyData(points)
        if not surface.is_cloud:
            mesh = pyvista.PolyData.from_regular_faces(points, surface.faces)
        mesh.save(folder / "turned.ply")
        try:
            right += read_scan(folder / "turned.ply").scan_frame == frame
        except InputError:
            asked += 1
    print(f"{title}: frame right {right}, asked for {asked}, wrong {index + 1 - right - asked}")


def real_scans(data, folder):
    def drawn(path, ending):
        rows = np.loadtxt(path.with_name(path.stem + ending), delimiter=",", skiprows=1)
        return CAMERA.to_patient(rows)[::-1]

    paths = sorted((data / "back-scans").glob("*.ply"))
    accuracy(
        f"{len(paths)} real scans", [(path, drawn(path, "_line.csv")) for path in paths], CAMERA
    )
    twice = [path for path in paths if path.with_name(f"{path.stem}_line2.csv").exists()]
    summarise(
        f"a second drawing, of {len(twice)}",
        [lateral_rms(drawn(path, "_line2.csv"), drawn(path, "_line.csv")) for path in twice],
    )
    surfaces = (read_mesh(path).surface.transformed(CAMERA.matrix) for path in paths)
    orientations("Real scans", surfaces, folder)
    report("extract, real scan, nothing given", measure(partial(read_scan, paths[0]), 5))
    report("mesh a real point cloud", measure(read_scan(paths[0]).visit.surface.load, 5))


def synthetic_scans(folder):
    visits = [case.before for case in demo_cohort(141, 11).cases]
    orientations("48 synthetic trunks", (visit.surface.load() for visit in visits[:48]), folder)
    visits.sort(key=lambda visit: -lateral_rms(visit.curve.resampled(2), visit.curve.points))
    cases = [
        (folder / f"{index}.ply", visit.curve.points) for index, visit in enumerate(visits[:20])
    ]
    for (path, _), visit in zip(cases, visits, strict=False):
        write_mesh(path, visit.surface.load())
    accuracy("The 20 most bent of 141 synthetic trunks", cases, Frame())


def speed(folder):
    visit = demo_cohort(1, 11).cases[0].before
    for triangles in (50_000, 200_000, 2_000_000):
        surface = replace(visit.surface, triangles=triangles).load()
        repeats = 5 if triangles < 1_000_000 else 1
        for suffix in (".obj", ".vtp", ".stl", ".ply"):
            path = folder / f"trunk{suffix}"
            write_mesh(path, surface)
            peer = ("pyvista.read", measure(partial(pyvista.read, path), repeats))
            run = measure(partial(read_mesh, path), repeats)
            report(f"read {suffix}, {triangles:,} triangles", run, peer)
        pair = partial(pair_with_scan, visit.curve, Frame(), path)
        report(f"pair with a curve, {triangles:,} triangles", measure(pair, repeats), peer)
        pyvista.read(path).save(path)  # Drops the declared frame, so that it must be found.
        run = measure(partial(read_scan, path), repeats)
        report(f"extract, {triangles:,} triangles, nothing given", run, peer)
    back, curve = run.result.back, run.result.visit.curve
    report(
        "redraw through control points",
        measure(partial(back.through, back.control_points(curve)), 51),
    )
    report("trace between two ends", measure(partial(back.trace, curve.l5, curve.c7), 5))


def main():
    with tempfile.TemporaryDirectory() as name:
        if data := real_data():
            real_scans(data, Path(name))
        synthetic_scans(Path(name))
        speed(Path(name))


if __name__ == "__main__":
    main()
