"""The view tells of grey balance and mid-tone spread, and of their cause. Keys ignore both."""

import json
from dataclasses import replace

import pytest

from chromaloop.colorimetry.grey_cast import cast_name
from chromaloop.firmware_bridge.press import grey_balance
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.scanner import colour_bar
from tests.console.commands.running import call
from tests.firmware_bridge.press.grey_rig import OffPlates, press_with, with_greys
from tests.firmware_bridge.press.rig import light_press, wait_for, with_keyword


def test_extra_dot_gain_is_put_down_to_the_curves_and_moves_no_key(rigs):
    rig = with_greys(rigs.running("auto", press_with()))
    before = rig.keys_pct
    for ink, gain_pct, cast in (("M", 8, "magenta"), ("Y", -8, "blue"), ("C", 8, "cyan")):
        rig.scanner.gain_pct = {ink: gain_pct}
        assert rig.pull().outcome == "steady"
        grey = rig.view.grey["front"]
        assert (grey.cast, grey.cause, grey.inks, grey.within) == (cast, "curves", [ink], False)
        assert grey.spread_pct == pytest.approx(8, abs=2)
    assert (rig.keys_pct == before).all()

    text = " ".join(call("status", rig.station_file).stdout.split())
    for words in ("too cyan", "over its limit of 5", "points too heavy", "chromaloop curves"):
        assert words in text
    told = json.loads(call("status", rig.station_file, "--json").stdout)["grey"]
    assert told == {"front": grey.model_dump()}

    rig.scanner.gain_pct = {"M": -2, "Y": -1}  # the simulated inks' own grey is a little red
    rig.pull()
    grey = rig.view.grey["front"]
    assert (grey.within, grey.cast, grey.cause) == (True, None, None)


def test_a_dark_solid_is_the_cause_even_when_a_nudge_has_made_it_the_target(rigs):
    rig = with_greys(rigs.running("approve", press_with(Y=1.35)))
    error = rig.error_density[3].mean()
    for nudge in (None, round(error, 2)):
        if nudge:
            assert rig.command("nudge", ink="Y", density=nudge).outcome == "noted"
        yellow = rig.pull().inks[3]
        grey = rig.view.grey["front"]
        assert (grey.cast, grey.cause, grey.inks) == ("yellow", "solids", ["Y"])
        assert "D darker" in grey.findings[-2]
    assert yellow.nudge == nudge


def test_the_curves_are_not_blamed_while_a_solid_is_off_that_cannot_explain_the_cast(rigs):
    rig = with_greys(rigs.running("approve", press_with(C=1.15)), M=9)
    rig.pull()
    grey = rig.view.grey["front"]
    assert (grey.cast, grey.cause, grey.inks) == ("magenta", "unknown", [])
    assert "First bring C into colour" in grey.findings[-1]


def test_missing_patches_show_nothing_and_an_old_scan_is_marked(rigs):
    rig = with_greys(rigs.running("approve", press_with()), M=8)
    assert rig.view.grey == {}

    def pull_with(inks_in_patch):
        rig.pull(bar=[p for p in rig.bar if isinstance(p[0], str) or len(p[0]) == inks_in_patch])
        return rig.view.grey.get("front")

    tints = pull_with(1)
    assert (tints.patches, tints.cast, tints.cause) == ([], None, "curves")
    assert pull_with(0) is None
    greys = pull_with(3)
    assert (greys.spread_pct, greys.cast, greys.cause) == (None, "magenta", "unknown")
    assert not greys.is_stale

    rig.pull(edit=with_keyword('SCAN_TYPE "reference"'))
    assert rig.view.grey["front"] == greys.model_copy(update={"is_stale": True})
    rig.pull()
    assert not rig.view.grey["front"].is_stale
    rig.console.print_sheets(rig.loop.setup.limits.max_scan_age_impressions + 1)
    wait_for(lambda: rig.view.grey["front"].is_stale)
    assert "on an earlier scan" in call("status", rig.station_file).stdout
    (rig.folder / "next.toml").write_text(rig.job_file.read_text().replace('"Job"', '"Next"'))
    rig.command("job", job="Next")
    assert (rig.view.job, rig.view.grey) == ("Next", {})


def test_each_side_has_its_own_which_is_worked_out_once_and_off_the_loop(rigs, monkeypatch):
    inks, reads = builtin_inks("CMYCMY"), []
    read_bar = grey_balance.read_bar
    monkeypatch.setattr(grey_balance, "read_bar", lambda *a: reads.append(1) or read_bar(*a))
    job = 'back_units = [4, 5, 6]\nside = "both"'
    rig = rigs.running("approve", light_press(inks, key_factor=1), job=job, coverage=False)
    sheet, bar = rig.console.print_sheets(75)[-1], colour_bar("CMY", 12, full=True)

    def scan(side, units, **gain_pct):
        scanner = OffPlates(inks[units], gain_pct, side=side)
        return scanner.cgats(replace(sheet, film_um=sheet.film_um[units]), bar)

    (rig.scans / "back.txt").write_text(scan("back", slice(3, 6), M=8))
    wait_for(lambda: rig.loop._mailbox.post(rig.loop._greys))
    assert not reads
    assert list(rig.view.grey) == ["back"]
    rig.drop(scan("front", slice(3), Y=8))
    assert {side: grey.inks for side, grey in rig.view.grey.items()} == {
        "front": ["Y"],
        "back": ["M"],
    }
    assert len(reads) == 2


def test_a_cast_is_named_after_the_solid_of_its_hue():
    fogra51 = {"red": (68, 48), "yellow": (-4, 92), "green": (-66, 24), "cyan": (-35, -52)}
    fogra51 |= {"blue": (21, -47), "magenta": (75, -2)}
    assert [cast_name(*ab) for ab in fogra51.values()] == list(fogra51)
