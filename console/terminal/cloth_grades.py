"""Graded cloth on a terminal. The lines are plain text, since there may be thousands."""

import math

import numpy as np
import typer

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.screen import lab_to_rgb
from chromaloop.config.text import without_controls
from chromaloop.firmware_bridge.loom.grading import second_light
from chromaloop.workflows.grading.cloth import ClothGrading, GradedCloth
from chromaloop.workflows.reports.job import figure, figure_beside

_WORDS = (("darker", "lighter"), ("greener", "redder"), ("bluer", "yellower"))


def cloth_text(grading: ClothGrading, in_colour: bool) -> str:
    rolls, light, tolerance = grading.rolls, grading.conditions, grading.tolerance
    has_metamerism = any(math.isfinite(roll.metamerism) for roll in rolls)
    has_files = len({roll.file for roll in rolls}) > 1
    heading = f"{'dE':>7}{'dL':>8}{'da':>8}{'db':>8}  Shade{'     MI' * has_metamerism}  Roll"
    lines = [" " * (11 if in_colour else 6) + heading]
    groups: dict[str, list[GradedCloth]] = {}
    for roll in rolls:
        groups.setdefault(roll.standard, []).append(roll)
    for standard, group in groups.items():
        lines.append(f"Standard {without_controls(standard)}")
        for roll in group:
            name = f"{roll.file}: {roll.id}" if has_files else roll.id
            lines.append(
                f"  {_swatches(roll, light) if in_colour else ''}"
                f"{'pass' if roll.passed else 'FAIL'}"
                f"{figure_beside(roll.difference, roll.limit, 2):>7}"
                f"{roll.dL:+z8.2f}{roll.da:+z8.2f}{roll.db:+z8.2f}{roll.shade_code:>7}"
                + (f"{figure(roll.metamerism, 2, '-'):>7}" if has_metamerism else "")
                + f"  {without_controls(name)}{'' if roll.passed else _direction(roll)}"
            )
    lines.append("")
    if has_metamerism:
        lines.append(f"MI is the metamerism under light {second_light(light.illuminant)}.")
    lines += map(without_controls, grading.notes)
    lines.append(
        f"{'PASS' if grading.passed else 'FAIL'}: {sum(bool(r.passed) for r in rolls)} of "
        f"{len(rolls)} within {tolerance.limit:g} in {tolerance.formula_name}, "
        f"under {light.illuminant}/{light.observer}."
    )
    return "\n".join(lines)


def _direction(roll: GradedCloth) -> str:
    """The largest offset in words, and any other of at least half its size."""
    offsets = sorted(
        zip((roll.dL, roll.da, roll.db), _WORDS, strict=True), key=lambda o: -abs(o[0])
    )
    words = [pair[size > 0] for size, pair in offsets if abs(size) >= abs(offsets[0][0]) / 2]
    return f" ({', '.join(words)})"


def _swatches(roll: GradedCloth, light: Conditions) -> str:
    rgb = lab_to_rgb(np.array([roll.standard_lab, roll.lab]), light.illuminant, light.observer)
    return "".join(typer.style("  ", bg=(r, g, b)) for r, g, b in rgb.astype(int).tolist()) + " "
