"""The weaver at a simulated loom, who sets by hand what the station cannot send."""

from chromaloop.colorimetry.readings import Spectra
from chromaloop.config.loom import LoomStation
from chromaloop.console.simulation.station_reader import StationReader
from chromaloop.firmware_bridge.loom.colour.lot import Construction
from chromaloop.firmware_bridge.loom.colour.yarns import Yarn
from chromaloop.firmware_bridge.loom.control.cloth import describe
from chromaloop.firmware_bridge.loom.records import Started, Stocked
from chromaloop.firmware_bridge.loom.view import LoomReply, View
from chromaloop.simulators.loom_plc import LoomPanel
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM, woven
from chromaloop.simulators.looms.dyeing import dyed_to


class Weaver:
    """Dresses the loom as the plan says. A PLC's own settings give the weft and the density."""

    def __init__(self, station: LoomStation, plc: LoomPanel | None) -> None:
        self._reader, self._plc = StationReader(station.data_dir), plc
        self._conditions = station.measurement.conditions
        self._stock: tuple[Yarn, ...] = ()
        self._cloth: Construction | None = None

    def new_cloth(self) -> tuple[str, Spectra] | None:
        """The name and spectrum of the cloth on the loom, if it has changed since the last call."""
        if not (news := self._reader.read(Started, Stocked)):
            return None
        reply, records = news
        for record in records:
            assert isinstance(record, Started | Stocked)
            self._stock = record.stock
        cloth = self._as_set(LoomReply.model_validate_json(reply).view)
        if cloth is None or cloth == self._cloth:
            return None
        self._cloth = cloth
        warp, weft = (dyed_to(y.colour.lab, self._conditions) for y in (cloth.warp, cloth.weft))
        reflectance = woven(warp, weft, cloth.warp_share, cloth.reed, cloth.picks)
        return describe(cloth), Spectra(WAVELENGTHS_NM, reflectance[None])

    def _as_set(self, view: View) -> Construction | None:
        planned = view.areas[0].construction if view.areas else None
        if not (planned and self._plc):
            return planned
        with self._plc.lock:
            selector, picks = self._plc.selector, self._plc.picks_per_cm
        yarns = (planned.weft, *self._stock)
        weft = next((y for y in yarns if view.plan.selectors.get(y.id) == selector), planned.weft)
        return planned.model_copy(update={"weft": weft, "picks": picks})
