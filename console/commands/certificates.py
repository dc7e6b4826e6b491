"""`chromaloop certificates`"""

from dataclasses import asdict
from typing import TYPE_CHECKING

import typer

from chromaloop.console.options import StationFile
from chromaloop.console.output import JsonFlag, show_result

if TYPE_CHECKING:
    from chromaloop.drivers.machines.opcua.certificates import Description


def certificates(station: StationFile, as_json: JsonFlag = False) -> None:
    """For OPC UA: make the station's certificate if it has none, and show it and the PLC's."""
    from chromaloop.workflows.certificates import compare_certificates

    found = compare_certificates(station)
    made = "has been made" if found.is_new else "is"
    lines = [
        f"The station's certificate {made} in {found.cert_file}. The PLC must trust it.",
        *_details(found.station),
        "",
    ]
    if not found.plc:
        lines.append(f"The PLC's certificate cannot be fetched. {found.failure}")
    elif found.is_pinned:
        lines += ["The PLC shows the certificate that is pinned.", *_details(found.plc)]
    else:
        warning = "NOT the one that is pinned" if found.pin else "not pinned yet"
        place = "in place of the old one" if found.pin else f"under [{found.heading}]"
        lines += [
            f"The PLC shows this certificate, which is {warning}.",
            *_details(found.plc),
            "",
            "Compare either fingerprint with the one in the PLC's own engineering tool.",
            f"Only if they agree, put this line {place} in {station}:",
            f'server_fingerprint = "{found.plc.sha256}"',
        ]
    result = {
        "cert_file": str(found.cert_file),
        "station": asdict(found.station),
        "plc": found.plc and asdict(found.plc),
        "pinned": found.is_pinned,
        "failure": found.failure,
    }
    show_result("\n".join(lines), result, as_json)
    if found.failure or (found.pin and not found.is_pinned):
        raise typer.Exit(1)


def _details(certificate: "Description") -> list[str]:
    return [
        f"  Name     {certificate.subject}",
        f"  Valid    {certificate.valid_from} to {certificate.valid_until}",
        f"  SHA-256  {certificate.sha256}",
        f"  SHA-1    {certificate.sha1}",
    ]
