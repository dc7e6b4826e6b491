"""The verdict on an ink, through the real drivers."""

from dataclasses import replace

import numpy as np
import pytest
from rich.console import Console

from chromaloop.console.terminal.press_view import zone_view
from chromaloop.firmware_bridge.press.log_lines import one_line
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.scanner import Scanner
from tests.firmware_bridge.press.rig import light_press


def inks_with_yellow(change):
    black, cyan, magenta, yellow = builtin_inks()
    absorption = change(yellow.absorption_per_um, black.absorption_per_um)
    return [black, cyan, magenta, replace(yellow, absorption_per_um=absorption)]


def dirty(yellow, black):
    return yellow + 0.018 * black


def redder(yellow, _):
    bands = np.arange(len(yellow))
    return np.interp(bands - 0.8, bands, yellow)


def on_cream_paper():
    inks = builtin_inks()
    cream = inks[0].paper * np.linspace(0.75, 1.12, len(inks[0].paper)).clip(max=1)
    return [replace(ink, paper=cream) for ink in inks]


def settled(rig, ink):
    scan = [rig.pull() for _ in range(5)][-1]
    return scan, next(each for each in scan.inks if each.ink == ink)


def status(rig):
    console = Console(width=200)
    with console.capture() as captured:
        console.print(zone_view(rig.view))
    return captured.get()


@pytest.mark.parametrize(
    ("inks", "ink", "cause"),
    [
        (inks_with_yellow(dirty), "Y", "dirt"),
        (inks_with_yellow(redder), "Y", "ink"),
        (on_cream_paper(), "C", "paper"),
    ],
)
def test_an_ink_that_keys_cannot_fix_is_never_in_colour_and_has_its_cause(rigs, inks, ink, cause):
    rig = rigs.running(press=light_press(inks, key_factor=1))
    scan, judged = settled(rig, ink)
    assert (judged.verdict, judged.cause) == ("at_best", cause)
    assert not scan.in_colour
    assert "out of colour" in one_line(scan)
    assert f"{ink}: At its best density, but out of tolerance" in status(rig)


def test_a_light_ink_is_out_until_keys_have_fixed_it(rigs):
    rig = rigs.running(press=light_press(key_factor=0.6))
    first = rig.pull().inks[1]
    assert (first.verdict, first.cause) == ("out", None)
    assert "limit 5. Keys can fix it. 12 zones are out" in first.finding
    rig.pull(), rig.pull()
    assert settled(rig, "C")[1].verdict == "in_colour"


def test_an_inks_own_tolerance_comes_before_the_jobs(rigs):
    press = light_press(inks_with_yellow(dirty), key_factor=1)
    job = "tolerance_de00 = 0.3\n[inks.Y]\ntolerance_de00 = 6"
    scan, yellow = settled(rigs.running(press=press, job=job, coverage=False), "Y")
    assert yellow.verdict == "in_colour"
    assert "dE00 from its aim in zone" in scan.inks[1].finding
    assert not scan.inks[1].in_colour


def test_a_nudge_out_of_tolerance_is_not_blamed_on_the_ink(rigs):
    rig = rigs.running(press=light_press(key_factor=1))
    rig.pull()
    rig.command("nudge", ink="Y", density=0.15)
    _, yellow = settled(rig, "Y")
    assert (yellow.verdict, yellow.cause) == ("at_best", "target")


def test_locked_zones_that_are_out_are_said_in_words(rigs):
    rig = rigs.running(press=light_press(key_factor=np.r_[[1] * 11, 0.75]))
    rig.command("lock", ink="K", zones=(10, 11))
    _, black = settled(rig, "K")
    assert black.on_target
    assert "Locked zones 11, 12 are out, up to 0.1" in black.finding
    assert f"K: {black.finding}" in status(rig)


def test_after_the_ok_sheet_an_ink_that_gets_dirty_leaves_colour(rigs):
    rig = rigs.running(press=light_press(key_factor=1))
    settled(rig, "Y")
    rig.command("ok_sheet")
    assert rig.pull().in_colour
    rig.scanner = Scanner(inks_with_yellow(dirty))
    _, yellow = settled(rig, "Y")
    assert (yellow.verdict, yellow.cause) == ("at_best", "dirt")
    assert "from the OK sheet" in yellow.finding


def test_an_ink_that_is_only_off_its_density_is_not_called_out_of_colour(rigs):
    rig = rigs.running("advise", light_press(key_factor=1))
    sheet = rig.console.print_sheets(50)[-1]
    scan = rig.scan(replace(sheet, film_um=sheet.film_um * [[1], [0.9], [0.6], [1]]))
    assert [ink.de_now < 3 for ink in scan.inks] == [True, True, False, True]
    verdict = "M out of colour; C within tolerance, but off target density."
    assert one_line(scan) == f"Sheet {scan.impression}: {verdict}"
