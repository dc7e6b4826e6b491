"""The questions of `init`. An option and a typed answer are read by the same code."""

import re
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.config.inks import INK_NAMES, find_ink
from chromaloop.config.loading import validated
from chromaloop.config.loom import LoomSection
from chromaloop.config.messages import named
from chromaloop.config.mistakes import did_you_mean, explain, shown
from chromaloop.config.scaffold import EXAMPLES, PLC_LINKS, Answers
from chromaloop.config.station import InstrumentSection, PressSection
from chromaloop.config.windows import ANY_INK
from chromaloop.console.output import tell
from chromaloop.drivers.registry import make_instrument, make_loom, make_press, missing_extra

_T = TypeVar("_T")

LINKS = {"press": ("manual", *PLC_LINKS), "loom": ("manual", *PLC_LINKS, "seguin", "toika")}
INSTRUMENTS = {  # a press's aims are for 45:0 readings, and the example yarns for a sphere's
    "press": ("folder", "dtp41", "spectrolino", "spotread", "xrite528", "xrite530"),
    "loom": ("cm700d", "ce7000a", "color-i5", "color-i7", "folder"),
}
SIMULATED_PLCS = {  # by machine and driver, where the address is not the example's
    ("loom", "modbus"): "tcp://127.0.0.1:5021",
    ("press", "opcua"): "opc.tcp://127.0.0.1:4840",
    ("loom", "opcua"): "opc.tcp://127.0.0.1:4841",
}
_USUAL_ZONES = 32
_FILE = Path("station.toml")
_NO_ANSWER = (
    "init needs an answer, and its input has ended. Nothing was written. To be asked nothing, "
    "name the machine and a folder, and give the rest as options, as in:\n"
    "  chromaloop init press press1 --manual --instrument folder --inks K,C,M,Y --zones 32 "
    "--aim FOGRA51 --key-scale 100\n"
    "`chromaloop init --help` lists them all."
)


class Interview:
    """Takes each answer from its option, or else from a person, or else from its default."""

    def __init__(self, options: Mapping[str, str | None], *, asks: bool) -> None:
        self.asks = asks
        self.options = {name: text for name, text in options.items() if text is not None}

    def answer(self, name: str, question: str, default: object, read: Callable[[str], _T]) -> _T:
        while self.asks and name not in self.options:
            print(f"{question} [{default}]: ", end="", file=sys.stderr, flush=True)
            try:
                return read(_typed_line() or str(default))
            except ValueError as error:
                tell(f"That will not do: {error}")
        try:
            return read(self.options.pop(name, str(default)).strip())
        except ValueError as error:
            raise InputError(named(name) + f": {error}") from None

    def choice(self, name: str, question: str, default: str, choices: Collection[str]) -> str:
        question = f"{question} ({', '.join(choices)})"
        return self.answer(name, question, default, partial(_one_of, choices))


def _typed_line() -> str:
    line = sys.stdin.readline() if sys.stdin else ""
    if not (line and sys.stdin.isatty()):
        tell(line.strip())  # only a terminal echoes
    if not line:
        raise InputError(_NO_ANSWER)
    return line.strip()


def ask_folder(interview: Interview, machine: str, force: bool) -> Path:
    def read(text: str) -> Path:
        folder = Path(text).expanduser()
        if folder.is_file() or ((folder / _FILE).exists() and not force):
            raise ValueError(f"{shown(text)} is a file or has a station already. Name another.")
        return folder

    return interview.answer("folder", "Folder for its files", f"{machine}1", read)


def ask_station(interview: Interview, machine: str) -> Answers:
    answers = _ask_instrument(interview, _ask_link(interview, EXAMPLES[machine]))
    if machine == "press":
        answers = _ask_press(interview, answers)
    for name in interview.options:
        raise InputError(
            named(name) + f": a {machine} with the driver {answers.driver} and the instrument "
            f"{answers.instrument} has no use for it. Leave it out, or change those."
        )
    return answers


def _ask_link(interview: Interview, example: Answers) -> Answers:
    machine = example.machine
    default = LINKS[machine][0] if interview.asks else example.driver
    question = f"Link to the {machine}; manual means none"
    driver = interview.choice("driver", question, default, LINKS[machine])
    address, shafts = "", example.shafts
    if lack := missing_extra(driver):
        raise InputError(lack)

    def checked(address: str, shafts: int) -> None:
        keys = {"driver": driver, "url" if driver in PLC_LINKS else "port": address}
        if machine == "press":
            make_press(validated(_PRESS | keys, _FILE, PressSection))
        else:
            make_loom(validated({**keys, "shafts": shafts}, _FILE, LoomSection))

    def read_address(text: str) -> str:
        _as_value_error(lambda: checked(text, shafts))
        return text

    def read_shafts(text: str) -> int:
        count: int = _number(LoomSection, {"driver": driver}, "shafts", text)
        _as_value_error(lambda: checked(address, count))
        return count

    if driver != "manual":
        usual = SIMULATED_PLCS.get((machine, driver), example.address)
        question = "Its address; the default is the simulator's"
        address = interview.answer("address", question, usual, read_address)
    if machine == "loom" and driver not in ("manual", *PLC_LINKS):
        shafts = interview.answer("shafts", "Shafts", shafts, read_shafts)
    return replace(example, driver=driver, address=address, shafts=shafts)


def _ask_instrument(interview: Interview, answers: Answers) -> Answers:
    question, choices = "Instrument; folder means saved files", INSTRUMENTS[answers.machine]
    driver = interview.choice("instrument", question, answers.instrument, choices)

    def read_port(text: str) -> str:
        keys = {"driver": driver, "port": text}
        _as_value_error(lambda: make_instrument(validated(keys, _FILE, InstrumentSection)))
        return text

    port = ""
    if driver not in ("folder", "spotread"):  # ArgyllCMS finds its own instrument
        question = "Its port, from `chromaloop ports`; the default is the simulator's"
        port = interview.answer("port", question, EXAMPLES["loom"].port, read_port)
    return replace(answers, instrument=driver, port=port)


_PRESS: dict[str, object] = {"driver": "manual", "inks": ["K"], "zones": 1, "zone_width_mm": 30}


def _ask_press(interview: Interview, answers: Answers) -> Answers:
    def number(name: str, question: str, default: float) -> Any:
        read = partial(_number, PressSection, _PRESS, name)
        return interview.answer(name, question, default, read)

    question = "The ink in each unit, in order, with commas between"
    inks = interview.answer("inks", question, ",".join(answers.inks), _inks)
    densities = {}
    if spots := [ink for ink in dict.fromkeys(inks) if ink not in INK_NAMES]:
        question = f"Target density of {', '.join(spots)}, as in {spots[0]}=1.4"
        densities = interview.answer("densities", question, "none", partial(_densities, inks))
    usual_zones = _USUAL_ZONES if interview.asks else answers.zones
    answers = replace(
        answers,
        inks=inks,
        densities=densities,
        zones=number("zones", "Ink zones in each unit", usual_zones),
        zone_width_mm=number("zone_width_mm", "Width of a zone in mm", answers.zone_width_mm),
        aim=interview.choice("aim", "Aim", answers.aim, AIMS),
    )
    if answers.driver != "manual":
        return answers
    return replace(
        answers,
        key_scale=number("key_scale", "The console's number for a fully open key", 100),
        sweep_scale=number("sweep_scale", "Its number for the full sweep", 100),
    )


def _one_of(choices: Collection[str], text: str) -> str:
    wanted = text.replace(" ", "").casefold()
    for choice in choices:
        if wanted == choice.casefold() or (choice == "manual" and wanted in ("none", "no")):
            return choice
    raise ValueError(
        f"{shown(text)} is not a choice.{did_you_mean(text, list(choices))} "
        f"Give one of {', '.join(choices)}."
    )


def _number(table: type[BaseModel], others: Mapping[str, object], key: str, text: str) -> Any:
    """Reads a key's number, which may have its unit, or be a scale such as 0-255."""
    typed = re.fullmatch(r"(?:0 ?- ?)?(\d{1,9}(?:[.,]\d{1,2}|\.\d+)?) ?(?:mm)?", text)
    if not typed:
        raise ValueError(f"{shown(text)} is not a number above 0. Give one in digits.")
    value = float(typed[1].replace(",", "."))
    return _checked(table, others, key, int(value) if value.is_integer() else value)


def _checked(table: type[BaseModel], others: Mapping[str, object], key: str, value: object) -> Any:
    try:
        return getattr(table.model_validate({**others, key: value}), key)
    except ValidationError as error:
        raise ValueError(explain(error, table)[0].text) from None


def _as_value_error(check: Callable[[], object]) -> None:
    try:
        check()
    except InputError as error:
        raise ValueError(str(error)) from None


def _inks(text: str) -> tuple[str, ...]:
    if text.isdecimal():
        raise ValueError("this is a number. Name each unit's ink, as in K,C,M,Y.")
    names = [name.strip() for name in re.split("[,;]", text) if name.strip()]
    if len(names) == 1:  # "KCMY" and "black cyan" are no spot inks
        words = list(text) if re.fullmatch("(?i)[CMYK]+", text) else text.split()
        names = words if all(find_ink(word, INK_NAMES) for word in words) else names
    inks: tuple[str, ...] = _checked(PressSection, _PRESS, "inks", names)
    return inks


def _densities(inks: tuple[str, ...], text: str) -> dict[str, float]:
    spots = [ink for ink in inks if ink not in INK_NAMES]
    densities = {}
    for pair in (
        () if text.casefold() == "none" else re.split(r"(?<=\d)[,;](?!\d+(?:[,;]|$))", text)
    ):
        typed = re.fullmatch(r"(?:(.*)=)? *(\d(?:[.,]\d+)?)", pair.strip())
        only = spots[0] if len(spots) == 1 else ""
        ink = find_ink((typed[1] or only).strip(), spots) if typed else None
        if not (typed and ink):
            raise ValueError(f"{shown(pair)} is not a spot ink and its density, as {spots[0]}=1.4.")
        densities[ink] = float(typed[2].replace(",", "."))
        if not ANY_INK[0] <= densities[ink] <= ANY_INK[1]:
            raise ValueError(f"no ink prints so. Give a density from {ANY_INK[0]} to {ANY_INK[1]}.")
    if not densities and len(spots) == len(inks):
        raise ValueError(f"no ink would have a target. Give one, as in {spots[0]}=1.4.")
    return densities
