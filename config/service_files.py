"""The text of a station's systemd unit and udev rules."""

import os
import re
import sys
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import NamedTuple

from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.config.messages import phrase
from chromaloop.config.mistakes import shown
from chromaloop.config.station import Station

_SHARED_TMP = (Path("/tmp"), Path("/var/tmp"))
_MAX_UNIT_NAME = 255
_RULES_HEADING = (
    "# Written by chromaloop init. Each adapter gets a lasting name and the group dialout,\n"
    "# and ModemManager is kept from sending modem commands to what is behind it.\n"
)


class Adapter(NamedTuple):
    usb_id: str  # vendor:product
    serial_number: str | None = None
    link: str | None = None  # below /dev: tells twins, and one adapter's ports, apart


def service_name(folder: Path) -> str:
    words = re.findall(r"[a-z0-9]+", folder.resolve().name.lower())
    return "-".join(["chromaloop", *words])[:60]


def unit_text(station_file: Path, station: Station | LoomStation, user: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_.-]{0,30}", user) or user == "root":
        raise InputError(phrase("{user} {}: name an account other than root.", shown(user)))
    if re.search(r"""["'\\$]""", sys.executable):
        raise InputError(
            f"{sys.executable}: systemd runs no program with a quote, $ or backslash in its path. "
            "Install Chromaloop in another folder."
        )
    station_file = station_file.resolve()
    own, others = station_file.parent, _written_folders(station, user)
    others = [path for path in dict.fromkeys(others) if not path.is_relative_to(own)]
    # The dash lets the station start, and say what is wrong, while a folder is missing.
    lines = [f"ReadWritePaths={_quoted(str(own))}"]
    lines += [f"ReadWritePaths={_quoted(f'-{path}')}" for path in others]
    mounts = _mount_units([own, *others, *_watched_folders(station, own)])
    used = [own, Path(sys.executable), *others, *_read_places(station)]
    needs_tmp = any(path.is_relative_to(tmp) for path in used for tmp in _SHARED_TMP)
    lines.append("ReadWritePaths=/tmp /var/tmp" if needs_tmp else "PrivateTmp=yes")
    target = _quoted(str(station_file)).replace("$", "$$")
    template = files("chromaloop.config") / "templates" / "station.service"
    return Template(template.read_text("utf-8")).substitute(
        name=service_name(own).removeprefix("chromaloop").lstrip("-") or "station",
        command=f"{_quoted(sys.executable)} -P -m chromaloop.console run {target} --unattended",
        user=user,
        mounts="\n".join(f"After={unit}" for unit in mounts),
        writable="\n".join(lines),
    )


def rules_text(adapters: Mapping[str, Adapter]) -> str:
    """Writes udev rules for adapters, which are keyed by their future names below /dev."""
    rules = []
    for name, (usb_id, serial_number, link) in adapters.items():
        vendor, product = usb_id.lower().split(":")
        keys = [
            'ACTION!="remove", SUBSYSTEM=="tty"',
            f'ATTRS{{idVendor}}=="{vendor}", ATTRS{{idProduct}}=="{product}"',
            serial_number and f'ATTRS{{serial}}=="{_pattern(serial_number)}"',
            link and f'SYMLINK=="{_pattern(link)}"',
            f'SYMLINK+="{name}", GROUP="dialout", MODE="0660"',
            'ENV{ID_MM_DEVICE_IGNORE}="1", ENV{ID_MM_PORT_IGNORE}="1"',
        ]
        rules.append(", \\\n  ".join(filter(None, keys)) + "\n")
    return "\n".join([_RULES_HEADING, *rules])


def _written_folders(station: Station | LoomStation, user: str) -> list[Path]:
    folders = [station.data_dir]
    if isinstance(station, LoomStation):
        folders.append(station.training_table.parent)
    elif station.hot_folder:
        folders.append(station.hot_folder.jobs)
    for secret in (station.web.password_file, station.web.metrics_token_file):
        if secret and not secret.exists():
            folders.append(secret.parent)
    if station.instrument.driver == "spotread":  # ArgyllCMS keeps its calibration there
        try:
            folders.append(Path(f"~{user}/.cache").expanduser())
        except RuntimeError:
            problem = phrase("{user} {}: there is no such account. Add it first.", user)
            raise InputError(problem) from None
    return [folder.resolve() for folder in folders]


def _watched_folders(station: Station | LoomStation, own: Path) -> list[Path]:
    folders = []
    if isinstance(scans := station.instrument.model_dump().get("path"), str):
        folders.append(own / os.path.expanduser(scans))  # noqa: PTH111 (never raises)
    if isinstance(station, Station) and station.hot_folder:
        folders += [station.hot_folder.path, station.hot_folder.template.parent]
    return [folder.resolve() for folder in folders]


def _mount_units(folders: list[Path]) -> list[str]:
    """The name that a mount would have at each folder, and at each above it.

    RequiresMountsFor would find them too, but keeps the station down while a share is.
    """
    places = {place for folder in folders for place in (folder, *folder.parents) if place.name}
    paths = (os.fsencode(place.relative_to(place.anchor).as_posix()) for place in places)
    escaped = (re.sub(rb"^\.|[^\w:./]", lambda odd: b"\\x%02x" % odd[0][0], each) for each in paths)
    units = (f"{each.decode().replace('/', '-')}.mount" for each in escaped)
    return sorted(unit for unit in units if len(unit) <= _MAX_UNIT_NAME)


def _read_places(station: Station | LoomStation) -> list[Path]:
    """A scan folder, a simulator's port or a hot folder."""
    machine = station.loom if isinstance(station, LoomStation) else station.press
    keys = [*station.instrument.model_dump().values(), *machine.model_dump().values()]
    places = [Path(key.removeprefix("rtu://")) for key in keys if isinstance(key, str)]
    if isinstance(station, Station) and station.hot_folder:
        places.append(station.hot_folder.path)
    return places


def _quoted(path: str) -> str:
    if not path.isprintable():
        raise InputError(f"{path!r}: a unit cannot hold this path. Rename the folder.")
    return '"' + re.sub(r'(["\\])', r"\\\1", path).replace("%", "%%") + '"'


def _pattern(text: str) -> str:
    """A device chooses its own text. Bytes that mean something to udev become a wildcard."""
    return re.sub(rb"[^\w /.:+#=@-]", b"?", text.encode()).decode()
