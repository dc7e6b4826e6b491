"""The parts of small CxF files."""

from chromaloop.drivers.files.cxf.read import parse_cxf
from tests.drivers.files.samples import CYAN, RED

LAMPS = {"M0": "M0_Incandescent", "M1": "M1_Daylight", "M2": "M2_UVExcluded"}
BANDS = '<WavelengthRange StartWL="380" Increment="10"/>'


def spec(name="S", light=None, measurement=BANDS):
    tristimulus = light and (
        f"<TristimulusSpec><Illuminant>{light[0]}</Illuminant>"
        f"<Observer>{light[1]}_Degree</Observer></TristimulusSpec>"
    )
    return (
        f'<ColorSpecification Id="{name}">{tristimulus or ""}'
        f"<MeasurementSpec>{measurement}</MeasurementSpec></ColorSpecification>"
    )


def lamp_spec(name, condition):
    device = f"<Device><DeviceIllumination>{LAMPS[condition]}</DeviceIllumination></Device>"
    return spec(name, measurement=BANDS + device)


def spectrum(values, name="S", attributes=""):
    return (
        f'<ReflectanceSpectrum ColorSpecification="{name}" {attributes}>'
        f"{' '.join(map(str, values))}</ReflectanceSpectrum>"
    )


def lab(light, name):
    return f'<ColorCIELab ColorSpecification="{name}"><L>{light}</L><A>1</A><B>-2</B></ColorCIELab>'


def patch(name, values="", more="", kind="Standard"):
    return (
        f'<Object ObjectType="{kind}" Name="{name}" Id="c"><ColorValues>{values}</ColorValues>'
        f"{more}</Object>\n"
    )


def document(patches, specs=None):
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        '<CxF xmlns="http://colorexchangeformat.com/CxF3-core"><Resources><ObjectCollection>\n'
        f"{''.join(patches)}</ObjectCollection><ColorSpecificationCollection>"
        f"{''.join(specs or [spec()])}</ColorSpecificationCollection></Resources></CxF>"
    )


def read(text, condition=None):
    return parse_cxf("a.cxf", text if isinstance(text, bytes) else text.encode(), condition)


PLAIN = document([patch("Grün", spectrum(CYAN)), patch("2", spectrum(RED))])
