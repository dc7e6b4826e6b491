"""Finds the readings of a unit that may be blemishes."""

import numpy as np

from chromaloop.colorimetry.readings import Floats


def stands_out(density: Floats, least: float) -> Floats:
    """+1 or -1 for each value that is unlike those around it."""
    doubt, measured = np.zeros(len(density)), np.isfinite(density)
    values = density[measured]
    if len(values) >= 3 and values.max() - values.min() > least:
        width = 5 if len(values) > 4 else len(values)
        window = values[
            np.clip(np.arange(len(values)) - 2, 0, len(values) - width)[:, None] + np.arange(width)
        ]
        around = np.sort(window, axis=1)[:, (width - 1) // 2 : width // 2 + 1].mean(axis=1)
        # With three or four readings, most steps touch the odd one.
        steps = np.sort(np.abs(np.diff(values)))
        odd = np.abs(values - around) > max(least, 6 * steps[len(steps) // 2] * (len(values) > 4))
        doubt[measured] = np.sign(values - around) * (odd & ~odd.all())
    return doubt
