"""Learns how fast a unit drifts, as a share of what the filter first assumes."""

import math

_RATE = 0.08  # for each scan
_LEAST_SHARE, _MOST_SHARE = 0.15, 1.5
_MOST_SIGMAS = 2.5


class Drift:
    """A filter that allows for too little drift misses the same way twice running.

    One that allows for too much follows the noise, and so misses by turns.
    """

    def __init__(self) -> None:
        self.share, self._last_sigmas = 1.0, 0.0

    def learn(self, missed_sigmas: float) -> None:
        """Takes in how far a scan's mean was from the forecast."""
        sigmas = min(max(missed_sigmas, -_MOST_SIGMAS), _MOST_SIGMAS)
        share = self.share * math.exp(_RATE * sigmas * self._last_sigmas)
        self.share, self._last_sigmas = min(max(share, _LEAST_SHARE), _MOST_SHARE), sigmas
