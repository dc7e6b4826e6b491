"""Writes a form's coverage under a press's zones as JDF 1.8 or XJDF 2.2."""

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
)

_PROCESS = "InkZoneCalculation"


def jdf_bytes(form: Form) -> bytes:
    """Gives a whole JDF file. The form's `sheet` also names the job."""
    node = {"ID": "Job", "JobPartID": "Zones", "Type": _PROCESS, "Status": "Completed"}
    root = root_element("JDF", form.sheet, form.sheet, node)
    first = form.separations[0]
    resource = {"ID": "Zones", "Class": "Parameter", "Status": "Available"}
    # The schema wants values on the outer profile too.
    resource |= _zones(first) | {"ZoneSettingsX": " ".join("0" * len(first.shares))}
    resource["PartIDKeys"] = "SignatureName SheetName Side Separation"
    profile = SubElement(SubElement(root, "ResourcePool"), "InkZoneProfile", resource)
    for key, value in ({"SignatureName": "1"} | sheet_part(form.sheet, form.side)).items():
        profile = SubElement(profile, "InkZoneProfile", {key: value})
    for each in form.separations:
        name = only_printable(each.name)
        SubElement(profile, "InkZoneProfile", {"Separation": name, **_zones(each), OWN_INK: name})
    links = SubElement(root, "ResourceLinkPool")
    SubElement(links, "InkZoneProfileLink", rRef=resource["ID"], Usage="Output")
    return as_bytes(root)


def xjdf_bytes(form: Form) -> bytes:
    """Gives a whole XJDF file. The form's `sheet` also names the job."""
    root = root_element("XJDF", form.sheet, form.sheet, {"Types": _PROCESS})
    colours = add_colours(root, [each.name for each in form.separations])
    profiles = SubElement(root, "ResourceSet", Name="InkZoneProfile", Usage="Output")
    for token, each in zip(colours, form.separations, strict=True):
        resource = add_resource(profiles, sheet_part(form.sheet, form.side) | {"Separation": token})
        SubElement(resource, "InkZoneProfile", {**_zones(each), OWN_INK: only_printable(each.name)})
    return as_bytes(root)


def _zones(separation: Separation) -> dict[str, str]:
    sizes_mm = {
        "ZoneWidth": separation.width_mm / len(separation.shares),
        "ZoneHeight": separation.height_mm,
    }
    sizes = {key: number(mm / MM_PER_POINT) for key, mm in sizes_mm.items() if mm}
    return sizes | {"ZoneSettingsX": " ".join(map(number, separation.shares))}
