"""Intervals and tests. Patients, not rows, are what is counted."""

from statistics import NormalDist

import numpy as np

from ..model.arrays import Floats, Ints

CONFIDENCE = 0.95
SIGNIFICANCE = 0.05


def mean_interval(
    values: Floats, groups: Ints, least: Floats | float = 0.0, *, signed: bool = False
) -> Floats:
    """Student's 95% interval of each column's mean: low in row 0, high in row 1.

    `values` has a row for each case, and `groups` a number for each case's patient. The interval
    reaches at least `least` to each side, and stops at zero unless `signed`. One patient gives NaN.
    """
    from scipy.special import stdtrit

    mean, error, freedom = _mean_and_error(values, groups)
    reach = np.maximum(stdtrit(freedom, (1 + CONFIDENCE) / 2) * error, least)
    return np.array([mean - reach, mean + reach]).clip(-np.inf if signed else 0.0)


def share_interval(share: float, patients: int) -> tuple[float, float]:
    """Wilson's 95% interval of a share, which keeps a width where all or none are right."""
    prior = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / patients
    middle, reach = share + prior / 2, (prior * share * (1 - share) + prior**2 / 4) ** 0.5
    return max((middle - reach) / (1 + prior), 0.0), min((middle + reach) / (1 + prior), 1.0)


def paired_p(differences: Floats, groups: Ints) -> Floats:
    """The two-sided paired t-test of each column against zero. One patient gives NaN."""
    return _two_sided(*_mean_and_error(differences, groups))


def two_sample_p(first: Floats, second: Floats) -> Floats:
    """The equal-variance t-test of each column, for samples of one size. It ignores pairing."""
    if len(first) < 2:
        return np.full(first.shape[1:], np.nan)
    error = np.sqrt((first.var(axis=0, ddof=1) + second.var(axis=0, ddof=1)) / len(first))
    return _two_sided(first.mean(axis=0) - second.mean(axis=0), error, 2 * len(first) - 2)


def holm(p: Floats) -> Floats:
    """Holm's correction, with all of the array as one family."""
    order = np.argsort(p, axis=None)
    corrected = np.empty(p.size)
    corrected[order] = np.maximum.accumulate(p.ravel()[order] * np.arange(p.size, 0, -1))
    return np.minimum(corrected, 1).reshape(p.shape)


def p_digits(p: float) -> str:
    """For a table's cell. Never rounded up to the threshold from below it."""
    if p < SIGNIFICANCE:
        return "< 0.001" if p < 0.001 else f"{min(p, SIGNIFICANCE - 0.001):.3f}"
    return f"{p:.3f}" if p < 0.1 else f"{p:.2f}"


def format_p(p: float) -> str:
    return f"p {'= ' * (p >= 0.001)}{p_digits(p)}"


def known(value: float | np.floating) -> float | None:
    """For records and tables, where what cannot be estimated is left empty."""
    return None if np.isnan(value) else float(value)


def _two_sided(difference: Floats, error: Floats, freedom: int) -> Floats:
    from scipy.special import stdtr

    # Differences at the size of rounding are no evidence, however alike they are.
    return np.asarray(2 * stdtr(freedom, -np.abs(difference) / np.maximum(error, 1e-12)))


def _mean_and_error(values: Floats, groups: Ints) -> tuple[Floats, Floats, int]:
    """The mean over cases, a standard error that counts each patient once, and its freedom."""
    names, patient = np.unique(groups, return_inverse=True)
    mean, freedom = values.mean(axis=0), len(names) - 1
    sums = np.zeros((len(names), *values.shape[1:]))
    np.add.at(sums, patient, values - mean)
    variance = (sums**2).sum(axis=0) * len(names) / (freedom or np.nan)
    return mean, np.sqrt(variance) / len(values), freedom
