"""Synthetic scans: a body's image is deformed, dressed, scanned and cropped, anew for each use.

On a body, u is the distance to the left of the spinous processes, and v the height above L5, in mm
at the standard length.
"""

import numpy as np
from bodies import CELL, WINDOW
from scipy import ndimage

from backvalley.core.geometry.scan.network import CELLS, HALF_WIDTH, LENGTH, LINE_SHAPE

TRUNK_SHAPE = (80, 64)
LEVELS = np.arange(-1200.0, 1000.0, 4.0)


def bell(x, width):
    return np.exp(-0.5 * np.minimum((x / width) ** 2, 60))


def ramp(x, start, stop):
    share = np.clip((x - start) / (stop - start), 0, 1)
    return share * share * (3 - 2 * share)


class Scanner:
    def __init__(self, bodies, seed):
        self.bodies, self.random = bodies, np.random.default_rng(seed)
        field = ndimage.gaussian_filter(self.random.normal(size=(1024, 1024)), 4, mode="wrap")
        self.field = (field / field.std()).astype(np.float32)

    def chance(self, share):
        return self.random.random() < share

    def noise(self, u, v, across, up):
        """A smooth random field of unit size, with features about this wide and tall."""
        row, column = self.random.uniform(9000, 10000, 2).tolist()
        at = [v * (4 / up) + row, u * (4 / across) + column]
        return _bilinear(self.field, at[0] % 1023, at[1] % 1023)

    def wander(self, size):
        """A smooth random function of LEVELS, of unit size."""
        return self.noise(0 * LEVELS, LEVELS, 1, size)

    def line_example(self):
        """A depth image, and u, v and where the skin is covered."""
        normal, (dx, dz) = self.random.normal, CELLS["line"]
        rows, columns = np.indices(LINE_SHAPE, dtype=np.float32) - 63.5
        scale = np.exp(normal(0, 0.055))
        x = columns * dx * scale + normal(0, 9)
        z = rows * dz * scale + LENGTH / 2 + normal(0, 16)
        bend = normal(0, 0.6) if self.chance(0.15) else 0
        return self.scan("back", *_unbent(x, z, normal(0, 0.04), bend), (dx, dz), fine=True)

    def trunk_example(self):
        """A depth image, u and v, and where it shows an upright back, and an upright chest."""
        random = self.random
        view = random.choice(["back", "front", "other"], p=(0.68, 0.22, 0.1))
        quarters = random.choice(4, p=(0.76, 0.05, 0.14, 0.05))
        rows, columns = np.indices(TRUNK_SHAPE, dtype=np.float32)
        scale = np.exp(random.uniform(-0.32, 0.5))
        pitch = random.uniform(-0.2, 0.9) if self.chance(0.12) else random.normal(0, 0.05)
        x, z = (columns - 31.5) * 10 * scale, (rows - 39.5) * 10 * scale / np.cos(pitch)
        bend = random.normal(0, 0.7) if self.chance(0.25) else 0
        lean = 0.65 * np.clip(bend, -1.3, 1.3) + random.normal(0, 0.06)
        x, z = x + random.normal(0, 40), z + LENGTH / 2 + random.normal(0, 40)
        if self.chance(0.12):
            z -= random.uniform(0, 700)
        y, u, v, _ = self.scan(view, *_unbent(x, z, lean, bend), (10 * scale,) * 2)
        y = (y * np.cos(pitch) - np.sin(pitch) * z) / scale
        marked = (
            np.isfinite(y) & (np.abs(u) < HALF_WIDTH) & (v > 0) & (v < LENGTH) & (quarters == 0)
        )
        if self.chance(0.14):
            # From the wrong side, a scan is hollow.
            y, marked = -y, marked & False
        elif self.chance(0.04):
            y, marked = self.thing(x / scale, (z - LENGTH / 2) / scale), marked & False
        if quarters:
            y = np.rot90(y, quarters)
            y = np.pad(y[:, 8:-8], ((8, 8), (0, 0)), constant_values=np.nan) if quarters % 2 else y
        return y, u, v, marked & (view == "back"), marked & (view == "front")

    def thing(self, x, z):
        """A board, a post, a ball or a lump."""
        width, height, depth, power = self.random.uniform((80, 150, 0, 2), (300, 500, 200, 6))
        across, up = np.abs(x / width), np.abs(z / height)
        inside = 1 - across**power - self.chance(0.5) * up**power
        y = depth * np.sqrt(inside.clip(0)) * self.chance(0.7) + x * self.random.normal(0, 0.2)
        y += self.noise(x, z, 50, 50) * self.random.uniform(0, 15) * self.chance(0.5)
        return np.where((inside > 0) & (up < 1), y, np.nan)

    def scan(self, view, x, z, cells, fine=False):
        random, normal, uniform = self.random, self.random.normal, self.random.uniform
        index = random.integers(len(self.bodies[view]))
        body = self.bodies[view][index].astype(np.float32)
        x, z = x.astype(np.float32), z.astype(np.float32)
        at = _lookup(z)
        share = (LEVELS / LENGTH).clip(-0.15, 1.15)
        waves = np.sin(np.pi * np.arange(1, 6)[:, None] * share)
        curve = normal(0, (10, 7, 3, 1, 0.4)) @ waves * uniform(0.1, 1.4)
        # The image may already have been straightened, or bent again.
        sway = (
            curve * random.choice([1, 0.2]) + self.chance(0.4) * normal(0, (16, 8, 3)) @ waves[:3]
        )
        u = x - at(sway)
        aside, far = ramp(np.abs(u), 8, 95), np.abs(u)
        on_trunk = ramp(LEVELS, -40, 70) * ramp(LEVELS, 470, 380)
        tilt = 0.04 * self.wander(110) + uniform(0, 0.7) * np.gradient(sway, LEVELS)
        v = z + u * at(tilt)
        at = _lookup(v)

        # The flanks, waist and shoulders do not lie at fixed places about the spine.
        rotation = (curve * normal(0.01, 0.005) + 0.055 * self.wander(60)) * on_trunk
        # Above a rib hump the spine lies nearer to that side's shoulder blade.
        hump = rotation[np.abs(LEVELS - 250) < 60].mean() * bell(LEVELS - 320, 70) * on_trunk
        shift = curve * normal(0.3, 0.35) * ramp(LEVELS, 330, 200) - hump * normal(50, 25)
        shift = (shift + 6 * self.wander(60)) * on_trunk + normal(0, 1.5)
        is_demo = index % 6 == 0
        breadth = np.exp(normal(0.08 * (not is_demo), 0.06) + 0.035 * self.wander(70))
        breadth *= 1 + normal(-0.01, 0.07) * ramp(LEVELS, 90, -10)
        breadth *= 1 - normal(0.03, 0.03) * bell(LEVELS - normal(85, 10), 35)
        lift = 5 * self.wander(90) + normal(4, 5) * bell(LEVELS - 70, 70)
        lift -= normal(6, 8) * bell(LEVELS - 330, 80)
        across = (u - aside * at(shift)) / at(breadth) * random.choice([-1, 1]).item()
        # Nor does any one feature of the pelvis give L5 away.
        pelvis = ramp(LEVELS, 100, 10) * (normal(0, 5) if is_demo else normal(-10, 15))
        up = v - aside * at(lift) - at(pelvis) + normal(0, 4)
        y = _bilinear(
            body, (up - WINDOW[0, 1].item()) / CELL, (across - WINDOW[0, 0].item()) / CELL
        )
        y *= uniform(0.85, 1.15)
        covered = np.zeros(y.shape, bool)
        if view == "back":
            # The demo's trunks, one body in six, come with a rib hump and a relief of their own.
            strength = uniform(0, 1) * self.chance(0.6) if is_demo else 1
            y += strength * (at(self.profile(body)) + self.relief(u, v, at, rotation, hump))
            y += strength * at(rotation) * u / np.sqrt(1 + (u / 85) ** 4)
        y += self.noise(u, v, 35, 45) * uniform(0, 1.6) + normal(0, 0.04) * x + normal(0, 0.04) * z
        if fine:
            # Muscles and ribs: partly alike on the two sides, and slanting.
            slant = far + normal(0, 0.4) * v
            y += self.noise(slant, v, uniform(9, 18), 35) * uniform(0, 0.6) * ramp(far, 5, 40)
            y += (
                self.noise(u + normal(0, 0.3) * v, v, uniform(9, 18), 30)
                * uniform(0, 0.55)
                * ramp(far, -15, 45)
            )
            y += self.bumps(u, v)
        y, covered = self.dressed(y, u, v)
        y = self.scanned(y, u, v, cells)
        if self.chance(0.65):
            top = uniform(0, 30) if self.chance(0.45) else uniform(20, 160)
            low = uniform(15, 70) if self.chance(0.45) else uniform(40, 260)
            top = uniform(-130, 0) if self.chance(0.12) else top
            low = uniform(-110, 15) if self.chance(0.1) else low
            level = z + normal(0, 0.03) * x
            y[(level > LENGTH + top) | (level < -low)] = np.nan
        if self.chance(0.4):
            y[np.abs(x - normal(0, 10)) > uniform(140, 220)] = np.nan
        if self.chance(0.3):
            # Arms held forward, or cropped away.
            y[(far > uniform(135, 165) + 0.2 * (60 - v).clip(0)) & (v < uniform(240, 320))] = np.nan
        return y, u, v, covered

    def profile(self, body):
        """What to add to the body's side profile, to bring it towards a random one."""
        normal = self.random.normal
        heights = WINDOW[0, 1] + CELL * np.arange(len(body))
        own = np.nan_to_num(np.gradient(body[:, 104:117].mean(axis=1), CELL)).clip(-1, 1)
        own = ndimage.gaussian_filter1d(np.interp(LEVELS, heights, own), 3)
        depth = self.random.uniform(0.4, 1.4)
        # The slope, from the sacrum through the lumbar hollow and the thoracic bulge to the nape.
        hollow = normal(42, 20)
        knots = [-70, min(hollow - 30, normal(-8, 10)), hollow, hollow + normal(40, 10)]
        knots += normal((160, 270, 385, 438, 482), (20, 26, 12, 6, 9)).tolist()
        slopes = np.array([-0.4, -0.4, 0, 0.25, 0.3, 0, -0.3, -0.65, -0.1]) * depth
        slopes += normal(0, (0.1, 0.1, 0.02, 0.06, 0.05, 0.02, 0.06, 0.1, 0.1))
        wanted = ndimage.gaussian_filter1d(np.interp(LEVELS, np.sort(knots), slopes), 3)
        change = (wanted - own) * ramp(LEVELS, -120, -60) * ramp(LEVELS, 510, 460)
        return np.cumsum(change) * 4 * min(self.random.uniform(0.2, 3), 1)

    def relief(self, u, v, at, rotation, hump):
        """The furrow, spinous processes, muscles, shoulder blades, dimples and folds."""
        normal, uniform = self.random.normal, self.random.uniform

        def varied(size, spread, length=60):
            return size * np.exp(spread * self.wander(length))

        start, fade = normal(14, 21), uniform(30, 85)
        along = ramp(LEVELS, start - fade, start + fade) * ramp(LEVELS, 435, uniform(330, 390))
        high = ramp(LEVELS, uniform(90, 150), uniform(170, 250))
        depth = (
            varied(np.exp(uniform(0.2, 2)), 0.3) * along * (1 - high * min(uniform(0.1, 1.6), 1))
        )
        # The deepest place lies on the hollow side of a rib hump, beside the spinous processes.
        beside = (-rotation * normal(24, 10) + 2.2 * self.wander(60)) * (0.5 + 0.5 * high)
        beside -= hump * normal(38, 15)
        width = at(varied(uniform(6, 13), 0.2))
        off = u - at(beside)
        sharp = uniform(0, 1)
        furrow = (1 - sharp) * bell(off, width) + sharp * np.exp(-np.hypot(off, 3) / (1.4 * width))
        y = -at(depth) * furrow
        hollow = varied(uniform(0, 4), 0.5) * along
        off = u - at(1.4 * beside + (2 + 4 * high) * self.wander(70))
        y -= at(hollow) * np.exp(-(np.abs(off / at(varied(uniform(22, 45), 0.2))) ** uniform(2, 4)))
        # Lean patients show a groove on one side of the spinous processes, or on both.
        for side in (-1, 1):
            groove = (normal(-0.3, 0.5) + 0.5 * self.wander(45) - 5 * side * rotation).clip(
                0
            ) * high
            y -= at(groove * along) * bell(u - side * uniform(9, 16), uniform(4, 8))
        if self.chance(0.8):
            size = np.exp(uniform(-2, 0))
            ridge = (size * (0.7 * self.wander(55) + 1.5 * high + normal(0, 0.5))).clip(0, 2.6)
            ridge *= 1 + uniform(0, 0.4) * np.sin(LEVELS / uniform(3.5, 4.5))
            y += at(ridge * ramp(LEVELS, 10, 70) * ramp(LEVELS, 455, 430)) * bell(
                u, uniform(3.5, 7)
            )
        knob = bell(u, uniform(7, 14)) * bell(v - LENGTH - normal(-2, 5), uniform(7, 15))
        y += max(normal(1.2, 1.3), 0) * knob
        blade, inner, tip, edge = uniform(0, 11), normal(62, 11), normal(255, 18), uniform(9, 28)
        dimple, apart, level = max(normal(0.8, 1.4), 0), normal(43, 6), normal(-24, 10)
        for side in (-1, 1):
            out = side * u
            border = out - inner - normal(0, 7) - normal(0.1, 0.13) * (330 - v)
            lower = v - tip - normal(0, 9) - uniform(0.3, 0.9) * np.abs(out - inner - 20)
            plate = ramp(border, -edge, edge) * ramp(lower, -1.3 * edge, 1.3 * edge)
            y += blade * uniform(0.5, 1.4) * plate * ramp(v, 410, 290) * ramp(out, 175, 70)
            y += at(varied(uniform(0, 2), 0.6) * along * (1 - 0.6 * high)) * bell(
                out - uniform(22, 38), 13
            )
            y -= dimple * bell(out - apart - normal(0, 3), 10) * bell(v - level - normal(0, 4), 12)
            if self.chance(0.3):
                fold = bell(v - normal(110, 35) + uniform(0, 0.8) * (out - 100), uniform(3, 8))
                y -= uniform(1, 6) * fold * ramp(out, uniform(20, 70), 110)
        return y

    def bumps(self, u, v):
        """Markers and moles, anywhere, so that nothing can be learned from them."""
        y = np.zeros_like(u)
        for _ in range(self.random.integers(14) * self.chance(0.6)):
            across, up, size = self.random.normal((0, 215, 4.5), (55, 200, 0.7)).tolist()
            near = (np.abs(u - across) < 15) & (np.abs(v - up) < 15)
            y[near] += self.random.uniform(1, 5) * bell(
                np.hypot(u[near] - across, v[near] - up), size
            )
        return y

    def dressed(self, y, u, v):
        normal, uniform = self.random.normal, self.random.uniform
        covered = np.zeros(y.shape, bool)
        if self.chance(0.7):
            top = uniform(-95, -22) if self.chance(0.88) else uniform(-22, 50)
            below = top + normal(0, 0.05) * u + normal(0, 0.0007) * u * u - v
            cloth = ramp(below, 0, 5) * ramp(np.abs(u), 200, 175)
            folds = self.noise(u, v, uniform(15, 70), uniform(4, 10)) * uniform(0.2, 3)
            belt = uniform(0, 8) * ramp(below, uniform(25, 50), 22)
            gap = uniform(0, 25) * bell(u, 55) * bell(below, 50) * self.chance(0.6)
            # Cloth spans the cleft.
            spanned = np.fmax(y, ndimage.uniform_filter1d(np.nan_to_num(y, nan=-300), 15, axis=1))
            y = y + cloth * (spanned - y + uniform(1, 10) + folds + belt + gap)
            covered |= cloth > 0.5
        if self.chance(0.1):
            strap = np.abs(v - normal(235, 20)) < uniform(7, 22)
            strap |= (np.abs(np.abs(u) - uniform(60, 100)) < 6) & (v > 235)
            y = y + uniform(1, 4) * strap
        if self.chance(0.15):
            necklace = bell(v - normal(445, 12) + uniform(-0.002, 0.006) * u * u, 3) * (
                np.abs(u) < 85
            )
            y = y + uniform(1, 6) * necklace
        rough = self.noise(u, v, uniform(4, 9), uniform(5, 20))
        if self.chance(0.75):
            hairline = normal(505, 22) + normal(0, 0.2) * u + 6 * self.noise(u, v, 15, 15)
            hair = ramp(v - hairline, 0, uniform(5, 40))
            if self.chance(0.4):
                wide = (np.abs(u) < uniform(60, 100)) & (hair > 0.5) & (v < 680) & np.isnan(y)
                y = np.where(wide, np.nanmedian(np.r_[y[np.abs(v - 470) < 15], 0]) - 20, y)
            y = y + hair * (uniform(3, 35) + uniform(0.5, 6) * rough)
            y[(hair > 0.3) & (rough + self.noise(u, v, 25, 25) > normal(0, 1.5))] = np.nan
            covered |= hair > 0.3
        if self.chance(0.09):
            off = (u - normal(0, 18) - normal(0, 0.12) * (v - 480)) / uniform(14, 60)
            tail = np.sqrt((1 - off**2).clip(0) * ramp(v - uniform(220, 440), 0, uniform(5, 40)))
            rise = uniform(8, 45) + uniform(0, 0.35) * (v - 330).clip(0, 160)
            y = y + tail * (rise + uniform(0, 2.5) * rough * self.chance(0.7))
            covered |= tail > 0.1
        return y, covered

    def scanned(self, y, u, v, cells):
        """With a scanner's noise and holes, and without the skin that it saw edge-on."""
        uniform = self.random.uniform
        grain = np.exp(uniform(-4.8, -1.6))
        y = y + grain * self.noise(u, v, uniform(2, 6), uniform(2, 6))
        y += uniform(0, 0.12) * self.noise(u, v, uniform(15, 60), 2.5)
        if self.chance(0.4):
            y += uniform(0, 0.07) * np.sin(y * uniform(0.5, 2) + v * uniform(0, 0.5))
        if self.chance(0.4):
            # A cloud's narrow gaps, as between an arm and the waist, get closed.
            known = np.isfinite(y)
            across = (1, round(uniform(10, 30) / cells[0]) * 2 + 1)
            weight, total = (
                ndimage.uniform_filter(each, across) for each in (1.0 * known, np.nan_to_num(y))
            )
            is_gap = ndimage.grey_closing(known, (1, across[1] // 2 + 1)) & ~known
            y = np.where(is_gap, total / (weight + 1e-6), y)
        if self.chance(0.6):
            steep = np.hypot(*np.gradient(y, cells[1], cells[0])) > uniform(1.5, 5)
            y += steep * uniform(0, 5) * self.noise(u, v, 4, 6)
            y[steep & self.chance(0.6)] = np.nan
        if self.chance(0.2):
            y[self.noise(u, v, 12, 12) > uniform(1.8, 3)] = np.nan
        return y


def _unbent(x, z, lean, bend):
    """Places in a trunk that leans, and whose spine is an arc that turns through `bend` radians."""
    z = z - LENGTH / 2
    x, z = x * np.cos(lean) - z * np.sin(lean), x * np.sin(lean) + z * np.cos(lean)
    if abs(bend) > 0.01:
        radius, side = LENGTH / abs(bend), np.sign(bend)
        inward = radius * np.cos(bend / 2) - side * x
        turned = np.arctan2(z, inward).clip(-0.55 * abs(bend), 0.55 * abs(bend))
        x = side * (radius - inward * np.cos(turned) - z * np.sin(turned))
        z = radius * turned + z * np.cos(turned) - inward * np.sin(turned)
    return x, z + LENGTH / 2


def _lookup(heights):
    """Reads any function of LEVELS at these heights."""
    place = ((heights - LEVELS[0].item()) / 4).clip(0, len(LEVELS) - 1.01)
    index = place.astype(np.intp)
    share = place - np.floor(place)

    def at(values):
        values = values.astype(np.float32)
        return values[index] + share * np.diff(values)[index]

    return at


def _bilinear(image, rows, columns):
    height, width = image.shape
    inside = (rows >= 0) & (columns >= 0) & (rows <= height - 1) & (columns <= width - 1)
    rows, columns = rows.clip(0, height - 1.001), columns.clip(0, width - 1.001)
    index = rows.astype(np.intp) * width + columns.astype(np.intp)
    up, across, flat = rows - np.floor(rows), columns - np.floor(columns), image.ravel()
    low, high = (flat[i] + across * (flat[i + 1] - flat[i]) for i in (index, index + width))
    return np.where(inside, low + up * (high - low), np.nan)
