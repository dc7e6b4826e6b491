"""The two certificates of an OPC UA link, for a person to exchange and compare."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from chromaloop.config.loom import LoomStation, load_any_station
from chromaloop.drivers.errors import DeviceError
from chromaloop.drivers.registry import require_extra

if TYPE_CHECKING:
    from chromaloop.drivers.machines.opcua.certificates import Description


class Certificates(NamedTuple):
    heading: str
    cert_file: Path
    is_new: bool
    station: "Description"
    pin: str | None
    plc: "Description | None"
    failure: str | None  # why the PLC's is missing

    @property
    def is_pinned(self) -> bool:
        return bool(self.plc and self.plc.sha256 == self.pin)


def compare_certificates(station_file: Path) -> Certificates:
    """Makes the station's certificate if it has none, and fetches the PLC's. It pins nothing."""
    station = load_any_station(station_file)
    section = station.loom if isinstance(station, LoomStation) else station.press
    if section.driver != "opcua":
        raise section.error("driver", 'only "opcua" has certificates. This link needs none.')
    require_extra(section)
    from chromaloop.drivers.machines.opcua import certificates
    from chromaloop.drivers.machines.opcua.options import link_options
    from chromaloop.drivers.machines.opcua.session import Session

    options = link_options(section)
    is_new = certificates.make_identity(options)
    own = certificates.Description.of(certificates.load_identity(options).certificate)
    try:
        offer = Session(section.heading, options).fetch_offer()
        plc, failure = certificates.Description.of(offer.certificate), None
    except DeviceError as error:
        plc, failure = None, str(error)
    pin = options.server_fingerprint
    return Certificates(section.heading, options.cert_file, is_new, own, pin, plc, failure)
