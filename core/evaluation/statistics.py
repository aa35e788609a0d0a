"""Intervals and tests. Patients, not rows, are what is resampled and counted."""

import numpy as np

from ..model.arrays import Floats, Ints

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05
_RESAMPLES = 2000
_RESAMPLES_AT_ONCE = 250


def bootstrap_interval(values: Floats, groups: Ints) -> Floats:
    """The 95% percentile interval of the mean of each column: low in row 0, high in row 1."""
    from scipy.special import ndtr, stdtrit

    sums, counts = _sums_by_patient(values, groups)
    patients = len(counts)
    random = np.random.default_rng(0)
    offsets = np.arange(_RESAMPLES_AT_ONCE)[:, None] * patients
    means = []
    for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = random.integers(patients, size=(_RESAMPLES_AT_ONCE, patients)) + offsets
        times = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape).astype(float)
        means.append(times @ sums / (times @ counts)[:, None])
    # Plain percentiles are too close together for few patients (Hesterberg, 2015).
    freedom = max(patients - 1, 1)
    tail = ndtr(np.sqrt(patients / freedom) * stdtrit(freedom, (1 - CONFIDENCE) / 2))
    interval = np.quantile(np.concatenate(means), [tail, 1 - tail], axis=0)
    return np.asarray(interval.reshape(2, *values.shape[1:]))


def paired_p(differences: Floats, groups: Ints) -> Floats:
    """The two-sided paired t-test of each column against zero."""
    sums, counts = _sums_by_patient(differences, groups)
    patients = len(counts)
    if patients < 2:
        return np.ones(differences.shape[1:])
    # The mean over cases, as it is shown, with a standard error that counts each patient once.
    mean = sums.sum(axis=0) / counts.sum()
    error = (sums - counts[:, None] * mean).std(axis=0, ddof=1) * np.sqrt(patients) / counts.sum()
    return _two_sided(mean, error, patients - 1).reshape(differences.shape[1:])


def two_sample_p(first: Floats, second: Floats) -> Floats:
    """The equal-variance t-test of each column, for samples of one size. It ignores pairing."""
    if len(first) < 2:
        return np.ones(first.shape[1:])
    error = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / len(first))
    return _two_sided(first.mean(axis=0) - second.mean(axis=0), error, 2 * len(first) - 2)


def holm(p: Floats) -> Floats:
    """Holm's correction, with all of the array as one family."""
    order = np.argsort(p, axis=None)
    corrected = np.empty(p.size)
    corrected[order] = np.maximum.accumulate(p.ravel()[order] * np.arange(p.size, 0, -1))
    return np.minimum(corrected, 1).reshape(p.shape)


def format_p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}" if p < 0.1 else f"p = {p:.2f}"


def _two_sided(difference: Floats, error: Floats, freedom: int) -> Floats:
    from scipy.special import stdtr

    # Differences at the size of rounding are no evidence, however alike they are.
    return np.asarray(2 * stdtr(freedom, -np.abs(difference) / np.maximum(error, 1e-12)))


def _sums_by_patient(values: Floats, groups: Ints) -> tuple[Floats, Floats]:
    _, patient, counts = np.unique(groups, return_inverse=True, return_counts=True)
    columns = values.reshape(len(values), -1)
    sums = np.zeros((len(counts), columns.shape[1]))
    np.add.at(sums, patient, columns)
    return sums, counts.astype(float)
