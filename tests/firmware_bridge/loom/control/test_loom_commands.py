"""What the weaver's commands and `check` refuse, and what they do not claim."""

from dataclasses import replace

import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.colorimetry.screen import hex_to_lab
from chromaloop.config.errors import InputError
from chromaloop.console import api
from chromaloop.drivers.files.wif import read_wif, write_wif
from chromaloop.simulators.looms.seguin import SimulatedSeguin
from chromaloop.simulators.serial_link import SerialLink
from tests.console.commands.running import call
from tests.firmware_bridge.loom.shop import JOB, Shop


@pytest.fixture
def shop(stack, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    port = stack.enter_context(SerialLink(SimulatedSeguin(4))).port
    return Shop(stack, tmp_path, f'driver = "seguin"\nport = "{port}"\nshafts = 4')


def test_a_draft_that_is_refused_changes_neither_the_weave_nor_a_file(shop):
    stock = (shop.folder / "yarns.csv").read_bytes()
    with shop.running():
        for arguments, remedy in [
            ("twill_face --picture yarns.csv", "End it in .png"),
            ("twill_face --picture no/p.png", "Check the folder"),
            ("twill_face --save no/d.wif", "Check the folder"),
            ("twill_face --save d.csv", "End it in .wif"),
            ("twill", "plain, twill_face, twill_back"),
            ("twill.wif", "cannot be read"),
        ]:
            with pytest.raises(InputError, match=remedy):
                shop.do("loom draft", *arguments.split())
        assert shop.do("loom draft", "satin_face", "--picture", "p.png")["outcome"] == "refused"
        assert shop.do("status")["view"]["plan"]["weave"] == "plain"
    assert (shop.folder / "yarns.csv").read_bytes() == stock
    assert not (shop.folder / "p.png").exists()


@pytest.mark.parametrize("lab", ["50,151,0", "50,0,-151", "101,0,0", "50,nan,0"])
def test_a_target_beyond_a_job_files_range_is_refused(shop, lab):
    with pytest.raises(InputError, match="is not a colour"):
        shop.do("loom target", "--lab", lab)


def test_a_target_may_be_hex(shop):
    with shop.running():
        target = shop.do("loom target", "--lab", "#aabbcc")["view"]["plan"]["target"]
    assert target["lab"] == pytest.approx(hex_to_lab(["#aabbcc"], "D65", 10)[0])


def test_the_law_does_not_rule_out_the_templates_own_target(shop):
    call("init", "loom", "new")
    for name in ("job.toml", "yarns.csv"):
        (shop.folder / "new" / name).replace(shop.folder / name)
    with shop.running():
        ranked = shop.do("loom target")
    assert ranked["reachable"] is None
    assert "unreachable" not in ranked["reason"]
    assert "weave a swatch" in ranked["reason"]


def test_check_notes_a_model_that_the_job_does_not_use(shop):
    api.train("fabric", api.simulate_table("fabric", 60), "one.onnx", method="law")
    for weft, is_noted in (("sky", True), ("ecru", False)):
        job = JOB.replace('weft = "sky"', f'weft = "{weft}"\nmodel = "one.onnx"')
        (shop.folder / "job.toml").write_text(job)
        result = call("check", shop.station, "--job", "job.toml")
        assert result.exit_code == 0
        assert (f"not used for {weft} on ecru" in result.stdout) == is_noted


def test_check_leaves_a_running_stations_devices_alone(shop):
    assert "ok      loom" in call("check", shop.station).stdout
    assert not (shop.folder / "data").exists()
    with shop.running():
        result = call("check", shop.station)
    assert result.exit_code == 0
    assert "note    loom: Not tried, because this station is running" in result.stdout
    assert "ok      loom" in call("check", shop.station).stdout


def test_a_drafts_colour_numbers_are_its_own(shop):
    plain = named_weave("plain", 4)
    write_wif(shop.folder / "one.wif", replace(plain, weft_colours=(1, 1)))
    palette = plain.palette | {3: (1.0, 0.0, 0.0)}
    write_wif(shop.folder / "stripe.wif", replace(plain, weft_colours=(2, 3), palette=palette))
    with shop.running():
        shop.do("loom draft", "stripe.wif")
        shop.do("loom yarn", "weft", "--stock", "navy", "--colour", 3)
        assert list(shop.do("loom draft", "stripe.wif")["view"]["plan"]["yarns"]) == ["3"]
        absent = shop.do("loom yarn", "weft", "--stock", "navy", "--colour", 9)
        assert "has no colour 9" in absent["reason"]
        assert shop.do("loom send", "--selector", 2)["outcome"] == "refused"
        shop.do("loom send")
        shop.do("loom pick", 1)
        shown = call("status", shop.station).stdout
        assert "stripe.wif" in shown
        assert "Pick 1 takes sky (colour 2). Pick 2 takes navy (colour 3)." in shown
        plan = shop.do("loom draft", "one.wif", "--save", "saved.wif")["view"]["plan"]
    assert (plan["yarns"], plan["draft_file"]) == ({}, "one.wif")
    saved = read_wif(shop.folder / "saved.wif")
    for role, numbers in (("warp", saved.warp_colours), ("weft", saved.weft_colours)):
        assert saved.measured_lab[numbers[0]] == pytest.approx(
            plan[role]["colour"]["lab"], abs=0.01
        )
