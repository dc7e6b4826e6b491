import numpy as np
import pytest

from chromaloop.firmware_bridge.press.inking.drift import Drift


def learnt_share(true_share, seed):
    """A scalar filter follows a random walk whose step equals the noise at a share of 1."""
    rng, drift = np.random.default_rng(seed), Drift()
    readings = np.cumsum(rng.normal(0, true_share**0.5, 1500)) + rng.normal(0, 1, 1500)
    estimate, variance, shares = 0.0, 1.0, []
    for reading in readings:
        variance += drift.share
        drift.learn((reading - estimate) / (variance + 1) ** 0.5)
        estimate += (reading - estimate) * variance / (variance + 1)
        variance /= variance + 1
        shares.append(drift.share)
    return np.median(shares[300:])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("true_share", [0.3, 1.0])
def test_the_size_of_the_drift_is_learnt(true_share, seed):
    assert true_share / 1.7 < learnt_share(true_share, seed) < true_share * 1.7


def test_one_wild_pair_of_scans_changes_little():
    drift = Drift()
    drift.learn(40)
    drift.learn(-40)
    assert 0.5 < drift.share < 1
