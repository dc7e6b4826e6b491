"""Writes the shipped, commented files of a station, filled in with a person's answers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path

import tomlkit
from tomlkit.items import Table

from chromaloop.config.inks import INK_NAMES
from chromaloop.config.saving import Kind, make_folder, save_bytes, saving

PLC_LINKS = ("modbus", "opcua")
_FILES = {"press": ("station.toml", "job.toml"), "loom": ("station.toml", "job.toml", "yarns.csv")}
_COMMENT_COLUMN = 34
_LOOM_SIMULATORS = re.compile(r"#\n# As it stands.*\n(#  .*\n)+")


@dataclass(frozen=True)
class Answers:
    """What a person says about a station. From `inks` on, the fields are a press's."""

    machine: str
    driver: str
    instrument: str
    address: str = ""  # of the machine's link
    port: str = ""  # of the instrument
    shafts: int = 16
    inks: tuple[str, ...] = ("K", "C", "M", "Y")
    densities: Mapping[str, float] = field(default_factory=dict)  # the targets, by ink
    zones: int = 4
    zone_width_mm: float = 32.5
    aim: str = "FOGRA51"
    key_scale: float = 100
    sweep_scale: float = 100

    @property
    def unused_units(self) -> list[int]:
        """The units, from 1, that repeat an ink or have a spot ink with no target."""
        return [
            index + 1
            for index, ink in enumerate(self.inks)
            if ink in self.inks[:index] or not (ink in INK_NAMES or ink in self.densities)
        ]


EXAMPLES = {  # what the templates say
    "press": Answers("press", "modbus", "folder", "tcp://127.0.0.1:5020"),
    "loom": Answers("loom", "seguin", "cm700d", "/tmp/loom", "/tmp/spectro"),
}


def template(kind: str, name: str) -> bytes:
    return (files("chromaloop.config") / "templates" / kind / name).read_bytes()


def station_files(answers: Answers) -> dict[str, bytes]:
    kind = answers.machine
    contents = {name: template(kind, name) for name in _FILES[kind]}
    if answers == EXAMPLES[kind]:
        return contents
    station = tomlkit.parse(_LOOM_SIMULATORS.sub("", contents["station.toml"].decode()))
    if (answers.instrument, answers.port) != (EXAMPLES[kind].instrument, EXAMPLES[kind].port):
        station["instrument"] = _instrument(answers)
    if kind == "press":
        station["press"] = _press(answers)
        contents["job.toml"] = _press_job(answers, contents["job.toml"].decode()).encode()
    else:
        station["loom"] = _loom(answers)
    return contents | {"station.toml": station.as_string().encode()}


def _line(key: str, value: object, comment: str = "", *, is_on: bool = True) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    text = ("" if is_on else "# ") + tomlkit.dumps({key: whole}).rstrip("\n")
    return f"{text + '  ':{_COMMENT_COLUMN}}# {comment}" if comment else text


def _table(*lines: str) -> Table:
    table = tomlkit.parse("\n".join(["[table]", *lines, "\n"]))["table"]
    assert isinstance(table, Table)
    return table


def _instrument(answers: Answers) -> Table:
    driver = _line("driver", answers.instrument, "docs/reference/instruments.md lists the others")
    if answers.instrument == "folder":
        return _table(driver, _line("path", "scans", "where the instrument's software saves files"))
    port = _line("port", answers.port, 'such as "COM3"; chromaloop ports lists them')
    if answers.machine == "loom":
        readings = _line("readings", 3, "of each cone or cloth, averaged")
    else:
        readings = _line("readings", 1, "of each spot, averaged", is_on=False)
    return _table(driver, *([port] if answers.port else []), readings)


def _link(answers: Answers) -> list[str]:
    if answers.driver == "manual":
        return [_line("driver", "manual", "no link: Chromaloop advises, and you make the changes")]
    if answers.driver == "modbus":
        return [
            _line("driver", "modbus", "docs/reference/modbus.md has its registers and their map"),
            _line("url", answers.address, 'such as "tcp://HOST:502" or "rtu://COM3"'),
        ]
    if answers.driver == "opcua":
        return [
            _line("driver", "opcua", "docs/reference/opcua.md has its nodes and their map"),
            _line("url", answers.address, 'such as "opc.tcp://HOST:4840"'),
            _line("server_fingerprint", "", "chromaloop certificates shows it", is_on=False),
            _line("username", "colour", "if the PLC wants a login", is_on=False),
            _line("password_file", "plc-password.txt", "holds only the password", is_on=False),
        ]
    return [_line("driver", answers.driver), _line("port", answers.address, 'such as "COM3"')]


def _press(answers: Answers) -> Table:
    scales = [
        _line("key_scale", answers.key_scale, "what the console shows for a fully open key"),
        _line("key_step", 1, "the least move; by default 0.1 on a scale under 50", is_on=False),
        _line("sweep_scale", answers.sweep_scale, "what it shows for the full sweep"),
        _line("sweep_step", 1, "likewise", is_on=False),
    ]
    return _table(
        *_link(answers),
        _line("inks", answers.inks, "in unit order, up to 12; any other name is a spot ink"),
        _line("zones", answers.zones, "ink keys in each unit, up to 64"),
        _line("zone_width_mm", answers.zone_width_mm),
        _line("zone_1_side", "operator", 'or "drive"', is_on=False),
        *scales,
    )


def _loom(answers: Answers) -> Table:
    if answers.driver == "manual":
        return _table(*_link(answers))
    if answers.driver in PLC_LINKS:
        return _table(*_link(answers), _line("selectors", 8, "for the weft", is_on=False))
    return _table(*_link(answers), _line("shafts", answers.shafts, "the most that a draft may use"))


def _press_job(answers: Answers, text: str) -> str:
    """Fills in the example job, and takes out the figures that are true only of its press."""
    width_mm = round(answers.zones * answers.zone_width_mm)
    lines = {
        "aim": _line("aim", answers.aim),
        "sheet_width_mm": _line("sheet_width_mm", width_mm, is_on=False),
        "units": _line("units", answers.inks, is_on=False),
        "unused_units": _line(
            "unused_units", answers.unused_units, is_on=bool(answers.unused_units)
        ),
        "coverage_pct": "# coverage_pct = [...]",
    }

    def filled(match: re.Match[str]) -> str:
        line = lines.get(match[1])
        return f"{line + '  ':{_COMMENT_COLUMN}}" if line else match[0]

    text = re.sub(r"(?m)^(?:# )?(\w+) = .*?  +(?=#)", filled, text)
    targets = {ink: {"density": density} for ink, density in answers.densities.items()}
    return f"{text}\n{tomlkit.dumps({'inks': targets})}" if targets else text


def write_files(folder: Path, contents: Mapping[str, bytes], force: bool) -> list[Path]:
    make_folder(folder)
    with saving([(folder / name, Kind()) for name in contents], force) as drafts:
        for name, content in contents.items():
            save_bytes(drafts[folder / name], content)
    return list(drafts)
