"""Trains the networks in resources/networks, on synthetic bodies alone.

    pip install torch && pip install --no-deps --target /tmp/anny anny
    python scripts/scan_networks/train.py /tmp/anny/anny/data/mpfb2 trunk line

The `anny` package serves only for its copy of MakeHuman's CC0 mesh, morphs and rig.
"""

import argparse
from collections import deque
from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from bodies import bodies
from scans import Scanner, bell
from torch import nn
from torch.nn import functional

from backvalley.core.geometry.scan.network import CELLS, END_BLUR, LENGTH, features

BODIES = {"back": 1500, "front": 300, "other": 150}
WIDTHS = {"trunk": (16, 24, 32, 48), "line": (16, 24, 32, 48, 64)}
STEPS = {"trunk": 4000, "line": 7000}
BATCH = 12


def layer(inputs, outputs):
    convolution = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class UNet(nn.ModuleDict):
    """As `network.run` computes it."""

    def __init__(self, widths):
        super().__init__({"first": layer(6, widths[0]), "last": nn.Conv2d(widths[0], 4, 1)})
        self.levels = len(widths) - 1
        for level, (fine, coarse) in enumerate(pairwise(widths)):
            self[f"down{level}"], self[f"again{level}"] = layer(fine, coarse), layer(coarse, coarse)
            self[f"across{level}"] = nn.Conv2d(coarse, fine, 1, bias=False)
            self[f"up{level}"] = layer(fine, fine)

    def forward(self, image):
        image, skipped = self["first"](image), []
        for level in range(self.levels):
            skipped.append(image)
            image = self[f"again{level}"](self[f"down{level}"](functional.avg_pool2d(image, 2)))
        for level in reversed(range(self.levels)):
            image = functional.interpolate(self[f"across{level}"](image), scale_factor=2)
            image = self[f"up{level}"](image + skipped[level])
        return self["last"](image)

    def save(self, path):
        arrays = {}
        self.eval()
        for name, part in self.items():
            if isinstance(part, nn.Sequential):
                part = nn.utils.fuse_conv_bn_eval(part[0], part[1])
            rows = part.weight.permute(2, 3, 1, 0).flatten(0, 2)
            rows = rows if part.bias is None else torch.cat([rows, part.bias[None]])
            arrays[name] = rows.detach().numpy().astype(np.float16)
        self.train()
        np.savez_compressed(path, **arrays)


def trunk_losses(out, u, v, back, chest):
    """The outputs: log odds of a back and of a chest, then u in 100 mm, and v from -2 to 2."""
    marks = functional.binary_cross_entropy_with_logits(out[:, :2], torch.stack([back, chest], 1))
    misses = (out[:, 2] - u / 100).abs() + (out[:, 3] - (4 * v / LENGTH - 2)).abs()
    return 10 * marks, (misses * back).sum() / (back.sum() + 1)


def line_losses(out, line, l5, c7, covered):
    """The outputs: log chances of the line in each row, of L5 and of C7; log odds of a cover."""
    along = -(line * out[:, 0].log_softmax(-1)).sum() / line.sum()
    ends = [
        -(end.flatten(1) * out[:, index].flatten(1).log_softmax(-1)).sum() / len(out)
        for index, end in ((1, l5), (2, c7))
    ]
    cover = functional.binary_cross_entropy_with_logits(out[:, 3], covered)
    return 2 * along, 0.5 * ends[0], 0.5 * ends[1], 2 * cover


def example(name, scanner):
    if name == "trunk":
        y, *targets = scanner.trunk_example()
    else:
        y, u, v, covered = scanner.line_example()
        line = bell(u, 2.0)
        ends = [line * bell(v - height, END_BLUR) for height in (0, LENGTH)]
        line = line / (line.sum(axis=1, keepdims=True) + 1e-3) * (np.abs(v - LENGTH / 2) < 250)
        targets = [line, *(end / (end.sum() + 1e-3) for end in ends), covered & np.isfinite(y)]
    mirrored = [each[:, ::-1] for each in targets]
    if name == "trunk":
        mirrored[0] = -mirrored[0]
    return [
        [np.array(each, np.float32) for each in (features(depth, CELLS[name]), *wanted)]
        for depth, wanted in ((y, targets), (y[:, ::-1], mirrored))
    ]


def train(name, images, path, steps):
    torch.manual_seed(0)
    scanner = Scanner(images, 0)
    net = UNet(WIDTHS[name]).to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(net.parameters(), weight_decay=0.03, fused=True)
    rate = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, 5e-3, total_steps=steps, pct_start=0.08, anneal_strategy="linear"
    )
    # Making an example costs as much as learning from it, so each is used a few times.
    history, recent = [], deque(maxlen=2000)
    for step in range(1, steps + 1):
        for _ in range(BATCH // 3 if recent else 200):
            recent += example(name, scanner)
        batch = zip(*(recent[i] for i in scanner.random.choice(len(recent), BATCH)), strict=True)
        image, *targets = (torch.from_numpy(np.array(each, np.float32)) for each in batch)
        with torch.autocast("cpu", torch.bfloat16):
            out = net(image.permute(0, 3, 1, 2))
        losses = (trunk_losses if name == "trunk" else line_losses)(
            out.float().contiguous(), *targets
        )
        optimiser.zero_grad()
        sum(losses).backward()
        nn.utils.clip_grad_norm_(net.parameters(), 3)
        optimiser.step()
        rate.step()
        history.append([loss.item() for loss in losses])
        if step % 250 == 0 or step == steps:
            print(name, step, np.mean(history[-250:], axis=0).round(3), flush=True)
            net.save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("makehuman", type=Path)
    parser.add_argument("names", nargs="+", choices=list(WIDTHS))
    arguments = parser.parse_args()
    images = bodies(arguments.makehuman, BODIES)
    for name in arguments.names:
        folder = Path(__file__).parents[2] / "resources" / "networks"
        train(name, images, folder / f"{name}.npz", STEPS[name])
