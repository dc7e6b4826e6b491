"""Makes the folder that a new station's `folder` instrument watches."""

from contextlib import suppress

from chromaloop.config.loom import LoomStation
from chromaloop.config.station import Station
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME


def make_first_scan_folder(station: Station | LoomStation) -> None:
    """Makes the scan folder of a station that has never run.

    Later, a missing folder has been moved or unmounted, and an empty one would hide that.
    """
    if station.instrument.driver == "folder":
        from chromaloop.drivers.instruments.folder import FolderOptions

        with suppress(OSError):  # opening it says what is wrong
            if not (station.data_dir / FILE_NAME).exists():
                station.instrument.options(FolderOptions).path.mkdir()
