"""The weaver's commands, through real drivers, on simulated looms."""

import json
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace

import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.wif import read_wif, write_wif
from chromaloop.firmware_bridge.loom.loop import LoomLoop
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.serial_link import SerialLink
from tests.console.commands.running import COMMAND, call
from tests.console.platforms import as_on_windows
from tests.firmware_bridge.loom.shop import (
    JOB,
    Shop,
    cloth,
    cone,
    pedal_is_ignored,
    two_swatches,
    weave_picks,
)
from tests.firmware_bridge.mishaps import FULL_DISK
from tests.firmware_bridge.press.rig import wait_for
from tests.inference.cloth.swatches import STOCK, dataset, lab
from tests.plc_links import link_text, on_both_links


@pytest.fixture
def mill(stack, tmp_path, plc):
    shop = Shop(stack, tmp_path, link_text(plc))
    stack.enter_context(shop.running(mode="auto"))
    return shop


@pytest.fixture
def dobby():
    return SimulatedSeguin(8)


@pytest.fixture
def studio(stack, tmp_path, dobby):
    port = stack.enter_context(SerialLink(dobby)).port
    return Shop(stack, tmp_path, f'driver = "seguin"\nport = "{port}"\nshafts = 8')


@on_both_links
def test_the_five_steps_on_a_plc_loom(mill, plc):
    measured = mill.do("loom yarn", "warp", "--name", "cone 7", sample=cone("ecru"))
    assert measured["view"]["plan"]["warp"]["colour"]["lab"] == pytest.approx(
        STOCK["ecru"], abs=0.05
    )
    (area,) = mill.do("loom draft", "Twill face")["view"]["areas"]
    assert (area["area"]["warp_share"], area["prediction"]["calibrated"]) == (0.75, False)
    ranked = mill.do("loom target", "--measure", sample=cloth(30))
    assert ranked["options"][0]["construction"]["weft"]["id"] == "sky"
    assert mill.do("loom choose", 1)["outcome"] == "noted"
    assert not plc.setting_writes

    sent = mill.do("loom send")
    assert (plc.selector, plc.picks_per_cm) == (2, sent["view"]["plan"]["picks_per_cm"])
    assert plc.report.lab == pytest.approx(sent["view"]["report"]["lab"], abs=0.01)
    assert "warp to cone 7" in mill.do("loom confirm")["reason"]
    grade = mill.do("loom cloth", "--name", "=roll 1", sample=cloth(30))["grade"]
    assert (grade["passed"], grade["shade_code"]) == (True, "555")
    assert grade["metamerism"] == pytest.approx(0, abs=0.01)
    table = read_table(mill.folder / "data" / "cloth.csv")
    assert dataset("fabric", table).outputs[0] == pytest.approx(lab(cloth(30)[None])[0], abs=0.05)
    assert next(iter(mill.do("loom identify", sample=cloth(30, "rose"))["nearest"])) == "rose"
    assert "uncalibrated" in call("status", mill.station).stdout
    assert mill.replay_agrees()


@pytest.mark.fault(11, "loom")
def test_a_density_proposal_needs_two_densities_and_an_approval_even_in_auto(mill, plc):
    first, second = two_swatches(mill)
    assert (first["outcome"], second["outcome"]) == ("noted", "proposed")
    assert plc.picks_per_cm == 28
    assert mill.do("approve", "--proposal", 1)["outcome"] == "refused"
    assert mill.do("approve", "--proposal", second["proposal"])["outcome"] == "sent"
    assert 24 <= plc.picks_per_cm < 28
    assert mill.do("approve")["outcome"] == "refused"
    assert mill.replay_agrees()


def test_status_says_why_a_proposal_cannot_be_approved_until_it_can(mill, plc):
    two_swatches(mill)
    plc.remote_allowed = False
    refused = mill.do("approve")
    assert "does not allow" in refused["reason"]
    assert refused["view"]["approval_refusal"] == refused["reason"]
    assert "cannot be approved" in call("status", mill.station).stdout
    plc.remote_allowed = True
    wait_for(lambda: "awaits approval" in call("status", mill.station).stdout)
    assert mill.do("approve")["outcome"] == "sent"


@pytest.mark.fault(20, "loom")
@on_both_links
def test_a_change_at_the_loom_cancels_the_proposal(mill, plc):
    two_swatches(mill)
    plc.picks_per_cm = 33
    assert mill.do("approve")["outcome"] == "refused"
    plc.selector = 5
    assert "on selector 5" in mill.do("loom cloth", sample=cloth(33))["reason"]
    assert plc.picks_per_cm == 33


@pytest.mark.fault(18, "loom")
def test_the_guard_refuses_what_the_limits_or_the_loom_forbid(mill, plc):
    mill.do("loom send")
    writes = len(plc.setting_writes)
    assert "outside the job" in mill.do("loom density", 41)["reason"]
    mill.do("loom density", 36)
    assert "Go there in steps" in mill.do("loom send")["reason"]
    mill.do("loom density", 32)
    assert "no selector 9" in mill.do("loom send", "--selector", 9)["reason"]
    plc.remote_allowed = False
    assert "does not allow" in mill.do("loom send")["reason"]
    plc.remote_allowed = True
    mill.do("hold")
    assert "holds" in mill.do("loom send")["reason"]
    mill.do("mode", "advise")
    mill.do("loom yarn", "weft", "--stock", "NAVY")
    assert "Give its selector" in mill.do("loom send")["reason"]
    assert len(plc.setting_writes) == writes


@pytest.mark.fault(6, "loom")
@pytest.mark.parametrize(
    ("fault", "latches"), [("lost_acknowledgement", False), ("exception", True)]
)
@on_both_links
def test_a_failed_write_is_read_back_and_never_repeated(mill, plc, fault, latches):
    plc.fail_next_setting_write(fault)
    assert mill.do("loom send")["outcome"] == "held"
    view = wait_for(lambda: (view := mill.do("status")["view"])["loom"] and view)
    assert (len(plc.setting_writes), bool(view["alarms"])) == (1, latches)
    assert mill.replay_agrees()


def test_nothing_is_sent_without_its_record(mill, plc):
    with closing(sqlite3.connect(mill.folder / "data" / "journal.sqlite")) as other:
        other.execute(FULL_DISK)
        assert mill.do("loom send")["outcome"] == "held"
    assert not plc.setting_writes


def test_a_dobby_waits_for_the_draft_for_a_hold_and_after_a_restart(studio, dobby):
    lifts = list(named_weave("twill_face", 8).lifts)

    with studio.running():
        studio.do("loom draft", "twill_face")
        wait_for(lambda: not studio.do("status")["view"]["alarms"])
        assert pedal_is_ignored(dobby)
        studio.do("loom send")
        wait_for(lambda: dobby.lifts)
        weave_picks(dobby, 1)
        studio.do("hold")
        assert pedal_is_ignored(dobby)
        studio.do("mode", "advise")
        wait_for(lambda: len(dobby.lifts) == 3)
    with studio.running(job=False):
        assert "last pick was 3" in studio.do("status")["view"]["alarms"][0]
        assert pedal_is_ignored(dobby)
        studio.do("loom pick")
        wait_for(lambda: len(dobby.lifts) == 4)
        assert studio.do("loom pick", 99)["outcome"] == "refused"
        studio.do("loom pick", 1)
        weave_picks(dobby, 1)
    assert dobby.lifts == [*lifts[:4], lifts[1]]
    assert studio.replay_agrees()


def test_a_striped_draft_gets_a_colour_per_area_and_is_saved_with_them(studio, tmp_path):
    plain = named_weave("plain", 8)
    palette = plain.palette | {3: (1.0, 0.0, 0.0)}
    write_wif(
        tmp_path / "in.wif", replace(plain, warp_colours=(1,) * 6 + (3,) * 2, palette=palette)
    )
    write_wif(tmp_path / "wide.wif", named_weave("plain", 16))
    with studio.running():
        main, stripe = studio.do("loom draft", tmp_path / "in.wif")["view"]["areas"]
        assert main["prediction"]
        assert stripe["prediction"] is None
        studio.do("loom yarn", "warp", "--stock", "scarlet", "--colour", 3)
        files = "--save", tmp_path / "out.wif", "--picture", tmp_path / "out.png"
        main, stripe = studio.do("loom draft", tmp_path / "in.wif", *files)["view"]["areas"]
        assert stripe["prediction"]["lab"][1] > main["prediction"]["lab"][1] + 10
        studio.do("loom draft", tmp_path / "wide.wif")
        assert "the loom has 8" in studio.do("loom send")["reason"]
    assert read_wif(tmp_path / "out.wif").measured_lab[3] == pytest.approx(
        STOCK["scarlet"], abs=0.01
    )
    assert (tmp_path / "out.png").read_bytes().startswith(b"\x89PNG")


def test_run_and_check_take_a_looms_files(stack, tmp_path, plc):
    shop = Shop(stack, tmp_path, link_text(plc))
    job = "--job", tmp_path / "job.toml"
    assert call("check", shop.station, *job).exit_code == 0
    assert not plc.writes
    with subprocess.Popen([*COMMAND, "run", shop.station, *job]) as process:
        try:
            wait_for(lambda: plc.heartbeat and plc.report, 30)
        finally:
            process.terminate()
    assert (process.returncode, plc.report, plc.setting_writes) == (0, None, [])


def test_the_demo_brings_an_off_shade_lot_in_and_reports_the_unreachable():
    command = [sys.executable, "-m", "chromaloop.console", "demo", "loom", "--json"]
    done = subprocess.run(command, input="", capture_output=True, text=True, env=as_on_windows())
    assert "The operator's page is at http://127.0.0.1:" in done.stderr
    result = json.loads(done.stdout)
    assert result["in_colour"] is result["unreachable_reported"] is True
    assert result["cloths"] >= 3  # a swatch, a trial, and an approved proposal
    assert result["last_cmc"] <= 1 < result["first_cmc"]


def test_a_dobby_keeps_its_draft_and_place_until_another_is_really_sent(studio, dobby):
    with studio.running():
        studio.do("loom draft", "satin_face")
        studio.do("loom send")
        wait_for(lambda: not studio.do("status")["view"]["alarms"])
        weave_picks(dobby, 3)
        assert studio.do("loom send")["view"]["last_pick"] == 3
        studio.do("loom draft", "plain")
        assert "another weave" in studio.do("loom cloth", sample=cloth(30))["reason"]
        with closing(sqlite3.connect(studio.folder / "data" / "journal.sqlite")) as other:
            other.execute(FULL_DISK)
            assert studio.do("loom send")["outcome"] == "held"
            other.execute("DROP TRIGGER full")
    (studio.folder / "job.toml").write_text(f'lot = "B"\n{JOB}')
    with studio.running():
        studio.do("loom pick")
        studio.do("loom resume")
        wait_for(lambda: not studio.do("status")["view"]["alarms"])
        weave_picks(dobby, 1)
    assert dobby.lifts == list(named_weave("satin_face", 8).lifts[:4])
    assert studio.replay_agrees()


@pytest.mark.fault(13, "loom")
def test_cloth_is_not_filed_under_settings_that_the_loom_does_not_have(mill, plc):
    assert mill.do("loom cloth", sample=cloth(22))["outcome"] == "refused"
    mill.do("loom send")
    plc.picks_per_cm = 0
    assert mill.do("loom cloth", sample=cloth(30))["outcome"] == "refused"
    assert mill.do("loom send")["outcome"] == "sent"


def test_no_pick_leaves_unsaved(studio, dobby, monkeypatch):
    news_may_pass, tell = threading.Event(), LoomLoop._tell
    delayed = []

    def tell_late(loop, news):
        """As if commands were ahead of it in the mailbox."""
        delayed.append(threading.Thread(target=lambda: news_may_pass.wait(9) and tell(loop, news)))
        delayed[-1].start()

    monkeypatch.setattr(LoomLoop, "_tell", tell_late)
    journal = studio.folder / "data" / "journal.sqlite"
    with studio.running(), closing(sqlite3.connect(journal)) as other:
        studio.do("loom send")
        wait_for(lambda: not studio.do("status")["view"]["alarms"])
        weave_picks(dobby, 1)
        studio.do("loom pick")  # which waits for that pick's save
        other.execute(FULL_DISK)
        dobby.pedal()
        wait_for(lambda: delayed)
        studio.do("loom density", 29)
        assert pedal_is_ignored(dobby)
        news_may_pass.set()
        assert "could not be saved" in wait_for(lambda: studio.do("status")["view"]["latched"])
        assert studio.do("loom resume")["outcome"] == "held"
        assert pedal_is_ignored(dobby)
        other.execute("DROP TRIGGER full")
        assert studio.do("loom resume")["view"]["alarms"] == []
        wait_for(lambda: len(dobby.lifts) == 2)
    assert studio.replay_agrees()


@pytest.mark.fault(41, "loom")
def test_a_hold_outlasts_restarts_in_any_mode_until_it_is_lifted(studio, dobby):
    with studio.running():
        studio.do("loom send")
        reason = studio.do("hold")["view"]["latched"]
        assert "An operator holds" in reason
    with studio.running(mode="auto"):
        assert "chromaloop loom resume" in call("status", studio.station).stdout
    with studio.running():
        view = studio.do("loom pick")["view"]
        assert view["latched"] == view["alarms"][0] == reason
        assert pedal_is_ignored(dobby)
        assert studio.do("loom resume")["view"]["latched"] is None
        wait_for(lambda: dobby.lifts)
    with studio.running():
        assert studio.do("status")["view"]["latched"] is None
        assert "In every mode" in studio.do("mode", "auto")["reason"]
    assert studio.replay_agrees()


@pytest.mark.parametrize(
    ("driver", "shafts", "limit"), [("seguin", "", "at most 32"), ("modbus", "shafts = 8", "8")]
)
def test_a_draft_with_too_many_shafts_is_not_sent(stack, tmp_path, plc, driver, shafts, limit):
    port = stack.enter_context(SerialLink(SimulatedSeguin(32))).port
    link = f'url = "{plc.url}"' if driver == "modbus" else f'port = "{port}"'
    shop = Shop(stack, tmp_path, f'driver = "{driver}"\n{link}\n{shafts}')
    write_wif(tmp_path / "wide.wif", named_weave("plain", 40))
    with shop.running():
        shop.do("loom draft", tmp_path / "wide.wif")
        assert f"shaft 40, and the loom has {limit}." in shop.do("loom send")["reason"]
    assert not plc.setting_writes


def test_a_yarns_name_stays_text_on_a_terminal(mill):
    (mill.folder / "yarns.csv").write_text("id,L,a,b\n[/b]\x1b[2J:star:,50,1,2\n")
    ranked = call("loom", "target", mill.station, "--lab", "60,0,0").stdout
    chosen = mill.do("loom yarn", "weft", "--stock", "[/b] [2J:star:")["reason"]  # as it is logged
    for said in (ranked, chosen, call("status", mill.station).stdout):
        assert "[/b] [2J:star:" in said
        assert "\x1b[2J" not in said


def test_refusals_name_no_option_since_the_page_shows_them_too(mill, plc):
    mill.do("loom yarn", "weft", "--stock", "navy")
    reasons = [mill.do("loom send")["reason"], mill.do("loom cloth", sample=cloth(30))["reason"]]
    (mill.folder / "yarns.csv").write_text("id;L;a;b\nsky;62,000;-5,400;1,000\nred;40.5;1;2\n")
    reasons.append(mill.do("loom yarn", "weft", "--stock", "sky")["reason"])
    assert "Save the stock as" in reasons[-1]
    assert not [reason for reason in reasons if " --" in reason]
