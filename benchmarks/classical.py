"""Classical LMNN beside metric-learn's, on scikit-learn's digits and one core."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from threadpoolctl import threadpool_limits

from backvalley.core.learn.lmnn import LMNN
from backvalley.core.model.arrays import Floats, Ints

from .harness import Run, measure, report

# metric-learn needs an older scikit-learn, so it runs in an environment of its own.
PEER = ["uv", "run", "--no-project", "--isolated", "--quiet"]
PEER += ["--with", "metric-learn", "--with", "scikit-learn<1.6", "python", "-c"]
PEER_FIT = """
import time, metric_learn, numpy, threadpoolctl
data = dict(numpy.load("digits.npz"))
with threadpoolctl.threadpool_limits(1):
    start = time.perf_counter()
    fit = metric_learn.LMNN(n_neighbors=3, random_state=0).fit(data["inputs"], data["labels"])
    seconds = time.perf_counter() - start
    targets = fit._select_targets(data["inputs"], data["labels"])
numpy.savez("fit.npz", seconds=seconds, components=fit.components_, targets=targets)
"""


def objective(mapped: Floats, labels: Ints, targets: Ints) -> float:
    """The loss that both minimise, with equal weights on pull and push."""
    distances = cdist(mapped, mapped, "sqeuclidean")
    near = np.take_along_axis(distances, targets, axis=1)
    hinges = np.maximum(1 + near[:, :, None] - distances[:, None], 0)
    return float(near.sum() + hinges.sum(where=(labels[:, None] != labels)[:, None])) / 2


def peer(inputs: Floats, labels: Ints) -> Run:
    """metric-learn's fit with its defaults, not counting its start-up, and its objective."""
    with tempfile.TemporaryDirectory() as name:
        np.savez(Path(name) / "digits.npz", inputs=inputs, labels=labels)
        process = measure(lambda: subprocess.run([*PEER, PEER_FIT], cwd=name, check=True))
        with np.load(Path(name) / "fit.npz") as fit:
            loss = objective(inputs @ fit["components"].T, labels, fit["targets"])
            return Run(float(fit["seconds"]), process.peak_mb, loss)


def main() -> None:
    pixels, labels = load_digits(return_X_y=True)
    inputs = pixels[:, np.ptp(pixels, axis=0) > 0]
    with threadpool_limits(1):
        ours = measure(lambda: LMNN().fit(inputs, labels), repeats=3)
    loss = objective(ours.result.transform(inputs), labels, ours.result.targets_)
    theirs = peer(inputs, labels)
    size = "{:,} digits in {} dimensions".format(*inputs.shape)
    report(f"metric-learn's LMNN, {size}", theirs, note=f"objective {theirs.result:.1f}")
    report(f"LMNN, {size}", ours, ("metric-learn", theirs), f"objective {loss:.1f}")


if __name__ == "__main__":
    main()
