"""Decides which keys have a reason to move. Errors are in tolerances, by moment and then zone."""

import numpy as np

from chromaloop.colorimetry.readings import Floats, Mask

_OUT_SHARE = 0.1  # with more zones out than this, the unit is out of colour
_NOISE_SIGMAS = 1.5
# Sheets scatter about the trend, so a trend this far off centre already puts some of them out.
_ZONE_BAND, _MEAN_BAND, _WIDEST_MEAN_BAND = 0.4, 0.15, 0.6
# The sweep moves all zones truly, so it may answer less, and leaves the keys little else to do.
_LEVEL_BAND, _RESTING_LEVEL_BAND, _PROFILE_BAND = 0.1, 0.25, 0.2
_REACH_ZONES = 2  # keys this near help a zone, or make up for its key's spill


def keys_for_errors(error: Floats, noise: float, scans: int, ours: Mask) -> Mask:
    """Frees keys near zones that are out or heading out, on a unit that has held its colour."""
    worst, mean = np.abs(error).max(axis=0) * ours, _mean_error(error, ours)
    if (worst[ours] > 1).mean() > _OUT_SHARE:
        return _around(worst > 1) | (mean > _ZONE_BAND)
    is_drifting = scans > 1 and mean > _WIDEST_MEAN_BAND
    return _around(worst > 1 + _NOISE_SIGMAS * noise / scans) | is_drifting


def keys_for_drift(error: Floats, covariance: Floats, ours: Mask) -> Mask:
    """Frees keys near zones that are surely off centre, on a unit that is being corrected."""
    mean_sigma = covariance[np.ix_(ours, ours)].mean() ** 0.5
    if _mean_error(error, ours) > min(max(mean_sigma, _MEAN_BAND), _WIDEST_MEAN_BAND):
        return np.ones_like(ours)
    band = np.sqrt(covariance.diagonal()).clip(_ZONE_BAND, 1)
    return _around(ours & (np.abs(error).max(axis=0) > band))


def keys_for_profile(error: Floats, ours: Mask) -> Mask:
    """Frees keys near zones that stand off the unit's level, while the sweep holds that."""
    return _around(ours & (np.abs(error).max(axis=0) > _PROFILE_BAND))


def is_level_off(error: Floats, *, resting: bool) -> bool:
    """Whether the sweep has a reason to move, given the unit's level at each moment."""
    return bool(np.abs(error).max() > (_RESTING_LEVEL_BAND if resting else _LEVEL_BAND))


def level(error: Floats, ours: Mask) -> Floats:
    """The unit's error at each moment: that of the middle half, as a few zones may be far out."""
    ordered = np.sort(error.compress(ours, axis=1))
    quarter = ordered.shape[1] // 4
    middle = ordered[:, quarter : ordered.shape[1] - quarter]
    return np.asarray(middle.sum(axis=1) / middle.shape[1])


def _mean_error(error: Floats, ours: Mask) -> float:
    return float(np.abs(level(error, ours)).max())


def _around(zones: Mask) -> Mask:
    spread = np.convolve(zones, np.ones(2 * _REACH_ZONES + 1))
    return np.asarray(spread[_REACH_ZONES:-_REACH_ZONES] > 0)
