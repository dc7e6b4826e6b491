"""Where a unit's keys and sweep stood, how fast it ran, and when."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.firmware_bridge.press.inking.ink_train import KeySetting, Stretch

# Ink takes several paths through the rollers, so part of a move arrives later than the rest.
LATE_SHARE, LATE_SHEETS = 0.4, 14
# A move this long is taken to use up all the backlash.
_SLACK_TRAVEL_PCT = 1.0


def moved_to(before: KeySetting, keys_pct: Floats, pace: Floats) -> KeySetting:
    slack = before.slack + (keys_pct - before.keys_pct) * 2 / _SLACK_TRAVEL_PCT
    return KeySetting(keys_pct, slack.clip(-1, 1), pace)


def _partly_arrived(new: KeySetting, old: KeySetting) -> KeySetting:
    return KeySetting(
        new.keys_pct + LATE_SHARE * (old.keys_pct - new.keys_pct),
        new.slack + LATE_SHARE * (old.slack - new.slack),
        new.pace + LATE_SHARE * (old.pace - new.pace),
    )


class KeyHistory:
    def __init__(self, impression: int, keys_pct: Floats, pace: Floats) -> None:
        self._impressions = [impression]
        self._settings = [KeySetting(keys_pct, np.zeros_like(keys_pct), pace)]

    @property
    def now(self) -> KeySetting:
        return self._settings[-1]

    def record(self, impression: int, keys_pct: Floats, pace: Floats) -> None:
        self._impressions.append(impression)
        self._settings.append(moved_to(self.now, keys_pct, pace))

    def at(self, impression: float) -> KeySetting:
        """The setting at an impression. Before the first record, it is the one that was found."""
        return self._settings[self._index(impression)]

    def stretches(self, start: float, end: float) -> Iterator[Stretch]:
        """The settings that the rollers feel between two impressions, and for how many sheets."""
        changes = {moved + late for moved in self._impressions[1:] for late in (0, LATE_SHEETS)}
        for since, until in pairwise(
            [start, *sorted(at for at in changes if start < at < end), end]
        ):
            if until > since:
                new, old = self.at(since), self.at((since + until) / 2 - LATE_SHEETS)
                yield new if new is old else _partly_arrived(new, old), until - since

    def age(self, impression: int, revolutions: int) -> None:
        """Allows for turns at that impression, which the press's counter left out."""
        self._impressions = [at - revolutions * (at <= impression) for at in self._impressions]

    def forget_before(self, impression: float) -> None:
        index = self._index(impression)
        del self._impressions[:index], self._settings[:index]

    def _index(self, impression: float) -> int:
        return max(bisect_right(self._impressions, impression) - 1, 0)
