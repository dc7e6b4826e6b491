"""Writes a sheet's coverage under a press's zones as JDF 1.8 or XJDF 2.2."""

from collections.abc import Sequence
from xml.etree.ElementTree import SubElement

from chromaloop.config.text import only_printable
from chromaloop.drivers.files.prepress.form import MM_PER_POINT, Form, Separation
from chromaloop.drivers.files.prepress.jdf import OWN_INK
from chromaloop.drivers.files.prepress.jdf_tree import (
    add_colours,
    add_resource,
    as_bytes,
    number,
    root_element,
    sheet_part,
    token,
)

_PROCESS = "InkZoneCalculation"


def jdf_bytes(sides: Sequence[Form]) -> bytes:
    """Gives a whole JDF file for one sheet, whose name also names the job."""
    form = sides[0]
    node = {"ID": "Job", "JobPartID": "Zones", "Type": _PROCESS, "Status": "Completed"}
    root = root_element("JDF", form.sheet, form.sheet, node)
    first = form.separations[0]
    resource = {"ID": "Zones", "Class": "Parameter", "Status": "Available"}
    # The schema wants values on the outer profile too.
    resource |= _zones(first) | {"ZoneSettingsX": " ".join("0" * len(first.shares))}
    resource["PartIDKeys"] = "SignatureName SheetName Side Separation"
    profile = SubElement(SubElement(root, "ResourcePool"), "InkZoneProfile", resource)
    signature = SubElement(profile, "InkZoneProfile", SignatureName="1")
    sheet = SubElement(signature, "InkZoneProfile", SheetName=token(form.sheet))
    for side in sides:
        part = SubElement(sheet, "InkZoneProfile", Side=sheet_part(side.sheet, side.side)["Side"])
        for each in side.separations:
            name = only_printable(each.name)
            SubElement(part, "InkZoneProfile", {"Separation": name, **_zones(each), OWN_INK: name})
    links = SubElement(root, "ResourceLinkPool")
    SubElement(links, "InkZoneProfileLink", rRef=resource["ID"], Usage="Output")
    return as_bytes(root)


def xjdf_bytes(sides: Sequence[Form]) -> bytes:
    """Gives a whole XJDF file for one sheet, whose name also names the job."""
    root = root_element("XJDF", sides[0].sheet, sides[0].sheet, {"Types": _PROCESS})
    names = list(dict.fromkeys(each.name for side in sides for each in side.separations))
    tokens = dict(zip(names, add_colours(root, names), strict=True))
    profiles = SubElement(root, "ResourceSet", Name="InkZoneProfile", Usage="Output")
    for side in sides:
        for each in side.separations:
            part = sheet_part(side.sheet, side.side) | {"Separation": tokens[each.name]}
            zones = {**_zones(each), OWN_INK: only_printable(each.name)}
            SubElement(add_resource(profiles, part), "InkZoneProfile", zones)
    return as_bytes(root)


def _zones(separation: Separation) -> dict[str, str]:
    sizes_mm = {
        "ZoneWidth": separation.width_mm / len(separation.shares),
        "ZoneHeight": separation.height_mm,
    }
    sizes = {key: number(mm / MM_PER_POINT) for key, mm in sizes_mm.items() if mm}
    return sizes | {"ZoneSettingsX": " ".join(map(number, separation.shares))}
