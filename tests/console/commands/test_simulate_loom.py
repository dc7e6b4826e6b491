"""The files of `init loom`, with the simulators that they name."""

import re
from contextlib import closing

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomSection, check_job_fits, load_any_station, load_loom_job
from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.machines.loom_contract import ColourReport, LoomSettings
from chromaloop.drivers.registry import make_instrument, make_loom
from chromaloop.firmware_bridge.loom.colour.yarns import read_stock
from tests.console.commands.running import run, simulating
from tests.drivers.wire import needs_pty


def load(folder):
    station, job = load_any_station(folder / "station.toml"), load_loom_job(folder / "job.toml")
    make_instrument(station.instrument)
    make_loom(station.loom)
    check_job_fits(station, job)
    yarns = read_stock(station.stock, station.measurement.conditions)
    stock = {yarn.id: yarn.colour.lab for yarn in yarns}
    assert {job.warp, job.weft, *job.selectors, *job.yarns.values()} <= stock.keys()
    return station, job, stock


def test_every_commented_line_works_when_switched_on_and_shows_the_true_default(tmp_path):
    assert list(run("init", "loom", tmp_path)) == ["station", "job", "yarns"]
    assert len(list(tmp_path.iterdir())) == 3
    station, job, _ = load(tmp_path)
    for path in tmp_path.glob("*.toml"):
        text = re.sub(r"(?m)^weave = .*", "", path.read_text())
        path.write_text(re.sub(r"(?m)^# (?=\w+ = |\[)", "", text))
    station_after, job_after, _ = load(tmp_path)
    assert (station.mqtt, station_after.mqtt.address) == (None, ("broker.example", 8883))
    assert station_after.model_dump(exclude={"mqtt"}) == station.model_dump(exclude={"mqtt"})
    assert (job_after.tolerance.model_dump(), job_after.lot) == (job.tolerance.model_dump(), "A12")


def test_a_stock_is_never_replaced(tmp_path):
    (tmp_path / "yarns.csv").write_text("mine")
    with pytest.raises(InputError, match=r"yarns\.csv: .* replaces nothing"):
        run("init", "loom", tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@needs_pty
@pytest.mark.parametrize("sample", ["sky", "Ecru + sky @ 25"])
def test_the_example_colours_are_what_the_instrument_measures(tmp_path, sample):
    run("init", "loom", tmp_path)
    station, job, stock = load(tmp_path)
    link, table = tmp_path / "tty", tmp_path / "measured.csv"
    text = station.path.read_text().replace("readings = 3", "readings = 1")
    station.path.write_text(text.replace("/tmp/spectro", str(link)))
    with simulating("cm700d", "--link", link, "--cloth", sample):
        run("measure", station.path, "--out", table, typed="a\n")
    [measured] = read_stock(table, station.measurement.conditions)
    assert measured.colour.lab == pytest.approx(stock.get(sample, job.target), abs=0.1)


@pytest.mark.parametrize("sample", ["", "teal", "sky@22", "sky+navy@0", "sky+navy@22,5"])
def test_an_unknown_sample_is_explained(sample):
    with pytest.raises(InputError, match="The yarns are ecru"):
        run("simulate", "cm700d", "--cloth", sample)


@needs_pty
@pytest.mark.parametrize("driver", ["seguin", "toika"])
def test_a_dobby_asks_for_picks_and_prints_them(driver):
    with simulating(driver, "--every", 0.05) as (said, log):
        section = LoomSection(driver=driver, port=said["port"], shafts=said["shafts"])
        with closing(make_loom(section)) as loom:
            loom.open()
            try:
                request = loom.next_request(5)
            except LinkError:  # a press that began before the port had its rate is noise
                loom.close()
                loom.open()
                request = loom.next_request(5)
            assert request.forward
            loom.send_lift(0x8005)
            assert log.readline() == b"Lift 1: shafts 1 3 16\n"


@needs_pty
def test_the_plc_prints_what_it_is_sent():
    with simulating("modbus-loom", "--port", 0) as (said, log):
        with closing(make_loom(LoomSection(driver="modbus", url=said["url"]))) as loom:
            loom.open()
            loom.write_settings(LoomSettings(2, 24.5))
            loom.write_report(ColourReport((60, 0.2, -0.5), 1.4, passed=False))
        line = next(line for line in log if b"Lab" in line).decode().strip()
    assert line == "Selector 2, 24.5 picks per cm. Lab 60.00 0.20 -0.50, difference 1.40, fail."
