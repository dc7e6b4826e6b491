"""Whether keys can bring this paper and these inks near the job's aim at all."""

import math
import statistics
from collections.abc import Mapping

import numpy as np

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.aims import AIMS, Lab, nearest_aim
from chromaloop.config.setup import PressSetup

_FAR_INK_DE00 = 7.0
# For the median ink: always too far, and too far when another kind of stock would explain it.
_FAR_INK_SET_DE00, _ODD_INK_SET_DE00 = 3.5, 2.2
_FAR_PAPER_DE00 = 8.0
_OTHER_STOCK_BLACK_L = 8.0  # coated and uncoated blacks differ by more
_CLOSE_FIT_DE76 = 5.0
_CLEARLY_NEARER_DE76 = 2.0


def out_of_reach(
    setup: PressSetup, paper: Lab, solids: Mapping[str, Lab], de_left: Mapping[str, float]
) -> dict[str, str]:
    """Why each ink's keys must stay, for the inks that are too far off."""
    nearest = nearest_aim(paper, solids, setup.conditions.backing)
    far = [ink for ink, miss in de_left.items() if miss > _FAR_INK_DE00]
    what = f"{', '.join(far)} cannot come"
    usual_miss = statistics.median(de_left.values()) if len(de_left) > 2 else 0.0
    if (
        usual_miss > _FAR_INK_SET_DE00
        or (
            setup.paper_lab
            and ciede2000(np.array(setup.paper_lab), np.array(paper)) > _FAR_PAPER_DE00
        )
        or _is_other_stock(setup, nearest, paper, solids, usual_miss)
    ):
        far, what = list(de_left), "This paper and these inks cannot come"
    reason = (
        f"{what} near the job's aim. The nearest standard aim is {nearest}. "
        "Check the aim, the paper and the ink."
    )
    return dict.fromkeys(far, reason)


def _is_other_stock(
    setup: PressSetup, nearest: str, paper: Lab, solids: Mapping[str, Lab], usual_miss: float
) -> bool:
    """Uncoated solids look much like thin coated ones, and the law would go on asking for more
    ink. So the hues or the paper must give the stock away, or all must fit the other aim.
    """
    backing = setup.conditions.backing
    named = AIMS.get(setup.aim_name or "", {}).get(backing)
    black = named.solids["K"] if named else setup.aim_lab_of({"K": 100})
    if setup.aim_name is None or black is None:
        return False
    black_l = black[0]
    aims = [by_backing[backing] for by_backing in AIMS.values() if backing in by_backing]
    alike = [aim for aim in aims if abs(aim.solids["K"][0] - black_l) < _OTHER_STOCK_BLACK_L]
    other = AIMS[nearest][backing]
    if other in alike or not alike:
        return False
    if usual_miss > _ODD_INK_SET_DE00:
        return True
    paper_miss = math.dist(paper, other.paper)
    if paper_miss + _CLEARLY_NEARER_DE76 < min(math.dist(paper, aim.paper) for aim in alike):
        return True
    misses = [
        math.dist(lab, other.solids[ink]) for ink, lab in solids.items() if ink in other.solids
    ]
    return len(misses) > 2 and max(paper_miss, *misses) < _CLOSE_FIT_DE76
