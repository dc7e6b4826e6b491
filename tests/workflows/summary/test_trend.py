from itertools import product
from math import inf

import numpy as np
import pytest

from chromaloop.workflows.summary.trend import trend


def jobs(seed, count, ratio=1.0, usual=500):
    sheets = np.random.default_rng(seed).lognormal(np.log(usual), 0.4, count)
    return (sheets * np.where(np.arange(count) < count // 2, 1, ratio)).tolist()


def test_the_change_is_the_median_of_all_pairs_with_the_tabled_interval():
    sheets = jobs(1, 20, 0.5)
    ratios = sorted(100 * (b / a - 1) for a, b in product(sheets[:10], sheets[10:]))
    found = trend([sheets])
    # For 10 against 10, the rank-sum test's two-sided 5 % point is 23.
    expected = np.median(ratios), ratios[23], ratios[-24]
    assert (found.change_pct, found.low_pct, found.high_pct) == pytest.approx(expected, abs=0.1)
    assert (found.verdict, trend([sheets[::-1]]).verdict) == ("falling", "rising")


def test_chance_alone_seldom_gives_a_verdict():
    verdicts = [trend([jobs(seed, 30)]).verdict for seed in range(200)]
    assert verdicts.count("unclear") >= 185


def test_few_jobs_tell_nothing_however_they_fall():
    assert trend([range(900, 0, -100)]).verdict == "too few"
    assert trend([]).verdict == trend([[5]] * 12).verdict == "too few"


def test_a_better_press_that_joins_later_makes_no_trend():
    assert trend([jobs(3, 40, usual=900), jobs(4, 60, usual=200)]).verdict == "unclear"


def test_jobs_that_never_come_into_colour_do_not_flatter():
    sheets = jobs(5, 80, 0.3)
    assert trend([sheets]).verdict == "falling"
    sheets[-8:] = [inf] * 8
    assert trend([sheets])[:3] == ("unclear", 80, (0, 8))
    found = trend([[300] * 10 + [inf] * 10])
    assert (found.verdict, found.change_pct) == ("rising", None)
    assert trend([[inf] * 20]).verdict == "unclear"
