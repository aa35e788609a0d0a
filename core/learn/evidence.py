"""Bayesian ridge regression, averaged over priors and noise levels by their evidence.

A prior is a variance for each feature's coefficient. One eigendecomposition for each prior gives
the marginal likelihood of every noise level and every output in closed form.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..model.arrays import Floats
from .svd import ThinSVD, principal_axes

# Noise variance, relative to a signal variance of about 1.
_NOISES = np.logspace(-5, 3, 25)
# Each component of the outputs is tuned half on its own evidence and half on that of all.
_POOLING = 0.5
# No prior is quite true, so evidence is discounted: small cohorts otherwise trust it too far.
_TEMPERATURE = 1.5


@dataclass(frozen=True)
class OutputGroup:
    """Output columns that are tuned together, and the priors that they choose among."""

    columns: slice
    priors: Sequence[Floats]


def case_weights(features: Floats, outcomes: Floats, prior: Floats) -> Floats:
    """Student-t weights with mean 1: low for cases that a first fit to the others misses by far."""
    features, outcomes = features - features.mean(axis=0), outcomes - outcomes.mean(axis=0)
    cases, total = len(features), (outcomes**2).sum()
    if cases < 3 or total == 0:
        return np.ones(cases)
    svd = ThinSVD.of(features * np.sqrt(prior))
    loadings = svd.basis.T @ outcomes
    energy = (loadings**2).sum(axis=1, keepdims=True)
    noise = _NOISES[_neg_log_evidence(svd.squares, energy, total, cases).argmin()]
    kept = svd.squares / (svd.squares + noise)
    residuals = outcomes - svd.basis @ (kept[:, None] * loadings)
    misfit = (residuals**2).sum(axis=1) / (1 - 1 / cases - svd.basis**2 @ kept)
    weights = 1 / (1 + misfit / (np.median(misfit) or misfit.mean()))
    return np.asarray(weights / weights.mean())


def averaged_fit(
    features: Floats, outcomes: Floats, weights: Floats, groups: Sequence[OutputGroup]
) -> tuple[Floats, Floats]:
    """The posterior mean's coefficients, (features, outputs), and its intercept, (outputs,).

    `features` is (cases, features), `outcomes` (cases, outputs) and `weights` (cases,).
    """
    cases, width = features.shape
    table = np.hstack([features, outcomes])
    means = weights @ table / cases
    table -= means
    table *= np.sqrt(weights)[:, None]
    if cases > table.shape[1]:
        # A rotation of the cases changes no result, and this one leaves a small square table.
        table = np.asarray(np.linalg.qr(table, mode="r"))
    svds: dict[bytes, ThinSVD] = {}

    def svd_of(prior: Floats) -> ThinSVD:
        if (key := prior.tobytes()) not in svds:
            used = np.flatnonzero(prior)
            svds[key] = ThinSVD.of(table[:, used] * np.sqrt(prior[used]))
        return svds[key]

    coefficients = np.zeros((width, outcomes.shape[1]))
    for group in groups:
        outputs = table[:, width:][:, group.columns]
        directions, totals = principal_axes(outputs)
        if not len(totals):
            continue
        components = outputs @ directions
        fits = [(s, s.basis.T @ components) for s in map(svd_of, group.priors)]
        costs = np.array([_neg_log_evidence(s.squares, z**2, totals, cases) for s, z in fits])
        posteriors = _posterior(costs, totals / totals.sum())
        for prior, (svd, loadings), posterior in zip(group.priors, fits, posteriors, strict=True):
            squares, used = svd.squares[:, None], np.flatnonzero(prior)
            gains = np.sqrt(squares) / (squares + _NOISES) @ posterior
            scaled = svd.axes @ (gains * loadings) * np.sqrt(prior[used, None])
            coefficients[used, group.columns] += scaled @ directions.T
    return coefficients, means[width:] - means[:width] @ coefficients


def _neg_log_evidence(squares: Floats, energy: Floats, totals: Floats, cases: int) -> Floats:
    """Minus the log marginal likelihood, (noises, outputs), with each output's scale at its best.

    `energy` is each output's sum of squares along each eigenvector, and `totals` its whole.
    """
    ratios = 1 + squares / _NOISES[:, None]
    unexplained = np.maximum(totals - energy.sum(axis=0), 0) + (1 / ratios) @ energy
    return np.asarray(((cases - 1) * np.log(unexplained) + np.log(ratios).sum(axis=1)[:, None]) / 2)


def _posterior(costs: Floats, shares: Floats) -> Floats:
    """For each output, weights over (priors, noises) that sum to 1."""
    pooled = (1 - _POOLING) * costs + _POOLING * (costs @ shares)[..., None]
    weights = np.exp(np.maximum((pooled.min(axis=(0, 1)) - pooled) / _TEMPERATURE, -100))
    return np.asarray(weights / weights.sum(axis=(0, 1)))
