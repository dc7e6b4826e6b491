import csv
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest
from typer.testing import CliRunner

from chromaloop.colorimetry.readings import Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.console import bench
from chromaloop.console.cli import app
from chromaloop.console.keyboard import Keyboard
from chromaloop.drivers.errors import CalibrationError, LinkError
from chromaloop.drivers.files.read import read_table
from chromaloop.firmware_bridge import remote
from chromaloop.simulators.cm700d import SimulatedCm700d
from chromaloop.simulators.dtp41 import SimulatedDtp41
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.serial_link import SerialLink
from chromaloop.simulators.spectrolino import SimulatedSpectrolino
from chromaloop.simulators.xrite500 import SimulatedXrite528

DEVICES = {
    "cm700d": SimulatedCm700d,
    "dtp41": SimulatedDtp41,
    "spectrolino": SimulatedSpectrolino,
    "xrite528": SimulatedXrite528,
}
[CYAN] = builtin_inks(["C"])


def grey(reflectance):
    return Spectra(CYAN.wavelengths_nm, np.full((1, len(CYAN.wavelengths_nm)), reflectance))


class Person(Keyboard):
    """Reacts to each message that matches the next step: types its text, or does its action."""

    def __init__(self, steps):
        heard, self._hands = os.pipe()
        self._stream = os.fdopen(heard, "rb", 0)
        super().__init__(self._stream, attended=True)
        self.steps = list(steps)

    def prompt(self, text):
        super().prompt(text)
        if not self._react(text):
            self.type("q")

    def tell(self, text):
        super().tell(text)
        self._react(text)

    def type(self, text):
        os.write(self._hands, f"{text}\n".encode())

    def leave(self):
        os.close(self._hands)
        self._stream.close()

    def _react(self, text):
        if due := self.steps and re.search(self.steps[0][0], text):
            for action in self.steps.pop(0)[1:]:
                self.type(action) if isinstance(action, str) else action()
        return due


class Desk:
    def __init__(self, folder, stack, monkeypatch):
        self.station, self.table = folder / "station.toml", folder / "table.csv"
        self._stack, self._monkeypatch = stack, monkeypatch

    def plug(self, driver, keys=""):
        self.device = DEVICES[driver]()
        self.device.place(grey(0.5))
        self.link = self._stack.enter_context(SerialLink(self.device))
        self.station.write_text(
            f'[instrument]\ndriver = "{driver}"\nport = "{self.link.port}"\n{keys}'
        )
        return self.device

    def placing(self, spectra):
        return lambda: self.device.place(spectra)

    def run(self, *arguments, piped="", person=None):
        with self._monkeypatch.context() as patch:
            if person is not None:
                person = Person(person)
                self._stack.callback(person.leave)
                patch.setattr(Keyboard, "of_standard_input", lambda: person)
            result = CliRunner().invoke(app, list(map(str, arguments)), piped, None, False)
        assert person is None or not person.steps, result.output
        return result

    def measure(self, *options, **answers):
        return self.run("measure", self.station, "--out", self.table, *options, **answers)

    def column(self, name):
        return read_table(self.table).texts(name)

    def greys(self):
        return read_table(self.table).readings().spectra.reflectance.mean(axis=1).round(3).tolist()


@pytest.fixture
def desk(tmp_path, monkeypatch):
    with ExitStack() as stack:
        yield Desk(tmp_path, stack, monkeypatch)


def test_an_inking_series_trains_a_model_under_the_recorded_conditions(desk, tmp_path):
    desk.plug("spectrolino", '[measurement]\nbacking = "black"\ndensity_status = "E"')
    solids = [CYAN.spectra(np.array([film])) for film in np.linspace(0.6, 1.5, 12)]
    desk.measure("--set", "ink=C", person=[("Place", desk.placing(s), "") for s in solids])
    paper = desk.placing(CYAN.spectra(np.zeros(1)))
    desk.measure(person=[("Place", paper, "white"), ("ink of white", "paper")])

    trained = desk.run("train", "ink", desk.table, "--out", tmp_path / "ink.onnx", "--json")
    card = json.loads(trained.stdout)
    [ink] = card["inks"]
    assert (ink["name"], ink["rows"]) == ("C", 12)
    assert ink["validation"]["rmse"] < 0.02
    wanted = {"condition": "M0", "backing": "black", "density_status": "E"}
    assert wanted.items() <= card["conditions"].items()


def test_a_script_pipes_names_and_columns_and_the_table_keeps_its_illuminant(desk):
    desk.plug("cm700d", "readings = 2").place(solid := CYAN.spectra(np.ones(1)))
    options = ("--ask", "dose", "--set", "lot=7")
    first = desk.measure(
        *options, "--illuminant", "D65", "--observer", 10, piped="=[b]A1\n1,5\n\n\n"
    )
    second = desk.measure(*options, "--json", piped="é, 2\n-\nunfinished\n")

    assert desk.column("id") == ["=[b]A1", "2", "é, 2"]
    assert "\n'=[b]A1," in desk.table.read_text(encoding="utf-8")
    assert "=[b]A1  Lab " in first.stdout
    assert "unfinished is not saved" in second.stderr
    table = read_table(desk.table)
    np.testing.assert_equal(table.numbers("dose"), [1.5, 1.5, np.nan])
    readings, true_lab = table.readings(), spectra_to_lab(solid, "D65", 10)[0]
    assert readings.declared["geometry"] == "di:8"
    assert "condition" not in readings.declared
    np.testing.assert_allclose(readings.lab, [true_lab] * 3, atol=0.1)
    np.testing.assert_allclose(json.loads(second.stdout)["added"][0]["lab"], true_lab, atol=0.1)


def test_each_row_is_in_the_file_before_the_next_prompt(desk):
    desk.plug("dtp41")
    seen = []
    desk.measure(person=[("Place", "a"), ("Place", lambda: seen.extend(desk.column("id")), "q")])
    assert seen == ["a"]


def test_button_readings_are_averaged_and_a_slip_is_measured_again(desk):
    press = desk.plug("spectrolino", "readings = 2").press_button
    desk.measure(
        person=[
            ("Place a sample", press),
            ("2 of 2", desk.placing(grey(0.8)), press),
            ("slipped",),
            ("Place the sample again", desk.placing(grey(0.50)), press),
            ("2 of 2", desk.placing(grey(0.52)), press),
            ("Name", press, "a"),
            ("not asked for",),
        ]
    )
    assert (desk.column("id"), desk.greys()) == (["a"], [0.51])


def test_a_densitometer_gives_a_table_of_densities(desk):
    device = desk.plug("xrite528")
    device.filters = "C"
    desk.measure(person=[("Place", "a"), ("button on a", device.press_button)])
    np.testing.assert_equal(read_table(desk.table).readings().density, [[0.3, *[np.nan] * 3]])


def test_a_list_is_worked_through_and_taken_up_again(desk, tmp_path):
    desk.plug("dtp41")
    listed = tmp_path / "list.csv"
    listed.write_text("ID;red;blue\na;1,250;0\nb;0,5;2\nc;0;3\n")
    desk.measure("--samples", listed, piped="\ns\n")
    desk.device.place(grey(0.2))
    desk.measure("--samples", listed, person=[(r"b \(2 of 3", "what"), ("b", ""), ("c", "")])
    assert (desk.column("id"), desk.greys()) == (["a", "b", "c"], [0.5, 0.2, 0.2])
    assert read_table(desk.table).numbers("red").tolist() == [1.25, 0.5, 0]


def test_one_list_serves_for_each_ink(desk, tmp_path):
    desk.plug("cm700d")
    (listed := tmp_path / "list.txt").write_text("id\nlight\ndark\n")
    for ink in "CMC":
        desk.measure("--samples", listed, "--set", f"ink={ink}", piped="\n\n")
    assert desk.column("ink") == ["C", "C", "M", "M"]


def test_a_table_whose_rows_were_deleted_starts_again(desk):
    desk.plug("cm700d")
    desk.measure(piped="a\n")
    desk.table.write_text(desk.table.read_text().splitlines()[0])
    desk.measure(piped="b\n")
    assert desk.column("id") == ["b"]


def test_an_unplug_and_a_lapsed_calibration_lose_nothing(desk):
    device = desk.plug("cm700d")
    desk.measure(
        person=[
            ("Place", desk.link.unplug, "a"),
            ("Waiting for it", desk.link.replug, lambda: setattr(device, "calibrated", False)),
            ("Place a again", ""),
            ("zero calibration", ""),
            ("white calibration cap", desk.placing(grey(0.9)), ""),
            ("Place a again", desk.placing(grey(0.3)), ""),
        ]
    )
    assert (desk.column("id"), desk.greys()) == (["a"], [0.3])


def test_a_script_outlasts_a_short_unplug_but_not_a_long_one(desk, monkeypatch):
    desk.plug("cm700d")

    def pull_the_cable(data):
        if len(data) > 150:  # a spectrum
            desk.link.distort = lambda data: data
            desk.link.unplug_after(20)
            back.start()
        return data

    desk.link.distort, back = pull_the_cable, threading.Timer(0.2, desk.link.replug)
    assert "Connected again" in desk.measure(piped="a\nb\n").stderr
    monkeypatch.setattr(bench, "UNATTENDED_PATIENCE_S", 0.2)
    desk.link.distort, back = pull_the_cable, threading.Thread()
    with pytest.raises(LinkError):
        desk.measure(piped="c\n")
    assert desk.column("id") == ["a", "b"]


def test_a_script_never_calibrates_on_a_sample(desk):
    desk.plug("dtp41").calibrated = False
    with pytest.raises(CalibrationError):
        desk.measure(piped="a\nb\nc\n")
    assert not desk.device.calibrated
    assert not desk.table.exists()
    desk.measure("--calibrate", piped="\na\n")
    assert desk.column("id") == ["a"]


def test_calibrate_tries_again_and_fails_if_it_is_left_unfinished(desk):
    device = desk.plug("cm700d")
    device.calibrated = False
    assert desk.run("calibrate", desk.station, piped="\n").exit_code == 1
    assert not device.calibrated
    device.next_fault = "ER11"
    steps = [("zero", ""), ("ER11",), ("zero calibration", ""), ("white", "")]
    assert desk.run("calibrate", desk.station, person=steps).exit_code == 0
    assert device.calibrated


@pytest.mark.parametrize(
    ("driver", "keys", "options", "message"),
    [
        ("spectrolino", "", [], "instrument is cm700d, but"),
        ("cm700d", 'specular = "excluded"', [], "it is cm700d specular=excluded"),
        ("cm700d", '[measurement]\nbacking = "black"', [], "backing is white"),
        ("cm700d", "", ["--illuminant", "A"], "illuminant is D50"),
        ("cm700d", "", ["--ask", "lot"], "has no column 'lot'"),
        ("cm700d", "", ["--ask", "R400"], "the measurement fills"),
        ("cm700d", "", ["--ask", "Ink"], "given twice"),
        ("cm700d", "", ["--set", "lot"], "as in --set ink=C"),
        ("cm700d", "[measurment]", [], "Did you mean"),
        ("cm700d", "readings = 0", [], r"\[instrument\] readings"),
    ],
)
def test_what_does_not_fit_is_refused_before_connecting(desk, driver, keys, options, message):
    desk.plug("cm700d")
    desk.measure("--set", "ink=C", piped="a\n")
    before = desk.table.read_bytes()
    desk.plug(driver, keys)
    desk.link.unplug()
    with pytest.raises(InputError, match=message):
        desk.measure("--set", "ink=C", *options, piped="b\n")
    assert desk.table.read_bytes() == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [(",M0,", ",M2,", "condition is M2"), ("R730", "R740", "only one of them has R730")],
)
def test_what_only_a_reading_shows_is_refused_before_writing(desk, old, new, message):
    desk.plug("spectrolino")
    desk.measure(piped="a\n")
    desk.table.write_text(before := desk.table.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        desk.measure(piped="b\n")
    assert desk.table.read_text() == before


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"id,L,a,b\nx,50,0,0\n", "instrument is not recorded"),
        ("id,L,a,b\nx,50,0,0\n".encode("utf-16"), "not CSV in UTF-8"),
        (b"id,L,a,b\nx,50,0,0\ny,5", "line 3"),
    ],
)
def test_another_file_is_left_alone(desk, content, message):
    desk.plug("dtp41")
    desk.table.write_bytes(content)
    with pytest.raises(InputError, match=message):
        desk.measure(piped="a\n")
    assert desk.table.read_bytes() == content


def test_rows_follow_a_table_that_a_spreadsheet_saved_meanwhile(desk):
    def save_from_a_spreadsheet():
        head, _, row = csv.reader(desk.table.read_text().splitlines())
        pairs = zip(head, row, strict=True)
        row = [f"{float(x) * 100:g}" if name[0] == "R" else x for name, x in pairs]
        lines = ["Dye trials", ";".join(head[::-1]), ";".join(row[::-1]).replace(".", ",")]
        desk.table.write_text("\n".join(lines), encoding="utf-8-sig")

    desk.plug("dtp41")
    last = ("Place", save_from_a_spreadsheet, desk.placing(grey(0.2)), "c;d")
    desk.measure(person=[("Place", "a"), ("Place", "Total"), ("Place", "b"), last])
    assert (desk.column("id"), desk.greys()) == (["b", "c;d"], [0.5, 0.2])
    assert "." not in desk.table.read_text(encoding="utf-8")


def test_a_full_disk_leaves_no_half_row_and_the_sample_is_kept(desk, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    desk.plug("dtp41")
    fsync = os.fsync
    desk.measure(
        person=[
            ("Place", "a"),
            ("Place", lambda: monkeypatch.setattr(os, "fsync", full), "b"),
            ("b is not saved yet.*No space", lambda: monkeypatch.setattr(os, "fsync", fsync), ""),
        ]
    )
    assert desk.column("id") == ["a", "b"]


@pytest.mark.parametrize("command", [["calibrate"], ["measure", "--out", "t.csv"]])
def test_a_running_station_or_a_folder_is_refused(desk, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    desk.plug("dtp41")
    with remote.claim(tmp_path / "data"), pytest.raises(InputError, match="already running"):
        desk.run(*command, desk.station)
    desk.station.write_text('[instrument]\ndriver = "folder"\npath = "."\n[press]\nzones = 0')
    with pytest.raises(InputError, match="name a spot instrument"):
        desk.run(*command, desk.station)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_the_swatch_and_a_double_enter_measures_once(desk):
    desk.plug("dtp41").place(grey(0.184))
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "chromaloop.console", "measure", desk.station, "--out"]
    colours = {"TERM": "xterm", "COLORTERM": "truecolor", "NO_COLOR": ""}
    ends = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen([*command, desk.table], env=os.environ | colours, **ends) as process:
        os.close(terminal)
        shown = b""
        for prompt, keys in ((b"[1]: ", b"a\n\n"), (b"[2]: ", b"q\n")):
            while prompt not in shown:
                shown += os.read(screen, 4096)
            os.write(screen, keys)
    os.close(screen)
    assert process.returncode == 0
    assert b"48;2;119;119;119m" in shown
    assert desk.column("id") == ["a"]
