"""A station whose bar has tints and greys, on plates that can print them too heavy."""

import numpy as np

from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.firmware_bridge.press.rig import light_press


class OffPlates(Scanner):
    """Each ink's 50 % prints heavier by its points in `gain_pct`, and other tones in proportion."""

    def __init__(self, inks, gain_pct, **options):
        super().__init__(inks, seed=5, **options)
        self.gain_pct = gain_pct

    def read(self, sheet, patches):
        def plated(tints):
            gain = self.gain_pct
            return tuple((i, t + gain.get(i, 0) * t * (100 - t) / 2500) for i, t in tints)

        return super().read(
            sheet, [(k if isinstance(k, str) else plated(k), z) for k, z in patches]
        )


def with_greys(rig, **gain_pct):
    rig.scanner = OffPlates(rig.press.inks, gain_pct)
    rig.bar = colour_bar(rig.names, rig.press.zones, full=True)
    return rig


def press_with(**key_factors):
    return light_press(key_factor=np.array([[key_factors.get(ink, 1.0)] for ink in "KCMY"]))
