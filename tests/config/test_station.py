from pathlib import Path

import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.schema import RelativePath, Table
from chromaloop.config.station import load_station
from chromaloop.drivers.registry import make_instrument, make_press
from tests.config.files import STATION, edit, refusal


def station_from(folder, text=STATION):
    (folder / "station.toml").write_text(text)
    return load_station(folder / "station.toml")


def test_the_smallest_station_has_safe_defaults(tmp_path):
    station = station_from(tmp_path, edit(STATION, "[web]\nenabled = false\n", ""))
    assert station.press.inks == ("K", "C", "M", "Y")
    assert station.press.zone_1_side == "operator"
    assert station.measurement.conditions == Conditions("D50", 2, "T", "absolute", "M1", "white")
    limits = list(station.limits.model_dump().values())
    assert limits == [0, 100, 15, 60, 60, 500, True, 10, 100, 60, 60]
    assert (station.web.enabled, station.web.host, station.web.port) == (True, "127.0.0.1", 8470)


def test_paths_count_from_the_file_not_the_working_folder(tmp_path, monkeypatch):
    class Options(Table):
        path: RelativePath

    (tmp_path / "a").mkdir()
    (tmp_path / "a/station.toml").write_text(edit(STATION, 'data_dir = "data"', ""))
    monkeypatch.chdir(tmp_path)
    station = load_station("a/station.toml")
    assert station.data_dir == tmp_path / "a/data"
    assert station.instrument.options(Options).path == tmp_path / "a/scans"


def test_a_tilde_is_the_home_folder(tmp_path):
    assert station_from(tmp_path, edit(STATION, '"data"', '"~/d"')).data_dir == Path.home() / "d"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("= 15", "= 140", "[limits] max_step_pct: 140 is above the maximum of 100. Lower it."),
        ("= 15", "= 0.15", "[limits] max_step_pct: 0.15 is below the minimum of 0.5. Raise it."),
        ("= 15", "= nan", "[limits] max_step_pct: nan is not a finite number."),
        ("= 32.5", "= inf", "[press] zone_width_mm: inf is not a finite number."),
        ("= 15", "= true", "[limits] max_step_pct: true and false are not numbers."),
        ("zones = 4", "zones = true", "[press] zones: true and false are not numbers."),
        ("zones = 4", "zones = 4.5", "[press] zones: 4.5 is not a whole number."),
        ("zones = 4", "zones = 65", "[press] zones: 65 is above the maximum of 64."),
        ("zones = 4", "", "[press] zones: this key is missing. Add it, as in zones = 32."),
        ("zones = 4", "zone = 4", '[press] zones: this key is missing, but there is a "zone".'),
        ("= 32.5", '= "32,5"', '[press] zone_width_mm: "32,5" is not a number.'),
        ("= 32.5", "= 3.25", "[press] zone_width_mm: 3.25 is below the minimum of 10."),
        ("max_step_pct", "max_step", "[limits] max_step: unknown key. Did you mean max_step_pct?"),
        ("[limits]", "[Limits]", "Limits: unknown key. Did you mean limits?"),
        (
            "[limits]",
            "",
            "[measurement] max_step_pct: this key does not belong here. Move it under",
        ),
        ("enabled = false", "colour = 1", "[web] colour: unknown key. Remove it, or use one of: e"),
        ("enabled = false", 'mode = "auto"', "[web] mode: a file cannot set the mode"),
        ('data_dir = "data"', 'mode = "auto"', "mode: a file cannot set the mode"),
        ('"T"', '"A"', '[measurement] density_status: "A" is not one of the choices. Use "T" or'),
        ('"K", "C"', '"K", 185', "[press] inks, value 2: 185 is not text."),
        ('"K", "C"', '"K", "Paper"', '[press] inks, value 2: "paper" means bare paper'),
        ('"K", "C", "M", "Y"', '""', "[press] inks, value 1: this has 0 characters."),
        ('"K", ', '"K", ' * 10, "[press] inks: this has more than 12 values."),
        ('["K", "C", "M", "Y"]', '"KCMY"', '[press] inks: "KCMY" is not a list.'),
        ('"data"', r'"D:\new\table"', "data_dir: this holds a tab, line break"),
        ("= 15", "= 15\nmin_key_pct = 100", "[limits] max_key_pct: 100 is not above min_key_pct"),
        ('"T"', '"T"\nscan_delay_impressions = 600', "[limits] max_scan_age_impressions: 500 is"),
    ],
)
def test_a_mistake_takes_one_line_with_file_key_and_remedy(tmp_path, old, new, expected):
    [line] = refusal(tmp_path, edit(STATION, old, new)).splitlines()
    assert line.startswith(f"station.toml, {expected}")


def test_all_mistakes_are_reported_together(tmp_path):
    text = edit(STATION, "= 15", "= 140\nmin_key_pct = 50\nmax_key_pct = 40")
    text = edit(edit(text, "= false", "= 3"), 'name = "Press 1"', "")
    lines = refusal(tmp_path, text + '[bar]\nzones = [["Cyna"], [], [], []]').splitlines()
    assert [line.split(": ")[0].removeprefix("station.toml, ") for line in lines] == [
        "name",
        "[limits] max_key_pct",
        "[limits] max_step_pct",
        "[web] enabled",
        "[bar] zones, value 1",
    ]


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ('zone_1_sied = "drive"', "[press] zone_1_sied: unknown key. Did you mean zone_1_side?"),
        ('mode = "auto"', "[press] mode: a file cannot set the mode"),
        ("timeout_s = true", "[press] timeout_s: true and false are not numbers."),
        (
            "heartbeat = 30",
            "[press] heartbeat: this key does not belong here. Move it under [press.map]",
        ),
        (
            "[press.map]\nhartbeat = 30",
            "[press.map] hartbeat: unknown key. Did you mean heartbeat?",
        ),
    ],
)
def test_a_drivers_own_keys_are_explained_in_the_same_way(tmp_path, extra, expected):
    station = station_from(tmp_path, edit(STATION, "= 32.5", f"= 32.5\n{extra}"))
    make_instrument(station.instrument)
    with pytest.raises(InputError) as caught:
        make_press(station.press)
    assert str(caught.value).startswith(f"{station.path}, {expected}")
