"""Whether a press job passes, and its score. Only the solids count."""

from collections.abc import Sequence
from math import isfinite
from statistics import fmean
from typing import NamedTuple

from chromaloop.workflows.reports.press.figures import LEAST_SHARE_PCT, Deviation, Variation

PASS_RULE = (
    "To pass, each ink that has a colour aim must be measured and within its limit, in the mean "
    f"and in its worst zone, and {LEAST_SHARE_PCT} % of any scans after an OK sheet must be within "
    "each ink's limit of that sheet. No other figure counts."
)
SCORE_RULE = (
    "The score is the mean of those checks. An ink against its aim scores 100 - 50 (worst ΔE / "
    "limit), and at least 0. An ink against the OK sheet scores the percentage of scans inside."
)


class Outcome(NamedTuple):
    passed: bool | None  # None: nothing could be judged
    score: float | None  # from 0 to 100
    reason: str


def outcome(deviations: Sequence[Deviation], variations: Sequence[Variation] = ()) -> Outcome:
    """Applies `PASS_RULE` and `SCORE_RULE`. An ink that has an aim but no reading scores 0."""
    aimed = [each for each in deviations if isfinite(each.aim_lab[0])]
    runs = [each for each in variations if each.within is not None]
    if not runs and all(each.within is None for each in aimed):
        why = "No ink's colour was measured." if aimed else "No ink has a colour aim."
        return Outcome(None, None, why)
    score = fmean([*map(_points, aimed), *(each.share_within_pct for each in runs)])
    faults = {
        "Outside the limit of the aim": [each.ink for each in aimed if each.within is False],
        "Not measured": [each.ink for each in aimed if each.within is None],
        "Too often far from the OK sheet": [each.ink for each in runs if not each.within],
    }
    passed = not any(faults.values())
    named = faults | {
        "Within the limit of the aim": [each.ink for each in aimed if passed],
        "Held to the OK sheet": [each.ink for each in runs if passed],
        "No colour aim": [each.ink for each in deviations if not isfinite(each.aim_lab[0])],
    }
    reason = " ".join(f"{what}: {', '.join(inks)}." for what, inks in named.items() if inks)
    return Outcome(passed, round(score, 1), reason)


def _points(ink: Deviation) -> float:
    return 0 if ink.within is None else max(100 - 50 * ink.largest_difference / ink.limit, 0)
