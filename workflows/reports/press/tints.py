"""The report's tables of tints, greys and overprints."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from chromaloop.colorimetry import g7
from chromaloop.colorimetry import print_quality as quality
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.messages import decimals_beside
from chromaloop.workflows.reports.job import (
    NO_LIMIT,
    NOT_MEASURED,
    figure,
    figure_beside,
    lab_text,
    swatch,
    verdict,
)
from chromaloop.workflows.reports.page import Block, Cell, Grid
from chromaloop.workflows.reports.press.figures import is_within
from chromaloop.workflows.reports.press.tint_figures import AimedPatch, Grey, Spread, Tone

_RUN = ("Run mean", "Run range")


def _is_measured(spreads: Iterable[Spread]) -> bool:
    return any(np.isfinite(spread).any() for spread in spreads)


def _spread_cells(spread: Spread, limit: float = np.nan) -> tuple[str, str, str]:
    span = f"{figure(spread.run_min)} to {figure(spread.run_max)}"
    known = np.isfinite(spread.run_mean)
    reference = figure_beside(spread.reference, limit)
    return reference, figure(spread.run_mean), span if known else NOT_MEASURED


def spread_grid(
    caption: str, heading: str, spreads: Mapping[str, Spread], reference: str
) -> list[Grid]:
    rows = [(name, *_spread_cells(spread)) for name, spread in spreads.items()]
    return (
        [Grid(caption, (heading, reference, *_RUN), rows)] if _is_measured(spreads.values()) else []
    )


def _tone_row(tone: Tone) -> tuple[str | Cell, ...]:
    increase = tone.measured.reference
    nearer_limit = tone.aim + np.copysign(tone.tolerance, increase - tone.aim)
    decimals = decimals_beside(increase, nearer_limit)
    return (
        f"{tone.ink} {tone.tone_pct:g} %",
        *_spread_cells(tone.measured, nearer_limit),
        NO_LIMIT if np.isnan(nearer_limit) else f"{tone.aim:.{decimals}f} ± {tone.tolerance:g}",
        verdict(tone.within),
    )


def tone_blocks(
    tones: Sequence[Tone], spread: Spread, spots: Sequence[Tone], curve: str | None, reference: str
) -> list[Block]:
    blocks: list[Block] = []
    headings = ("Tint", reference, *_RUN, "Aim", f"{reference} is")
    if _is_measured(each.measured for each in tones):
        rows = list(map(_tone_row, tones))
        limit = quality.MID_TONE_SPREAD_LIMIT_PCT
        result = verdict(is_within(spread.reference, limit))
        rows.append(("Mid-tone spread", *_spread_cells(spread, limit), f"up to {limit:g}", result))
        against = f"against curve {curve}" if curve else "against the tints of the aim, by colour"
        if all(np.isnan(each.aim) for each in tones):
            against = "this aim has no curve here"
        blocks.append(Grid(f"Tone value increase, points: {against}", headings, rows))
    if _is_measured(each.measured for each in spots):
        blocks.append(Grid("Spot colour tone value (SCTV), %", headings, [*map(_tone_row, spots)]))
    return blocks


def aimed_patch_grid(patches: Sequence[AimedPatch], light: Conditions) -> Grid:
    return Grid(
        "For information: these have no limit",
        ("Patch", "Aim and print", "Aim L / a / b", "Measured", "ΔE00"),
        [
            (name, swatch(light, aim, lab), lab_text(aim), lab_text(lab), figure(difference))
            for name, aim, lab, difference in patches
        ],
        text_columns=2,
    )


def grey_blocks(greys: Sequence[Grey], reference: str) -> list[Block]:
    rows: list[tuple[str | Cell, ...]] = []
    for scale, name, part in (("CMY", "wΔCh", "wdch"), ("CMY", "wΔL", "wdl"), ("K", "wΔL", "wdl")):
        spreads = {grey.patch: getattr(grey, part) for grey in greys if grey.scale == scale}
        if not _is_measured(spreads.values()):
            continue
        values = np.array([spread.reference for spread in spreads.values()])
        for patch, spread in spreads.items():
            result = verdict(is_within(spread.reference, g7.MAX_LIMIT))
            cells = _spread_cells(spread, g7.MAX_LIMIT)
            rows.append((f"{scale} {patch}", name, *cells, f"{g7.MAX_LIMIT:.1f}", result))
        mean = figure_beside(values.mean(), g7.MEAN_LIMIT)
        result = verdict(is_within(values.mean(), g7.MEAN_LIMIT))
        rows.append((f"{scale} mean", name, mean, "", "", f"{g7.MEAN_LIMIT:.1f}", result))
    if not rows:
        return []
    return [
        Grid(
            "G7's weighted differences from aims that follow each sheet's paper and solid",
            ("Patch", "Metric", reference, *_RUN, "Limit", f"{reference} is"),
            rows,
            text_columns=2,
            marked_rows=[at for at, row in enumerate(rows) if str(row[0]).endswith("mean")],
        ),
        "G7's limits are meant for a whole grey scale; a colour bar shows a few steps of it.",
    ]
