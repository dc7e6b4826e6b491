"""The four ways to choose plate curves for a print. Lab is for D50 and 2 degrees."""

from collections.abc import Callable

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry.chart import Printing
from chromaloop.colorimetry.curves.shape import Curves, CurveSearch
from chromaloop.colorimetry.difference import local_metric
from chromaloop.colorimetry.print_quality import sctv_pct, xyz_tone_value_pct
from chromaloop.colorimetry.readings import Floats

RAMP_PCT = np.arange(5.0, 100, 5)[:, None]

_TONE_STIFFNESS, _GREY_STIFFNESS, _COLOUR_STIFFNESS = 0.5, 0.7, 0.03
_ROUNDING_DE00 = 0.2  # below this a difference counts as its square, so that 0 is no corner

ToneMeasure = Callable[[Printing, Floats], Floats]


def tone_values_pct(printing: Printing, tones_pct: Floats) -> Floats:
    """Murray-Davies, of each process ink alone. Tones are one column, or one for each ink."""
    ramps = zip(printing.inks, _ramps(printing, tones_pct), strict=True)
    return np.column_stack([xyz_tone_value_pct(ink, *ramp) for ink, ramp in ramps])


def sctvs_pct(printing: Printing, tones_pct: Floats) -> Floats:
    """Spot colour tone value, of each ink alone. Tones are one column, or one for each ink."""
    return np.column_stack([sctv_pct(*ramp) for ramp in _ramps(printing, tones_pct)])


def _ramps(printing: Printing, tones_pct: Floats) -> list[tuple[Floats, Floats, Floats]]:
    """Each ink's paper, tints and solid."""
    alone = np.eye(len(printing.inks))
    steps = np.vstack([0 * alone[0], tones_pct * alone.sum(axis=0), 100 * alone.sum(axis=0)])
    lab = printing.lab_at((steps * alone[:, None]).reshape(-1, len(alone)))
    return [(ramp[0], ramp[1:-1], ramp[-1]) for ramp in np.split(lab, len(alone))]


def by_tone(press: Printing, measure: ToneMeasure, aim_pct: Floats) -> Curves:
    """Gives each ink alone the aim's tone value, or SCTV, which is stated at `RAMP_PCT`."""
    tones = RAMP_PCT.repeat(len(press.inks), axis=1)
    return CurveSearch(tones, lambda plate: measure(press, plate) - aim_pct, _TONE_STIFFNESS).best()


class GreyScales:
    """G7's scale of C, M and Y, then that of K if the print has it, with the print's own aims."""

    def __init__(self, press: Printing, steps_pct: Floats = RAMP_PCT[:, 0]) -> None:
        partner = g7.grey_partner_pct(steps_pct)
        scales: dict[g7.Scale, dict[str, Floats]] = {
            "CMY": {"C": steps_pct, "M": partner, "Y": partner},
            "K": {"K": steps_pct},
        }
        tones, aims = [], []
        for scale, by_ink in scales.items():
            if by_ink.keys() <= set(press.inks):
                solid = [100.0 * (ink in by_ink) for ink in press.inks]
                paper_lab, solid_lab = press.lab_at(np.array([np.zeros(len(solid)), solid]))
                tones.append(np.array([by_ink.get(ink, 0 * steps_pct) for ink in press.inks]).T)
                aims.append(g7.grey_aim_lab(steps_pct, paper_lab, solid_lab, scale))
        self.tones_pct, self.aim_lab = np.vstack(tones), np.vstack(aims)
        self.steps_pct = np.tile(steps_pct, len(tones))
        self.is_cmy = np.count_nonzero(self.tones_pct, axis=1) > 1


def by_greys(press: Printing) -> Curves:
    """Makes C, M and Y neutral, and gives them and K the lightness that G7 asks for."""
    scales = GreyScales(press)
    # Black's own hue cannot be changed.
    weights = np.where(scales.is_cmy[:, None], 1, (1, 0, 0)) * g7.weight(scales.steps_pct)[:, None]
    return CurveSearch(
        scales.tones_pct,
        lambda plate: weights * (press.lab_at(plate) - scales.aim_lab),
        _GREY_STIFFNESS,
    ).best()


def by_colour(press: Printing, aim: Printing, tones_pct: Floats) -> Curves:
    """Gives the least mean CIEDE2000 to the aim over these patches."""
    aim_lab = aim.lab_at(tones_pct)
    roots = np.linalg.cholesky(local_metric(aim_lab))

    def errors(plate_pct: Floats) -> Floats:
        """Their squares sum to the mean difference, not to its square."""
        offsets = ((press.lab_at(plate_pct) - aim_lab)[:, None] @ roots)[:, 0]
        de00 = np.sqrt((offsets**2).sum(axis=1, keepdims=True) + _ROUNDING_DE00**2)
        return np.asarray(offsets / np.sqrt(de00 * len(de00)))

    start = by_tone(press, sctvs_pct, sctvs_pct(aim, RAMP_PCT))
    return CurveSearch(tones_pct, errors, _COLOUR_STIFFNESS).best(start)
