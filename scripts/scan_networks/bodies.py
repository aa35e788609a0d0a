"""Synthetic bodies as depth images: MakeHuman's CC0 mesh in many builds, and the demo's trunks."""

import gzip
import json
from functools import cache

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from backvalley.core.demo.cohort import demo_cohort
from backvalley.core.geometry.profiles import smoothstep
from backvalley.core.geometry.scan.depth import blurred, depth_map
from backvalley.core.geometry.scan.network import LENGTH
from backvalley.core.model.surface import Surface

# Every image has L5 at the origin, C7 straight above at LENGTH, and these cells and bounds, mm.
CELL = 3.5
WINDOW = np.array([[-385.0, -1050.0], [385.0, 770.0]])
# The heights of the skin over L5 and C7 on MakeHuman's base mesh, mm.
BASE_ENDS = (176.0, 588.0)
TO_LPS = 100 * np.array([[1, 0, 0], [0, 0, -1], [0, 1, 0]])


class MakeHuman:
    def __init__(self, folder):
        self.folder, self.groups = folder, {}
        points = []
        for line in (folder / "3dobjs/base.obj").read_text().splitlines():
            kind, *rest = line.split() or [""]
            if kind == "v":
                points.append(list(map(float, rest)))
            elif kind == "g":
                group = self.groups.setdefault(rest[0], [])
            elif kind == "f":
                group.append([int(corner.split("/")[0]) - 1 for corner in rest])
        self.base = np.array(points) @ TO_LPS.T
        quads = np.array(self.groups["body"])
        self.finer, fine = _subdivision(quads, len(points))
        self.faces = np.r_[fine[:, :3], fine[:, [0, 2, 3]]]
        x, y, z = (self.finer @ self.base).T
        midline = np.flatnonzero((np.abs(x) < 0.01) & (z > 40) & (z < 680))
        midline = midline[y[midline] > np.interp(z[midline], (500, 600), (-10, -20))]
        self.midline = midline[z[midline].argsort()]
        self.midline_heights = z[self.midline]
        self.weights = json.loads((folder / "rigs/standard/weights.game_engine.json").read_text())
        self.morphs = [
            f"{path.parent.name}/{path.name.removesuffix('-incr.target.gz')}"
            for part in ("torso", "hip", "pelvis", "buttocks", "neck", "stomach")
            for path in sorted((folder / "targets" / part).glob("*-incr.target.gz"))
        ]
        self.target, self.moved_by = cache(self.target), cache(self.moved_by)

    def target(self, name):
        lines = gzip.decompress((self.folder / f"targets/{name}.target.gz").read_bytes())
        rows = [line.split() for line in lines.decode().splitlines() if line[:1].isdigit()]
        rows = np.array(rows, dtype=float).reshape(-1, 4)
        shift = np.zeros(self.base.shape, np.float32)
        shift[rows[:, 0].astype(int)] = rows[:, 1:] @ TO_LPS.T
        return shift

    def moved_by(self, bones, side=""):
        """How much each vertex follows these bones."""
        share = np.zeros(len(self.base))
        for name, pairs in self.weights["weights"].items():
            if name.startswith(bones) and name.endswith(side):
                for index, weight in pairs:
                    share[index] += weight
        return share.clip(0, 1)[:, None]

    def build(self, random):
        points = self.base.copy()
        female, child = np.clip(random.normal(0.8, 0.5), 0, 1), random.uniform(-0.3, 0.7)
        old = random.random() * (random.random() < 0.1)
        ages = {"child": child, "young": 1 - child} if child > 0 else {"old": old, "young": 1 - old}
        muscle, weight = np.clip(random.normal((-0.1, -0.1), 0.55), -1, 1)
        races = dict(
            zip(("african", "asian", "caucasian"), random.dirichlet((1, 1, 2)), strict=True)
        )

        def levels(value):
            return (("max" if value > 0 else "min", abs(value)), ("average", 1 - abs(value)))

        for sex, a in (("female", female), ("male", 1 - female)):
            for age, b in ages.items():
                for race, c in races.items():
                    points += a * b * c * self.target(f"macrodetails/{race}-{sex}-{age}")
                for m, c in levels(muscle):
                    for w, d in levels(weight):
                        name = f"macrodetails/universal-{sex}-{age}-{m}muscle-{w}weight"
                        points += a * b * c * d * self.target(name)
        for name in self.morphs:
            amount = random.normal(0, 0.15 if "vert" in name or "pregnant" in name else 0.3)
            points += abs(amount) * self.target(name + ("-incr" if amount > 0 else "-decr"))
        return points

    def posed(self, random):
        """A standing body, and the line down its back from L5 to C7."""
        points = self.build(random)

        def joint(name):
            return points[np.unique(self.groups[f"joint-{name}"])].mean(axis=0)

        def swing(share, pivot, turn, also=()):
            share = share.copy()
            for name in also:
                share[np.unique(self.groups[f"joint-{name}"])] = 1
            points[:] += share * ((points - pivot) @ turn.as_matrix().T + pivot - points)

        def aim(share, start, end, direction, also=()):
            turn = Rotation.align_vectors([direction], [joint(end) - joint(start)])[0]
            swing(share, joint(start), turn, also)

        hand = ("lowerarm", "hand", "index", "middle", "pinky", "ring", "thumb")
        style = random.choice(3, p=(0.65, 0.15, 0.2))
        out = (random.uniform(0.08, 0.3), random.uniform(0.3, 1.2), random.uniform(0.1, 0.5))[style]
        ahead = random.uniform(0.5, 3) if style == 2 else random.normal(0, 0.12)
        shrug, reach = random.normal((-4, 0), (5, 7))
        for side, sign in (("l", 1), ("r", -1)):
            arm = [f"{side}-{name}" for name in ("shoulder", "elbow", "hand")]
            angles = (0, -sign * (shrug + random.normal(0, 2)), -sign * random.normal(reach, 3))
            girdle = self.moved_by(("clavicle", "upperarm", *hand), f"_{side}")
            turn = Rotation.from_euler("xyz", angles, degrees=True)
            swing(girdle, joint(f"{side}-clavicle"), turn, arm)
            direction = np.array([sign * out, -ahead, -1]) + random.normal(0, 0.04, 3)
            aim(self.moved_by(("upperarm", *hand), f"_{side}"), *arm[:2], direction, arm[1:])
            direction[1] -= random.uniform(0.1, 0.5) * (1 + 4 * (style == 2))
            aim(self.moved_by(hand, f"_{side}"), *arm[1:], direction)
            leg = self.moved_by(("thigh", "calf", "foot", "ball"), f"_{side}")
            aim(
                leg, f"{side}-upper-leg", f"{side}-ankle", (sign * random.uniform(0, 0.1), 0.03, -1)
            )
        nod = Rotation.from_euler("xyz", random.normal((2, 0, 0), (8, 3, 5)), degrees=True)
        swing(self.moved_by(("neck", "head")), joint("neck"), nod)
        points = self.finer @ points
        heights = np.linspace(*BASE_ENDS, 21)
        line = [np.interp(heights, self.midline_heights, axis) for axis in points[self.midline].T]
        return Surface(points, self.faces), np.transpose(line)


def _subdivision(quads, count):
    """One round of Catmull-Clark on a closed mesh, as a matrix, and the new quads."""

    def mean_of(index):
        rows = np.repeat(np.arange(len(index)), index.shape[1])
        weights = np.full(index.size, 1 / index.shape[1])
        return sparse.csr_array((weights, (rows, index.ravel())), (len(index), count))

    def averaging(links):
        return sparse.diags_array(1 / np.maximum(links.sum(axis=1), 1e-9)) @ links

    pairs = np.sort(np.stack([quads, np.roll(quads, -1, axis=1)], axis=-1).reshape(-1, 2))
    edges, edge = np.unique(pairs, axis=0, return_inverse=True)
    face = np.repeat(np.arange(len(quads)), 4)
    centres, middles = mean_of(quads), mean_of(edges)
    beside = averaging(sparse.csr_array((np.ones(len(face)), (edge, face)))) @ centres
    valence = np.bincount(edges.ravel(), minlength=count).clip(3)
    around = averaging(centres.T) @ centres + 2 * averaging(middles.T) @ middles
    corners = sparse.diags_array(1 / valence) @ (around + sparse.diags_array(valence - 3.0))
    edge, face = edge.reshape(-1, 4) + count, face.reshape(-1, 4) + count + len(edges)
    fine = np.stack([quads, edge, face, np.roll(edge, 1, axis=1)], axis=-1).reshape(-1, 4)
    return sparse.vstack([corners, (middles + beside) / 2, centres]).tocsr(), fine


def _twisted(points, angle):
    """With the shoulders turned on the pelvis by this many radians."""
    x, y, z = points.T
    angles = angle * smoothstep(z, 0, LENGTH)
    cos, sin = np.cos(angles), np.sin(angles)
    return np.c_[x * cos - y * sin, x * sin + y * cos, z]


def image(surface, line, plain, view, random):
    """The body from its "back", "front" or any "other" side, with its line made straight."""
    scale = LENGTH / (line[-1, 2] - line[0, 2])
    points, line = (surface.vertices - line[0]) * scale, (line - line[0]) * scale
    angles = random.normal(0, (2.5, 0, 5))
    if view == "front":
        angles[2] += 180
    elif view == "other":
        angles += random.choice([(0, 0, 90), (0, 0, -90), (0, 0, 90), (90, 0, 0), (-90, 0, 0)])
    turn = Rotation.from_euler("xyz", angles, degrees=True).as_matrix()
    if view == "back":
        twist = random.normal(0, 0.08)
        points, line = (_twisted(each, twist) @ turn.T for each in (points, line))
        points[:, 0] -= np.interp(points[:, 2], line[:, 2], line[:, 0])
        points[:, 2] *= LENGTH / line[-1, 2]
    else:
        middle = np.array([0, -90, LENGTH / 2])
        points = (points - middle) @ turn.T + middle
    depth = depth_map(Surface(points, surface.faces), CELL, WINDOW)
    y = np.where(depth.known, blurred(depth.y, 0.9), np.nan)
    if view == "back" and random.random() < plain:
        # Most bodies lose the mesh's own furrow and dimples, to be given others.
        x, z = np.abs(depth.x), depth.z[:, None]
        middle = smoothstep(x, 105, 65) * smoothstep(z, -90, -50) * smoothstep(z + x, 460, 400)
        y += middle * (blurred(y, 4.0) - y).clip(-6, 6)
    return y.astype(np.float16)


def bodies(folder, counts, seed=0):
    """For each view, that many images. One body in six is a demo trunk."""
    random, human = np.random.default_rng(seed), MakeHuman(folder)
    cases = iter(demo_cohort(sum(counts.values()) // 6 + 3, 1000 + seed).cases)

    def body(index):
        if index % 6:
            return *human.posed(random), 0.8
        visit = next(cases).before
        return visit.surface.load(), visit.curve.points, 0.3

    return {
        view: np.array([image(*body(index), view, random) for index in range(count)])
        for view, count in counts.items()
    }
