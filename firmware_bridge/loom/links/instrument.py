"""The instrument of a loom station, which may be a spot reader, a folder or nothing."""

from chromaloop.config.loom import LoomStation
from chromaloop.config.schema import Table
from chromaloop.drivers.instruments.contract import Instrument
from chromaloop.drivers.registry import make_instrument, make_spot_reader
from chromaloop.firmware_bridge.station.scan_folder import make_first_scan_folder


def prepare_instrument(station: LoomStation) -> Instrument | None:
    """Checks the instrument's keys, and makes a new station's folder. Nothing is connected."""
    match station.instrument_kind:
        case "spot":
            return make_spot_reader(station.instrument)
        case "folder":
            folder = make_instrument(station.instrument)
            make_first_scan_folder(station)
            return folder
    station.instrument.options(Table)  # so that a key left over from another driver is named
    return None
