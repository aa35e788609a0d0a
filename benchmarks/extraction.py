"""Reading scans and finding their curves: accuracy, steadiness, doubt and time.

    python -m benchmarks.extraction [--draw FOLDER] [--only PART...] [--choosing]

`--draw` saves every result over its scan. Keep those pictures of patients out of the repository.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import pyvista
from matplotlib.figure import Figure
from scipy import ndimage, spatial, stats

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.scan.carrying import carry_ends
from backvalley.core.geometry.scan.depth import blurred, depth_map
from backvalley.core.geometry.scan.doubt import END_LIMIT, LINE_LIMIT
from backvalley.core.importing.imported import ImportedVisit
from backvalley.core.importing.scans import pair_with_scan, read_scan
from backvalley.core.io.meshes.reading import read_mesh
from backvalley.core.io.meshes.writing import write_mesh
from backvalley.core.model.curve import Curve
from backvalley.core.model.errors import InputError
from backvalley.core.model.frame import ROTATIONS, Frame, levelling
from backvalley.core.model.surface import Surface

from .harness import measure, real_data, report

CAMERA = Frame("RIA", "m")
# Every constant was chosen on these patients. The other ten only score.
CHOOSING = ("p01", "p04", "p07", "p10", "p13", "p16", "p19", "p22", "p25", "p28")


@dataclass
class Result:
    """Lines are in LPS mm as the patient stood, from L5 up."""

    patient: str
    name: str
    path: Path
    truth: np.ndarray
    scan: ImportedVisit
    seconds: float

    @property
    def line(self):
        return as_it_stood(self.scan, self.scan.visit.curve.points)

    @property
    def misses(self):
        return misses_of(self.line, self.truth)

    def reread(self, points, folder):
        """The line that is found on these points instead of the scan's, or None if refused."""
        pyvista.PolyData(CAMERA.from_patient(points)).save(folder / "changed.ply")
        try:
            scan = read_scan(folder / "changed.ply")
        except InputError as error:
            print(f"  A changed {self.name} was refused: {error.cause}")
            return None
        return as_it_stood(scan, scan.visit.curve.points)

    @property
    def points(self):
        return CAMERA.to_patient(read_mesh(self.path).surface.vertices)


def as_it_stood(scan, points):
    return scan.frame.as_it_stood(points)


def sideways(line, heights):
    line = line[line[:, 2].argsort()]
    return np.interp(heights, line[:, 2], line[:, 0])


def lateral_rms(first, second):
    """Sideways distance at equal heights, over the heights that both cover."""
    if first is None:
        return np.inf
    z = np.linspace(max(first[0, 2], second[0, 2]), min(first[-1, 2], second[-1, 2]), 200)
    return rms(sideways(first, z) - sideways(second, z))


def misses_of(line, truth):
    """Of the heights of L5 and C7, and of the line."""
    return *np.abs(line[[0, -1], 2] - truth[[0, -1], 2]), lateral_rms(line, truth)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def span(line):
    return np.linalg.norm(line[-1] - line[0])


def median_and_worst(values):
    return f"{np.median(values):.1f} ({np.max(values):.1f})"


def row(name, results, values, summary=median_and_worst):
    """One figure for the patients who chose the constants, one for the others, and one for all."""
    values, chose = np.array(values), np.array([each.patient in CHOOSING for each in results])
    groups = (values[chose], values[~chose], values) if chose.any() else (values,)
    cells = "".join(f"{summary(group) if len(group) else '':>20}" for group in groups)
    print(f"  {name:<56}{cells}", flush=True)


def drawn(path, ending="_line.csv"):
    line = CAMERA.to_patient(
        np.loadtxt(path.with_name(path.stem + ending), delimiter=",", skiprows=1)
    )
    return line if line[0, 2] < line[-1, 2] else line[::-1]


def read_all(cases, frame, *, given=False):
    """`cases` are a patient, a scan's path and its true line. Refusals are printed."""
    results = []
    for patient, path, truth in cases:
        ends = dict(zip(("l5", "c7"), frame.from_patient(truth[[0, -1]]), strict=True))
        start = time.process_time()
        try:
            scan = read_scan(path, **(ends if given else {}))
        except InputError as error:
            print(f"  Refused: {error}")
            continue
        results.append(Result(patient, path.stem, path, truth, scan, time.process_time() - start))
    return results


def accuracy(cases, frame):
    results = read_all(cases, frame)
    print(f"  Refused: {len(cases) - len(results)} of {len(cases)}")
    l5, c7, line = np.transpose([each.misses for each in results])
    row("Height of C7", results, c7)
    row("Height of L5", results, l5)
    row("Line, sideways RMS, ends proposed", results, line)
    given = read_all(cases, frame, given=True)
    row("Line, sideways RMS, ends given", given, [each.misses[2] for each in given])
    chords = [lateral_rms(each.truth[[0, -1]], each.truth) for each in results]
    row("A straight chord between the true ends", results, chords)
    sizes = np.c_[[lateral_rms(each.line[[0, -1]], each.line) for each in results], chords]
    row(
        "Deviation from the chord, found over true",
        results,
        sizes,
        lambda it: f"{np.divide(*it.sum(axis=0)):.2f}",
    )
    row(
        "Processor time, s",
        results,
        [each.seconds for each in results],
        lambda it: f"{np.median(it):.2f} ({it.max():.2f})",
    )
    return results


def doubts(results):
    misses = np.array([each.misses for each in results])
    found = [each.scan.visit.doubt for each in results]
    worst = (misses / (END_LIMIT, END_LIMIT, LINE_LIMIT)).max(axis=1)
    overall = np.c_[[doubt.overall for doubt in found], worst]

    def correlation(pairs):
        return f"{stats.spearmanr(*pairs.T).statistic:.2f}"

    def least_sure(pairs):
        ranked = pairs[np.argsort(-pairs[:, 0]), 1]
        return "{:.2f} / {:.2f}".format(*map(np.mean, np.split(ranked, [len(ranked) // 4])))

    row("Doubt against error, rank correlation: overall", results, overall, correlation)
    parts = np.array([(doubt.l5, doubt.c7, rms(doubt.line)) for doubt in found])
    for index, name in enumerate(("L5", "C7", "line")):
        row(f"  {name}", results, np.c_[parts[:, index], misses[:, index]], correlation)
    row("Error over its limit: least sure quarter / the rest", results, overall, least_sure)
    unsure = np.array([doubt.is_unsure for doubt in found])
    row("Unsure", results, unsure, lambda it: f"{it.sum()} of {len(it)}")
    row(
        "Unsure, of those off by 1.5 limits",
        results,
        np.c_[unsure, worst > 1.5],
        lambda it: f"{it.all(axis=1).sum()} of {it[:, 1].sum()}",
    )


def pairs(results):
    both = [(a, b) for a in results for b in results if a.patient == b.patient and a is not b]
    firsts = [first for first, _ in both]

    def as_rms(values):
        return f"{rms(values):.1f}"

    row(
        "Length between two scans, RMS",
        firsts,
        [span(a.line) - span(b.line) for a, b in both],
        as_rms,
    )
    row("  of the drawn lines", firsts, [span(a.truth) - span(b.truth) for a, b in both], as_rms)
    carried = []
    for a, b in both:
        confirmed = Curve(a.scan.frame.to_patient(CAMERA.from_patient(a.truth)))
        carried.append(
            as_it_stood(b.scan, np.array(carry_ends(confirmed, a.scan.back, b.scan.back)))
        )
    changes = [span(ends) - span(a.truth) for ends, (a, _) in zip(carried, both, strict=True)]
    row("  with the other visit confirmed", firsts, changes, as_rms)
    misses = np.abs(np.subtract(carried, [b.truth[[0, -1]] for _, b in both]))[..., 2]
    row("Height of a carried C7", firsts, misses[:, 1])
    row("Height of a carried L5", firsts, misses[:, 0])


def bends(results, folder):
    """Each level of the scan slides sideways, to the right and to the left in turn."""
    for name, waves, size in (("C of 24 mm", 1, 24), ("S of 15 mm", 2, 15)):
        shares = []
        for index, each in enumerate(results):
            low, high = each.truth[[0, -1], 2]
            points, z = each.points, np.linspace(low, high, 50)
            shift, added = (
                size * (-1) ** index * np.sin(waves * np.pi * np.interp(at, (low, high), (0, 1)))
                for at in (points[:, 2], z)
            )
            line = each.reread(points + np.outer(shift, (1, 0, 0)), folder)
            shown = 0 * z if line is None else sideways(line, z) - sideways(each.line, z)
            shares.append(shown @ added / (added @ added))
        row(
            f"Share of an added {name}, median (range)",
            results,
            shares,
            lambda it: f"{np.median(it):.2f} ({it.min():.2f}-{it.max():.2f})",
        )


def steadiness(results, folder):
    moves = {}
    for index, each in enumerate(results):
        points, side = each.points, (-1) ** index
        z, same = points[:, 2], np.eye(3)
        x, up = np.mgrid[-700:700:8, -700:700:8].reshape(2, -1)
        wall = np.c_[x, 0 * x, up] + points.mean(axis=0) - (0, 300, 0)
        changes = {
            "a 3° lean sideways": (points, levelling(0, 3 * side)),
            "a 3° lean forward or back": (points, levelling(3 * side, 0)),
            "10 mm cropped from the top": (points[z < z.max() - 10], same),
            "10 mm cropped from the bottom": (points[z > z.min() + 10], same),
            "an added wall": (np.r_[points, wall], same),
        }
        for name, (changed, turn) in changes.items():
            line = each.reread(changed @ turn.T, folder)
            moves.setdefault(name, []).append(
                lateral_rms(None if line is None else line @ turn, each.line)
            )
    for name, values in moves.items():
        row(f"Movement under {name}", results, values)


def hard_cases(results, folder):
    def found(points):
        pyvista.PolyData(CAMERA.from_patient(points)).save(folder / "changed.ply")
        with suppress(InputError):
            return read_scan(folder / "changed.ply").visit

    def count(flags):
        return f"{flags.sum()} of {len(flags)}"

    for name, end, side in (("C7", -1, 1), ("L5", 0, -1)):
        cuts = [side * (each.truth[end, 2] - each.points[:, 2]) > 30 for each in results]
        visits = [found(each.points[cut]) for each, cut in zip(results, cuts, strict=True)]
        row(f"Cut 30 mm short of {name}: refused", results, [not it for it in visits], count)
        row("  passed as sure", results, [bool(it) and not it.waits for it in visits], count)
    visits = [found(each.points * 260 / span(each.truth)) for each in results]
    is_found = [bool(it) and abs(it.curve.span - 260) < 40 for it in visits]
    row("Shrunk to a trunk of 260 mm: found", results, is_found, count)


def without_markers(results, folder):
    """Small bumps are levelled with the skin around them."""
    misses = []
    for each in results:
        points = each.points
        depth = depth_map(Surface(points), 2.0)
        bumps = np.nan_to_num(
            blurred(depth.y, 1.5) - blurred(depth.y, 3.0)
        ) * ndimage.binary_erosion(depth.known, iterations=4)
        rows, columns = np.nonzero((bumps > 0.35) & (bumps == ndimage.maximum_filter(bumps, 9)))
        tree = spatial.KDTree(points[:, [0, 2]])
        for centre in np.c_[depth.x[columns], depth.z[rows]]:
            near = np.array(tree.query_ball_point(centre, 22))
            x, z = (points[near][:, [0, 2]] - centre).T
            terms, inner = np.c_[x**0, x, z, x * x, x * z, z * z], np.hypot(x, z) < 14
            fit = np.linalg.lstsq(terms[~inner], points[near[~inner], 1])[0]
            if rms(terms[~inner] @ fit - points[near[~inner], 1]) < 1.5:
                points[near[inner], 1] = terms[inner] @ fit
        line = each.reread(points, folder)
        misses.append((np.inf,) * 3 if line is None else misses_of(line, each.truth))
    for name, values in zip(
        ("height of L5", "height of C7", "line"), np.transpose(misses), strict=True
    ):
        row(f"With the skin markers wiped away: {name}", results, values)


def draw(results, folder, name):
    """Sheets of curvature maps, least sure first: the true line red, and the found one blue."""
    if folder is None:
        return
    folder.mkdir(parents=True, exist_ok=True)
    results = sorted(results, key=lambda each: -each.scan.visit.doubt.overall)
    for start in range(0, len(results), 21):
        figure = Figure((21, 13), layout="constrained")
        for index, each in enumerate(results[start : start + 21], 1):
            axes, depth, doubt = (
                figure.add_subplot(3, 7, index),
                each.scan.back.depth,
                each.scan.visit.doubt,
            )
            extent = (*depth.x[[0, -1]], *depth.z[[0, -1]])
            axes.imshow(
                -ndimage.laplace(depth.y),
                "gray",
                vmin=-0.16,
                vmax=0.16,
                origin="lower",
                extent=extent,
            )
            x, _, z = each.scan.visit.curve.points.T
            truth = each.scan.frame.to_patient(each.scan.scan_frame.from_patient(each.truth))
            axes.fill_betweenx(z, *(x + np.outer((-2, 2), doubt.line)), color="c", alpha=0.15)
            axes.plot(truth[:, 0], truth[:, 2], "r_-", lw=0.8, ms=12, markevery=[0, -1])
            axes.plot(x, z, "b_-", lw=0.8, ms=12, markevery=[0, -1])
            axes.set(xlim=x.mean() + np.array([200, -200]), ylim=(z[0] - 110, z[0] + 580))
            axes.set_title(f"{each.name}: doubt {doubt.overall:.2f}")
            axes.set_axis_off()
        figure.savefig(folder / f"{name}-{start // 21 + 1}.png")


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


def real_scans(data, folder, options):
    patients = [path.stem for path in sorted((data / "back-scans").glob("*.ply"))]
    patients = CHOOSING if options.choosing else patients

    def cases(*patterns):
        paths = [
            (patient, data / each.format(patient)) for patient in patients for each in patterns
        ]
        # This patient is already leaning.
        return [
            (patient, path, drawn(path)) for patient, path in paths if path.stem != "p26_standing"
        ]

    groups = "".join(f"{name:>20}" for name in ("chose", "held out", "all"))
    print(f"{'Real standing scans: median (worst), mm':<58}{groups}")
    results = accuracy(cases("postures/{}_standing.ply", "back-scans/{}.ply"), CAMERA)
    twice = [each for each in results if each.path.with_name(f"{each.name}_line2.csv").exists()]
    seconds = [lateral_rms(drawn(each.path, "_line2.csv"), each.truth) for each in twice]
    row("The authors' second drawing", twice, seconds)
    doubts(results)
    pairs(results)
    draw(results, options.draw, "standing")
    if "changed" in options.only:
        for check in (bends, steadiness, hard_cases, without_markers):
            check(results, folder)
        surfaces = (Surface(each.points) for each in results)
        orientations("  Stood in other ways", surfaces, folder)
    if "bent" in options.only:
        wanted = cases("postures/{}_left.ply", "postures/{}_right.ply")
        bent = read_all(wanted, CAMERA, given=True)
        print(f"Side-bent scans, ends given\n  Refused: {len(wanted) - len(bent)} of {len(wanted)}")
        row("Line, sideways RMS", bent, [each.misses[2] for each in bent])
        gaps = [
            spatial.KDTree(Curve(each.truth).resampled(1000)).query(each.line)[0] for each in bent
        ]
        row("Line, RMS distance", bent, list(map(rms, gaps)))
        draw(bent, options.draw, "bent")


def modelled_bodies(data, options):
    """These are symmetric, and their landmarks are not known."""
    for path in sorted((data / "trunks").glob("*.vtp")):
        scan = read_scan(path)
        line = as_it_stood(scan, scan.visit.curve.points)
        print(
            f"{path.name}: {span(line):.0f} mm long, {rms(line[:, 0]):.1f} mm RMS from its midline"
        )
        draw([Result("", path.stem, path, line * (0, 1, 1), scan, 0)], options.draw, path.stem)


def synthetic_scans(folder, options):
    visits = [case.before for case in demo_cohort(141, 11).cases]
    orientations("48 synthetic trunks", (visit.surface.load() for visit in visits[:48]), folder)
    visits.sort(key=lambda visit: -lateral_rms(visit.curve.resampled(2), visit.curve.points))
    cases = [
        ("", folder / f"{index}.ply", visit.curve.points) for index, visit in enumerate(visits[:20])
    ]
    for (_, path, _), visit in zip(cases, visits, strict=False):
        write_mesh(path, visit.surface.load())
    print("The 20 most bent of 141 synthetic trunks")
    draw(accuracy(cases, Frame()), options.draw, "synthetic")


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
        start = time.process_time()
        run = measure(partial(read_scan, path), repeats)
        note = f"{(time.process_time() - start) / repeats:.2f} s of processor time"
        report(f"extract, {triangles:,} triangles, nothing given", run, peer, note)
    back, curve = run.result.back, run.result.visit.curve
    report(
        "redraw through control points",
        measure(partial(back.through, back.control_points(curve)), 51),
    )
    report("trace between two ends", measure(partial(back.trace, curve.l5, curve.c7), 5))


def main():
    parts = ["standing", "changed", "bent", "modelled", "synthetic", "speed"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draw", type=Path, metavar="FOLDER")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument(
        "--choosing", action="store_true", help="leave the held-out patients unseen"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        data = real_data()
        if data and {"standing", "changed", "bent"} & {*options.only}:
            real_scans(data, Path(name), options)
        if data and "modelled" in options.only:
            modelled_bodies(data, options)
        if "synthetic" in options.only:
            synthetic_scans(Path(name), options)
        if "speed" in options.only:
            speed(Path(name))


if __name__ == "__main__":
    main()
