"""The loop's end of a PLC loom: it reconnects, and keeps the heartbeat and the report current."""

from chromaloop.drivers.machines.loom_contract import ColourReport, LoomSettings, PlcLoom
from chromaloop.firmware_bridge.loom.records import Seen
from chromaloop.firmware_bridge.station.backoff import MachineLink


class PlcLink(MachineLink):
    def __init__(self, loom: PlcLoom) -> None:
        super().__init__(loom.close)
        self._loom = loom
        self._beats = 0

    def look(self) -> Seen:
        if not self.is_open:
            self._loom.open()
            self.is_open = True
        return Seen(status=self._loom.read_status(), settings=self._loom.read_settings())

    def send(self, settings: LoomSettings) -> None:
        self._loom.write_settings(settings)

    def tell(self, report: ColourReport | None) -> None:
        """Writes the report and a heartbeat: both each time, since a restarted loom forgets."""
        self._beats += 1
        self._loom.write_report(report)
        self._loom.write_heartbeat(self._beats)
        self.backoff.reset()
