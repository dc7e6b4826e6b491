"""`chromaloop ports`"""

from chromaloop.console.output import JsonFlag, show_result


def ports(as_json: JsonFlag = False) -> None:
    """List the serial ports, by the names that survive replugging. None is opened."""
    from chromaloop.config.text import only_printable
    from chromaloop.drivers.port_list import list_ports

    found, lines = list_ports(), []
    for port in found:
        details = (
            port.device if port.device != port.port else None,
            port.description,
            port.usb_id and f"USB {port.usb_id}",
            port.serial_number and f"serial number {port.serial_number}",
            "keep it in this socket" if port.port == port.by_path else None,
        )
        lines.append(port.port)
        if text := ", ".join(filter(None, details)):
            lines.append(f"    {only_printable(text)}")  # a device wrote it
    nothing = "No serial port was found. Plug in the instrument or its USB adapter."
    show_result("\n".join(lines) or nothing, {"ports": [p._asdict() for p in found]}, as_json)
