"""Nudges, the OK sheet, dry-back and changing jobs, on a real station."""

import re
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from tests.firmware_bridge.press.rig import best_films_um, light_press, wait_for, with_keyword

DRY = with_keyword('DRY "yes"')


def settle(rig, pulls=7):
    return [rig.pull() for _ in range(pulls)][-1]


def dried(sheet):
    return replace(sheet, film_um=sheet.film_um * 0.92)


def assert_replays(rig):
    assert not replay(rig.folder / "data").differences


def test_a_nudge_moves_the_prediction_at_once_and_the_press_follows(rigs):
    rig = rigs.running(press=light_press(key_factor=1))
    before = rig.pull().inks[1].target_density
    for _ in range(4):
        assert rig.command("nudge", ink="cyan", density=0.02).outcome == "noted"
    assert rig.view.last_scan.inks[1].target_density == pytest.approx(before + 0.08)
    wait_for(lambda: rig.console.prediction(1)[0] == pytest.approx(before + 0.08, abs=0.001))
    settle(rig)
    assert rig.error_density.mean(axis=1) == pytest.approx([0, 0.08, 0, 0], abs=0.025)
    assert_replays(rig)


def test_nudges_stop_at_the_density_window_and_at_their_own_limit(rigs):
    job = "[inks.C]\ndensity = 1.4\ndensity_window = [1.0, 1.45]"
    rig = rigs.running("advise", job=job, coverage=False)
    rig.pull()
    assert "window" in rig.command("nudge", ink="C", density=0.06).reason
    assert "0.30 D in all" in rig.command("nudge", ink="C", density=-0.31).reason
    assert "no ink" in rig.command("nudge", ink="Gold", density=0.02).reason
    assert rig.view.last_scan.inks[1].target_density == 1.4


def test_the_ok_sheet_is_held_zone_by_zone_also_after_a_restart(rigs):
    press = light_press(key_factor=np.linspace(0.85, 1.15, 12))
    rig = rigs.idle(press)
    approved = press.density()
    with rig.running("advise"):
        scan = rig.pull()
        assert not scan.in_colour
        assert "No scan of this job" in rig.command("ok_sheet", sheet=scan.impression - 1).reason
        assert rig.command("ok_sheet", sheet=scan.impression).impression == scan.impression
        assert rig.view.last_scan.in_colour
    press.ducts.setpoints_pct *= 0.85
    rig.console.print_sheets(500)
    with rig.running("auto", job=False):
        assert rig.view.ok_sheet == scan.impression
        assert settle(rig).in_colour
        assert np.abs(press.density() - approved).mean() < 0.02
        assert np.ptp(rig.error_density, axis=1).min() > 0.1
        assert rig.command("clear_ok_sheet").outcome == "noted"
        assert not rig.view.last_scan.in_colour
        assert rig.command("clear_ok_sheet").outcome == "refused"
    assert_replays(rig)


def test_a_sheet_with_a_blemish_cannot_be_the_ok_sheet(rigs):
    rig = rigs.running("advise")
    assert "Scan the sheet first" in rig.command("ok_sheet").reason
    sheet = rig.console.print_sheets(10)[-1]
    sheet.film_um[1, 5] *= 0.6
    rig.scan(sheet)
    assert "C zone 6: the reading is odd" in rig.command("ok_sheet").reason


def test_dry_back_is_learnt_from_a_second_scan_and_kept_for_the_paper(rigs):
    rig = rigs.idle(light_press(key_factor=1), job='paper = "Gloss"')
    with rig.running():
        sheet = rig.console.print_sheets(50)[-1]
        wet = rig.scan(sheet)
        lost = (rig.press.density(sheet.film_um) - rig.press.density(dried(sheet).film_um)).mean(1)
        assert rig.command("dry").outcome == "refused"
        assert rig.command("dry", sheet=sheet.impression).outcome == "noted"
        assert "dry" in rig.view.prompt
        writes = len(rig.console.key_writes)
        assert rig.scan(dried(sheet)).outcome == "noted"
        assert len(rig.console.key_writes) == writes
        assert rig.view.prompt.startswith(f"Dry-back is learnt. Sheet {sheet.impression} dried")
        inks = rig.view.last_scan.inks
        assert [ink.dry_back for ink in inks] == pytest.approx(lost, abs=0.012)
        for before, after in zip(wet.inks, inks, strict=True):
            assert after.target_density == pytest.approx(before.target_density + after.dry_back)
        settle(rig)
        assert rig.view.prompt is None
        assert rig.error_density.mean(axis=1) == pytest.approx(lost, abs=0.025)
    text = rig.job_file.read_text().replace('"Job"', '"Next"')
    for job, expected in (
        (text.replace("Gloss", "Matt"), [0, 0]),
        (text.replace("[inks.C]", "[inks.C]\ndry_back_density = 0.01"), [inks[0].dry_back, 0.01]),
        (text, [ink.dry_back for ink in inks[:2]]),
    ):
        rig.job_file.write_text(job)
        with rig.running("advise"):
            assert [ink.dry_back for ink in rig.pull().inks[:2]] == expected
    assert_replays(rig)


def test_a_scan_marked_dry_needs_no_command_but_must_be_believable(rigs):
    rig = rigs.running("advise")
    sheet = rig.console.print_sheets(50)[-1]
    assert "not scanned wet" in rig.scan(sheet, DRY).reason
    rig.scan(sheet)
    darker = replace(sheet, film_um=sheet.film_um * 1.2)
    assert "drying does not explain" in rig.scan(darker, DRY).reason
    assert rig.view.last_scan.inks[0].dry_back == 0
    assert "dried back" in rig.scan(dried(sheet), DRY).reason


def test_the_wait_for_a_dry_sheet_outlasts_fresh_sheets_and_a_hold(rigs):
    rig = rigs.running()
    rig.command("dry", sheet=(sheet := rig.pull().impression))
    rig.command("hold")
    rig.command("mode", mode="auto")
    assert rig.pull().inks[0].dry_back == 0
    unnamed = rig.pull(edit=lambda text: re.sub(r"IMPRESSION.*\n", "", text))
    assert "another has been pulled since" in unnamed.reason
    assert rig.view.awaited_dry == sheet
    assert "did not count" in rig.command("ok_sheet").reason
    assert rig.command("cancel_dry").outcome == "noted"
    assert rig.view.awaited_dry is None


def test_noise_does_not_make_the_verdict_flicker(rigs):
    build = replace(Build().steady(), sheet_sigma=0.022)
    press = SimulatedPress(builtin_inks(), np.full((4, 4), 20.0), build=build)
    press.make_ready(best_films_um(press.inks))
    rig = rigs.running(press=press)
    scans = [rig.pull(10) for _ in range(40)][10:]
    raw = [max(abs(d - i.target_density) for i in scan.inks for d in i.density) for scan in scans]
    assert sum(error > 0.05 for error in raw) > 6
    assert sum(not scan.in_colour for scan in scans) < 3


def test_a_blank_plate_is_left_alone(rigs):
    rig = rigs.running(job=f"[inks.Y]\ncoverage_pct = {[0] * 12}", coverage=False)
    assert settle(rig).in_colour
    assert {write.unit for write in rig.console.key_writes} == {0, 1, 2}


def test_the_report_counts_across_restarts_and_keeps_to_its_own_job(rigs):
    rig = rigs.idle(light_press(key_factor=np.r_[0.6, 0.7, 0.8, [1] * 9]))
    (rig.folder / "b.toml").write_text('name = "Secret"\naim = "FOGRA51"')
    with rig.running("advise"):
        rig.command("lock", ink="C", zones=tuple(range(6)))
        rig.console.print_sheets(300)
    with rig.running():
        cyan = next(ink for ink in settle(rig).inks if ink.ink == "C")
        assert (cyan.on_target, cyan.verdict) == (True, "out")
        assert "Keys can fix it once they are released. Locked zones 1, 2, 3" in cyan.finding
        assert read_job_history(rig.folder / "data").sheets_to_colour is None
        rig.command("release")
        first = next(scan for scan in iter(rig.pull, None) if scan.in_colour)
        rig.command("job", job="Secret")
    history = read_job_history(rig.folder / "data", "Job")
    assert history.sheets_to_colour == first.impression
    assert "Secret" not in str(history.changes)


def test_locked_keys_stay_and_a_rejected_proposal_cannot_be_approved(rigs):
    rig = rigs.running("approve")
    before, first = rig.keys_pct, rig.pull()
    assert rig.command("reject", proposal=first.proposal + 1).outcome == "refused"
    assert rig.command("reject", proposal=first.proposal).outcome == "noted"
    assert rig.command("approve").outcome == "refused"
    rig.pull()
    assert rig.command("lock", ink="C", zones=(12,)).outcome == "refused"
    rig.command("lock", ink="C", zones=(3,))
    rig.command("lock", ink="Y")
    assert rig.command("approve").outcome == "refused"
    rig.pull()
    assert rig.command("approve").outcome == "sent"
    moved = rig.keys_pct != before
    assert (moved[1, 3], moved[3].any(), moved[1, 4]) == (False, False, True)
    assert [point.corrected for point in rig.view.trend] == [False, False, True]
    assert rig.view.sheets_to_show > 0


@pytest.mark.fault(21, "press")
@pytest.mark.fault(30, "press")
def test_a_change_of_job_drops_the_old_jobs_state_and_sheets_but_not_a_hold(rigs):
    rig = rigs.running("approve")
    (rig.folder / "b.toml").write_text('name = "Poster"\naim = "FOGRA51"\nunused_units = [4]')
    (rig.folder / "c.toml").write_text('name = "Typo"\naim = "FOGRA15"')
    assert sorted(rig.view.jobs) == ["Job", "Poster", "Typo"]
    assert rig.pull().outcome == "proposed"
    assert "c.toml" in rig.command("job", job="Typo").reason
    assert rig.command("job", job="../b.toml").outcome == "refused"
    assert (rig.view.job, rig.view.proposal) == ("Job", 75)

    rig.command("ok_sheet")
    rig.command("lock", ink="K")
    rig.command("hold")
    old_sheet = rig.console.print_sheets(20)[-1]
    assert rig.command("job", job="Poster").outcome == "noted"
    view = rig.view
    assert (view.job, list(view.inks.values())) == ("Poster", ["K", "C", "M"])
    assert (view.ok_sheet, view.locks, view.last_scan, view.trend) == (None, {}, None, [])
    assert view.latched
    assert rig.console.prediction(3) is None
    rig.command("mode", mode="auto")
    assert rig.scan(old_sheet).outcome == "ignored"
    assert sorted(rig.pull().keys_pct) == [0, 1, 2]
    assert_replays(rig)


def test_a_folder_cannot_be_told_to_scan_or_calibrate(rigs):
    rig = rigs.running()
    assert (rig.view.can_scan, rig.view.can_calibrate) == (False, False)
    assert {rig.command(action).outcome for action in ("scan", "calibrate")} == {"refused"}
