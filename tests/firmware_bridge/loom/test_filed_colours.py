"""Colours that are typed, read from a file, or taken from the `folder` instrument."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.loom import load_loom_station
from chromaloop.console.web.loom_backend import LoomBackend
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.loom.links.instrument_watch import InstrumentWatch
from chromaloop.workflows.measuring import filed_colour
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import Shop
from tests.firmware_bridge.press.rig import wait_for


def shop_with(stack, folder, instrument):
    shop = Shop(stack, folder, 'driver = "manual"')
    shop.station.write_text(re.sub(r"\[instrument\][^[]*", instrument, shop.station.read_text()))
    return shop


def cgats(lightness, keywords=""):
    return (
        f"CGATS.17\n{keywords}\nBEGIN_DATA_FORMAT\nSAMPLE_ID LAB_L LAB_A LAB_B\nEND_DATA_FORMAT\n"
        f"BEGIN_DATA\nR1 {lightness} 1 2\nEND_DATA\n"
    )


def refusal(*arguments):
    with pytest.raises(InputError) as raised:
        call("loom", *arguments)
    return str(raised.value)


def test_a_station_with_no_instrument_takes_typed_and_filed_colours(stack, tmp_path):
    shop, file = shop_with(stack, tmp_path, ""), tmp_path / "rolls.csv"
    file.write_bytes("id;L;a;b\nÉcru;80,5;1;9\nR2;50,5;1;2\n".encode("cp1252"))
    named = (file, "--encoding", "cp1252", "--sample")
    assert call("check", shop.station).exit_code == 0
    assert InstrumentWatch(load_loom_station(shop.station), print)._look() is None
    with shop.running() as loop:
        assert call("loom", "yarn", shop.station, "warp", *named, "Écru").exit_code == 0
        warp = loop.ask().view.plan.warp
        assert (warp.id, warp.colour.lab) == ("Écru", (80.5, 1, 9))
        shop.do("loom target", *named, "r2")
        shop.do("loom confirm")
        assert shop.do("loom cloth", "--lab", "50.5,1,2")["grade"]["difference"] == 0
        shop.do("loom keep")
        assert not shop.do("loom cloth", *named, "Écru")["grade"]["passed"]
        shop.do("loom keep")
        assert shop.do("loom identify", "--lab", "60,0,0")["nearest"]
        assert "holds 2 samples" in refusal("cloth", shop.station, *named[:-1])
        assert "no sample" in refusal("cloth", shop.station, *named, "R3")
        assert "together" in refusal("cloth", shop.station, file, "--lab", "1,2,3")
        assert "no instrument" in refusal("cloth", shop.station)
        file.write_text(cgats(50, 'ILLUMINANT "D50"\nOBSERVER "2"'))
        assert "D50" in refusal("cloth", shop.station, file)
        assert len(loop.ask().view.plan.swatches) == 2
    assert call("backup", shop.station, "--out", tmp_path / "copy.zip").exit_code == 0


def test_a_qtx_file_gives_its_standard_as_the_target_and_its_batch_as_the_cloth(stack, tmp_path):
    def section(kind, key, reflectance):
        return (
            f"[{kind}_DATA 0]\n{key}_NAME={kind}\n{key}_REFLPOINTS=31\n{key}_REFLINTERVAL=10\n"
            f"{key}_REFLLOW=400\n{key}_R={','.join([str(reflectance)] * 31)}\n"
        )

    shop, file = shop_with(stack, tmp_path, ""), tmp_path / "roll.qtx"
    file.write_text(section("STANDARD", "STD", 18.4) + section("BATCH", "BAT", 28.1))
    with shop.running() as loop:
        shop.do("loom target", file)
        shop.do("loom cloth", file)
        shop.do("loom keep")
        plan = loop.ask().view.plan
    lightness = plan.target.lab[0], plan.swatches[0].colour.lab[0]
    assert lightness == pytest.approx((50, 60), abs=0.1)


def test_the_folder_gives_only_a_fresh_file_of_the_stations_conditions(
    stack, tmp_path, monkeypatch
):
    shop = shop_with(stack, tmp_path, '[instrument]\ndriver = "folder"\npath = "in"\n')
    assert call("check", shop.station).exit_code == 0
    inbox, loop = tmp_path / "in", stack.enter_context(shop.running())
    page = LoomBackend(loop, load_loom_station(shop.station), tmp_path)
    pool = stack.enter_context(ThreadPoolExecutor())

    def asking():
        return page.look()["instrument"]["asking"] or ""

    def measure():
        waiting = pool.submit(page.handle_command, {"action": "cloth", "measure": True})
        wait_for(asking)
        return waiting

    (inbox / "before.txt").write_text(cgats(10))
    waiting = measure()
    assert "Another step" in refusal("cloth", shop.station)
    (old := tmp_path / "old.txt").write_text(cgats(20))
    os.utime(old, (old.stat().st_mtime - 3600,) * 2)
    old.rename(inbox / "old.txt")
    wait_for(lambda: "old.txt is left out" in asking())
    (inbox / "fresh.txt").write_text(cgats(30))
    waiting.result()
    page.handle_command({"action": "keep"})

    waiting = measure()
    (inbox / "other.txt").write_text(cgats(40, 'ILLUMINANT "D50"\nOBSERVER "2"'))
    with pytest.raises(InputError, match=r"other\.txt.*D50"):
        waiting.result()
    monkeypatch.setattr(filed_colour, "UNATTENDED_PATIENCE_S", 0.1)
    with pytest.raises(DeviceError, match="No fresh file"):
        page.handle_command({"action": "cloth", "measure": True})
    assert [swatch.colour.lab[0] for swatch in loop.ask().view.plan.swatches] == [30]
