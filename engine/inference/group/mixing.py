"""R-hat and the bulk effective sample size, as Vehtari et al. (2021) define them.

Tests hold these to arviz-stats, which takes as long to import as a class's fit takes to run.
"""

import functools

import numpy as np

from reward_lab.engine.core.numerics import Array


def diagnose(draws: Array) -> tuple[float, float]:
    """R-hat and the effective sample size of [chain, draw]."""
    half = draws.shape[1] // 2
    if half < 4:
        return np.inf, 0.0
    halves = np.vstack([draws[:, :half], draws[:, -half:]])
    bulk, tails = _normal_scores(halves), _normal_scores(np.abs(halves - np.median(halves)))
    return max(_rhat(bulk), _rhat(tails)), effective_size(bulk)


@functools.lru_cache(1)
def _scores_in_order(count: int) -> Array:
    from scipy.special import ndtri

    return np.asarray(ndtri((np.arange(1, count + 1) - 3 / 8) / (count + 1 / 4)))


def _normal_scores(draws: Array) -> Array:
    scores = np.empty(draws.size)
    scores[draws.argsort(axis=None)] = _scores_in_order(draws.size)
    return scores.reshape(draws.shape)


def _rhat(chains: Array) -> float:
    within, length = chains.var(axis=1, ddof=1).mean(), chains.shape[1]
    return float(np.sqrt((length - 1) / length + chains.mean(axis=1).var(ddof=1) / within))


def effective_size(chains: Array) -> float:
    """By Geyer's initial monotone sequence."""
    length, means = chains.shape[1], chains.mean(axis=1)
    padded = 1 << (2 * length - 1).bit_length()
    power = np.abs(np.fft.rfft(chains - means[:, None], padded)) ** 2
    covariances = np.fft.irfft(power.mean(axis=0))[:length] / length
    within = covariances[0] * length / (length - 1)
    correlations = 1 - (within - covariances) / (covariances[0] + means.var(ddof=1))
    correlations[0] = 1
    pairs = correlations[: length // 2 * 2].reshape(-1, 2).sum(axis=1)
    time = 2 * np.minimum.accumulate(pairs).clip(0).sum() - 1
    return float(chains.size / max(time, 1 / np.log10(chains.size)))
