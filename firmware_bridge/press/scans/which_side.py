"""Which side of a perfected sheet a scan shows."""

from contextlib import suppress

from chromaloop.config.job import SheetSide
from chromaloop.config.messages import phrase
from chromaloop.config.setup import PressSetup
from chromaloop.firmware_bridge.press.records import Scanned
from chromaloop.firmware_bridge.press.scans.patches import UnusableScanError, read_patches
from chromaloop.firmware_bridge.press.scans.sheet import read_sheet


def which_side(scan: Scanned, setup: PressSetup) -> SheetSide:
    """The side that the scan names, unless its patches deny it, or the only one that fits."""
    if len(setup.sides) == 1:
        (own,) = setup.sides
        if setup.is_perfecting and scan.side not in (None, own):
            raise UnusableScanError(
                f"It is of the {scan.side}, and this job controls the {own}. "
                f'Scan the {own}, or write side = "both" in the job.'
            )
        return own
    if not scan.side:
        read_patches(scan, setup)  # a fault of this kind has nothing to do with the side
    front, back = map(setup.on, setup.sides)
    is_front, is_back = _tells_apart(scan, front, back), _tells_apart(scan, back, front)
    if is_front == is_back:
        if scan.side:
            return scan.side
        raise UnusableScanError(
            "It does not say which side it shows, and its inks do not tell. "
            + phrase("Give it SIDE front or SIDE back, or name the side with {side} first.")
        )
    shown: SheetSide = "front" if is_front else "back"
    if scan.side not in (None, shown):
        raise UnusableScanError(
            f"It is given as the {scan.side}, but its patches are those of the {shown}. "
            "Check the side, and scan again."
        )
    return shown


def _tells_apart(scan: Scanned, own: PressSetup, other: PressSetup) -> bool:
    """Whether it reads as `own`, and has what no scan of `other` could have.

    An ink that is missing tells nothing: its duct may be empty, or its patches left out.
    """
    with suppress(UnusableScanError):
        sheet = read_sheet(scan, own)
        shown = {unit.ink for unit in own.units if unit.index in sheet.solids}
        fits_other_bar = len(sheet.patches.density) == sum(map(len, other.bar.strips))
        has_other_ink = bool(shown - {unit.ink for unit in other.units})
        return has_other_ink or (scan.zones is None and not fits_other_bar)
    return False
