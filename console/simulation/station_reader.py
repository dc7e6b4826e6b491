"""Reads a station that runs in another process. It sends no command."""

from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import DeviceError
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.workflows.operating import send

_Record = TypeVar("_Record", bound=BaseModel)


class StationReader:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir
        self._after: int | None = None

    def read(self, *records: type[_Record]) -> tuple[str, list[_Record]] | None:
        """Reads the station's reply, and then its new records. None while it does not answer.

        The first call gives only the newest record of each class, so that the past is not replayed.
        """
        try:
            reply = send(self._data_dir)
            with open_journal(self._data_dir) as journal:
                journal.freeze()
                if self._after is None:
                    newest = filter(None, map(journal.newest, records))
                    found = sorted(newest, key=lambda stored: stored.id)
                else:
                    found = list(journal.records(*records, after=self._after))
        except (InputError, DeviceError):
            return None
        self._after = found[-1].id if found else self._after or 0
        return reply, [stored.record for stored in found]
