"""The last scan's density and colour difference: a row for each zone, with a bar for each ink."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from rich.color import Color
from rich.console import Console, ConsoleOptions, RenderableType
from rich.style import Style
from rich.text import Text

from chromaloop.colorimetry.cielab import lab_to_srgb
from chromaloop.firmware_bridge.press.records import InkReport

_ZONE_WIDTH, _FIGURES_WIDTH = 4, 10  # the second holds the gap, density, sign and dE of one ink
_LEAST_BAR_WIDTH, _MOST_BAR_WIDTH = 2, 8
_FULL_BAR_DENSITY = 0.2
_EIGHTHS = " ▏▎▍▌▋▊▉"
_LEGIBLE_LIGHTNESS = (50, 80)  # on both a dark and a light screen
_PROCESS_COLOURS = {"C": "cyan", "M": "magenta", "Y": "yellow"}
_KEPT_INITIALS = 1
_LEAST_ROWS, _OTHER_LINES = 4, 6
_LEGEND = (
    f"A full bar is {_FULL_BAR_DENSITY:.2f} D from the target: + dark, - light. dE is from the aim."
)


@dataclass(frozen=True)
class ZoneTable:
    inks: Sequence[InkReport]
    de_by_zone: dict[int, list[float | None]]
    # If given, only the worst zones are shown: as many as fit on the screen together with this.
    sharing_screen_with: RenderableType | None = None

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        zones = sorted({z for ink in self.inks for z, counts in enumerate(ink.counted) if counts})
        room = options.max_width - _ZONE_WIDTH
        across = max(min(room // (_FIGURES_WIDTH + _LEAST_BAR_WIDTH), len(self.inks)), 1)
        width = max(min(room // across - _FIGURES_WIDTH, _MOST_BAR_WIDTH), _LEAST_BAR_WIDTH)
        if self.sharing_screen_with:
            taken = len(console.render_lines(self.sharing_screen_with, options)) + _OTHER_LINES
            if (rows := max(console.height - taken, _LEAST_ROWS)) < len(zones):
                zones = sorted(sorted(zones, key=self._worst_error, reverse=True)[:rows])
                yield Text(f"The {rows} zones furthest off. A taller window shows more.", "dim")
        for first in range(0, len(self.inks), across):
            inks = self.inks[first : first + across]
            styles = [_ink_style(ink) for ink in inks]
            heads = (_heading(ink, style, width) for ink, style in zip(inks, styles, strict=True))
            yield Text.assemble(" " * _ZONE_WIDTH, *heads, style="bold")
            yield Text("Zone" + " D     dE".ljust(_FIGURES_WIDTH + width) * len(inks), "bold")
            for zone in zones:
                cells = (
                    self._cell(ink, zone, style, width, options.ascii_only)
                    for ink, style in zip(inks, styles, strict=True)
                )
                yield Text.assemble(f"{zone + 1:{_ZONE_WIDTH}}", *cells)
        yield Text(_LEGEND, "dim")

    def _worst_error(self, zone: int) -> float:
        return max(abs(ink.error(zone) or 0) * ink.counted[zone] for ink in self.inks)

    def _cell(self, ink: InkReport, zone: int, style: Style, width: int, is_ascii: bool) -> Text:
        if not ink.counted[zone] or (density := ink.density[zone]) is None:
            return Text(("    ?" * ink.counted[zone]).ljust(_FIGURES_WIDTH + width), "dim")
        error = ink.error(zone) or 0
        whole, part = divmod(round(8 * width * min(abs(error) / _FULL_BAR_DENSITY, 1)), 8)
        bar = "#" * whole if is_ascii else ("█" * whole + _EIGHTHS[part]).rstrip()
        sign = " " if abs(error) <= ink.tolerance else "+" if error > 0 else "-"
        de = self.de_by_zone[ink.unit][zone] if ink.unit in self.de_by_zone else None
        de_text = "" if de is None else f"{de:.{1 if de < 9.95 else 0}f}"
        return Text.assemble(f"{density:z5.2f}{de_text:>4}{sign}", (bar.ljust(width), style))


def _heading(ink: InkReport, style: Style, width: int) -> Text:
    name, room = ink.ink, _FIGURES_WIDTH + width - 1
    if len(name) > room:  # names differ at their ends, in a number or a side
        name = f"{name[:_KEPT_INITIALS]}~{name[_KEPT_INITIALS + 1 - room :]}"
    heading = Text.assemble(" ", (name, style))
    heading.truncate(room + 1, overflow="crop", pad=True)
    return heading


def _ink_style(ink: InkReport) -> Style:
    if ink.lab is None:
        return Style(color=_PROCESS_COLOURS.get(ink.ink))
    lab = np.array([np.clip(ink.lab[0], *_LEGIBLE_LIGHTNESS), *ink.lab[1:]])
    return Style(color=Color.from_rgb(*np.round(255 * lab_to_srgb(lab))))
