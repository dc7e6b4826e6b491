"""The face of a cloth as the weaver sees it: end 1 on the left, pick 1 at the bottom.

A short draft repeats. Threads too fine to show are averaged as light, as the eye would.
"""

import io
import math
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from PIL.PngImagePlugin import PngInfo
from rich.color import Color
from rich.style import Style
from rich.text import Text

from chromaloop.colorimetry.cielab import lab_to_xyz, srgb_to_lab, xyz_to_lab
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import Draft, Triple, warp_on_top
from chromaloop.colorimetry.illuminants import white_point
from chromaloop.colorimetry.readings import Floats
from chromaloop.colorimetry.screen import lab_to_rgb

_SIDE_PX = 720  # the longest
_LEAST_THREADS = 48  # across a picture
_LEAST_SHADED_PX = 4  # of a thread


def cloth_png(draft: Draft, lab_by_colour: Mapping[int, Triple], conditions: Conditions) -> bytes:
    """Draws the cloth as a PNG. A colour without a Lab is drawn as the draft has it."""
    ends, picks = _repeated(draft.threading, _LEAST_THREADS), _repeated(draft.lifts, _LEAST_THREADS)
    pick_height = _pick_height(draft)
    end_px = _SIDE_PX / max(len(ends), len(picks) * pick_height)
    columns, across = _cells(len(ends), end_px)
    rows, along = _cells(len(picks), end_px * pick_height)
    light = _face(draft, _yarns(draft, lab_by_colour, conditions), ends, picks, columns, rows)
    if min(across, along) >= _LEAST_SHADED_PX:
        on_top = warp_on_top([draft.lifts[p] for p in picks], [draft.threading[e] for e in ends])
        pixels = _shaded_pixels(light, on_top, along, across, conditions)
    else:
        pixels = _pixels(light, conditions).repeat(along, axis=0).repeat(across, axis=1)
    png, about = io.BytesIO(), PngInfo()
    about.add_text("Software", "Chromaloop")  # so that the next picture may replace it
    Image.fromarray(pixels[::-1]).save(png, "PNG", pnginfo=about)
    return png.getvalue()


def cloth_text(
    draft: Draft, lab_by_colour: Mapping[int, Triple], conditions: Conditions, width: int
) -> Text:
    """Half blocks, `width` across and at most a quarter as many lines."""
    height = 2 * max(width // 4, 1)
    ends, picks = _repeated(draft.threading, width), _repeated(draft.lifts, height)
    face = _face(draft, _yarns(draft, lab_by_colour, conditions), ends, picks, width, height)
    pixels = _pixels(face[::-1], conditions).tolist()
    lines = (
        Text.assemble(
            *(
                ("▀", Style(color=Color.from_rgb(*above), bgcolor=Color.from_rgb(*below)))
                for above, below in zip(upper, lower, strict=True)
            )
        )
        for upper, lower in zip(pixels[::2], pixels[1::2], strict=True)
    )
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _repeated(threads: tuple[int, ...], least: int) -> NDArray[np.intp]:
    return np.arange(max(len(threads), least)) % len(threads)


def _pick_height(draft: Draft) -> float:
    """The height of a pick, in widths of an end."""
    if draft.ends_per_cm and draft.picks_per_cm:
        return draft.ends_per_cm / draft.picks_per_cm
    return 1.0


def _cells(threads: int, thread_px: float) -> tuple[int, int]:
    """How many cells show these threads, and the pixels of each. Whole pixels leave no moiré."""
    if thread_px >= 1:
        return threads, math.floor(thread_px)
    return math.ceil(threads / math.ceil(1 / thread_px)), 1


def _yarns(
    draft: Draft, lab_by_colour: Mapping[int, Triple], conditions: Conditions
) -> dict[int, Floats]:
    """XYZ by colour number."""
    viewing = conditions.illuminant, conditions.observer
    drawn = {number: srgb_to_lab(np.array(rgb), *viewing) for number, rgb in draft.palette.items()}
    measured = {number: np.array(lab, float) for number, lab in lab_by_colour.items()}
    white = white_point(*viewing)
    return {number: lab_to_xyz(lab, white) for number, lab in (drawn | measured).items()}


def _face(
    draft: Draft,
    yarns: dict[int, Floats],
    ends: NDArray[np.intp],
    picks: NDArray[np.intp],
    columns: int,
    rows: int,
) -> Floats:
    """(rows, columns, 3): the mean light of each cell. No more cells than threads."""
    masks, mask_of_end = np.unique(np.array(draft.threading, np.uint64)[ends], return_inverse=True)
    lifts = np.array(draft.lifts, np.uint64)
    warp = np.array([yarns[number] for number in draft.warp_colours])[ends]
    weft = np.array([yarns[number] for number in draft.weft_colours])
    column_starts, column_ends = _runs(len(ends), columns)
    face = []
    for first, count in zip(*_runs(len(picks), rows), strict=True):
        row = picks[first : first + count]
        on_top = warp_on_top(lifts[row], masks)
        light = on_top.sum(axis=0)[mask_of_end, None] * warp + (~on_top.T @ weft[row])[mask_of_end]
        face.append(np.add.reduceat(light, column_starts) / (count * column_ends[:, None]))
    return np.array(face)


def _runs(threads: int, cells: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first thread of each cell, and how many it has."""
    edges = np.arange(cells + 1) * threads // cells
    return edges[:-1], np.diff(edges)


def _shaded_pixels(
    light: Floats, on_top: NDArray[np.bool_], along: int, across: int, conditions: Conditions
) -> NDArray[np.uint8]:
    """Draws each crossing as a round thread. Crossings that look alike are worked out once."""
    kinds, kind_of = np.unique(
        np.dstack([light, on_top]).reshape(-1, 4), axis=0, return_inverse=True
    )
    relief = np.where(kinds[:, 3, None, None], _roundness(across), _roundness(along)[:, None])
    tiles = _pixels(kinds[:, None, None, :3] * relief[..., None], conditions)
    rows, columns = on_top.shape
    return tiles[kind_of.reshape(rows, columns)].swapaxes(1, 2).reshape(rows * along, -1, 3)


def _roundness(pixels: int) -> Floats:
    """Light across a thread. Its mean is 1, so the cloth keeps its colour."""
    profile = 1 + np.sqrt(np.sin(np.pi * (np.arange(pixels) + 0.5) / pixels))
    return np.asarray(profile / profile.mean())


def _pixels(light: Floats, conditions: Conditions) -> NDArray[np.uint8]:
    viewing = conditions.illuminant, conditions.observer
    return lab_to_rgb(xyz_to_lab(light, white_point(*viewing)), *viewing)
