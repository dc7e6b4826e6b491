import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.cxf.read import write_cxf
from chromaloop.drivers.files.names import tidy
from chromaloop.drivers.files.scans import scan_from_table
from tests.drivers.files.cxf_samples import (
    BANDS,
    LAMPS,
    PLAIN,
    document,
    lab,
    lamp_spec,
    patch,
    read,
    spec,
    spectrum,
)
from tests.drivers.files.samples import CYAN, NM, PAPER, RED


def mxf(located=True, columns=(0, 1)):
    """As i1Profiler saves it: targets, then an object for each patch under each condition."""

    def place(column):
        tags = {"Page": 1, "Row": 0, "Column": column, "SampleID": -1, "SampleName": ""}
        inside = "".join(f'<Tag Name="{name}" Value="{value}"/>' for name, value in tags.items())
        return f'<TagCollection Name="Location">{inside}</TagCollection>' if located else ""

    patches = [
        patch(
            f"Target{column + 1}",
            more=f"<DeviceColorValues><ColorCMYK><Cyan>{cyan}</Cyan><Magenta>0</Magenta><Yellow>0"
            f"</Yellow><Black>0</Black></ColorCMYK></DeviceColorValues>{place(column)}",
            kind="Target",
        )
        for column, cyan in enumerate((100, 0))
    ]
    patches += [
        patch(
            "x", spectrum((CYAN, PAPER)[at % 2] - n / 100, f"c{n}"), place(at), f"{m}_Measurement"
        )
        for n, m in enumerate(LAMPS)
        for at in columns
    ]
    return document(patches, [lamp_spec(f"c{n}", m) for n, m in enumerate(LAMPS)])


def test_a_real_export_reproduces_its_own_lab(reference_data):
    readings = read((reference_data / "formats/colorport_cxf3.cxf").read_bytes()).readings()
    errors = de76(readings.lab, spectra_to_lab(readings.spectra))
    assert (errors.mean(), errors.max()) == pytest.approx((0.077, 0.119), abs=0.03)
    assert (len(readings), readings.declared) == (144, {"illuminant": "D50", "observer": 2})


@pytest.mark.parametrize(
    "content",
    [
        re.sub(r"<(/?)(?=[A-Z])", r"<\1cc:", PLAIN).replace("xmlns", "xmlns:cc"),
        re.sub(r"0\.(?=\d)", "0,", PLAIN),
        document([patch("Grün", spectrum(CYAN * 100)), patch("2", spectrum(RED * 100))]),
        PLAIN.replace(' Increment="10"', ""),
        f"\n\n{PLAIN}",
        PLAIN.encode("utf-8-sig"),
        PLAIN.encode("utf-16"),
        PLAIN.replace("UTF-8", "utf-16"),
        PLAIN.replace("UTF-8", "ISO-8859-1").encode("latin-1"),
        PLAIN.encode().replace(b"<Resources>", b"<!-- \xb8\xfb --><Resources>"),
    ],
    ids=range(10),
)
def test_other_ways_to_save_it_read_the_same(content):
    table = read(content)
    assert table.texts("id") == ["Grün", "2"]
    assert table.readings().spectra.wavelengths_nm == NM
    assert_allclose(table.readings().spectra.reflectance, [CYAN, RED])


def test_each_object_keeps_its_own_wavelengths():
    short = patch("b", spectrum(RED[2:-3], attributes='StartWL="400"'))
    spectra = read(document([patch("a", spectrum(CYAN)), short])).readings().spectra
    assert_allclose(spectra.reflectance[1, 2:-3], RED[2:-3], rtol=0, atol=1e-12)
    alone = spectra_to_lab(Spectra(NM[2:-3], RED[None, 2:-3]))
    assert_allclose(spectra_to_lab(spectra)[1:], alone, atol=0.005)


@pytest.mark.parametrize("located", [True, False])
def test_an_mxf_gives_the_condition_asked_for_with_its_inks(located):
    table = read(mxf(located), "M1")
    assert table.readings().declared == {"condition": "M1"}
    assert_allclose(table.readings().spectra.reflectance, [CYAN - 0.01, PAPER - 0.01])
    assert table.texts("id") == ["Target1", "Target2"]
    assert table.tints_pct()["C"].tolist() == [100, 0]


def test_measurements_find_their_targets_by_place_not_order():
    assert read(mxf(columns=(1, 0)), "M0").tints_pct()["C"].tolist() == [0, 100]
    with pytest.raises(InputError, match="cannot be matched"):
        read(mxf(columns=(0, 7)), "M0")


def test_no_condition_is_chosen_silently():
    both = patch("a", spectrum(CYAN, "p") + spectrum(RED, "q"))
    in_one_object = document([both], [lamp_spec("p", "M0"), lamp_spec("q", "M2")])
    for text in (mxf(), in_one_object):
        with pytest.raises(InputError, match=r"M0 and .*M2.*--condition"):
            read(text)
        with pytest.raises(InputError, match=r"no M3.*--condition"):
            read(text, "M3")
    assert_allclose(read(in_one_object, "M2").readings().spectra.reflectance, [RED])


def test_several_spectra_of_one_object_each_get_a_row():
    table = read(document([patch("a", spectrum(CYAN, "S", 'Name="SCI"') + spectrum(RED))]))
    assert table.texts("id") == ["a SCI", "a S"]
    assert_allclose(table.readings().spectra.reflectance, [CYAN, RED])


def test_lab_keeps_its_own_illuminant_and_observer():
    specs = [spec(), spec("print", ("D50", 2)), spec("cloth", ("D65", 10))]
    both, cloth = patch("a", lab(40, "print") + lab(41, "cloth")), patch("b", lab(70, "cloth"))
    readings = read(document([both, cloth], specs)).readings()
    assert readings.declared == {"illuminant": "D65", "observer": 10}
    assert readings.lab[:, 0].tolist() == [41, 70]

    with pytest.raises(InputError, match=r"line 4.*D65 10_Degree.*D50 2_Degree"):
        read(document([patch("a", lab(40, "print")), cloth], specs))
    beside_spectrum = patch("a", spectrum(CYAN) + lab(40, "print"))
    readings = read(document([beside_spectrum, cloth], specs)).readings()
    assert_array_equal(readings.lab[:, 0], [np.nan, 70])


def test_densities_keep_their_status_and_base():
    values = "".join(
        f"<ColorDensity><Density>{value}</Density><Status>E</Status><Filter>{name}</Filter>"
        "<BaseOffset>0.07</BaseOffset></ColorDensity>"
        for name, value in (("Visual", 1.7), ("Red", 1.4))
    )
    readings = read(document([patch("a", values)])).readings()
    assert_array_equal(readings.density, [[1.4, np.nan, np.nan, 1.7]])
    assert readings.declared == {"density_status": "E", "density_base": "paper"}


def test_tags_place_a_scan():
    zone = '<TagCollection Name="Bar"><Tag Name="Zone" Value="3"/></TagCollection>'
    sheet = '<FileInformation><Tag Name="Impression" Value="1250"/></FileInformation><Resources>'
    text = document([patch("Cyan", spectrum(CYAN), zone)]).replace("<Resources>", sheet)
    scan = scan_from_table(read(text))
    assert (scan.impression, scan.zones[0], scan.tints_pct["C"][0]) == (1250, 3, 100)


REFUSED = {
    "emission": PLAIN.replace("ReflectanceSpectrum", "EmissiveSpectrum"),
    "transmittance": PLAIN.replace("ReflectanceSpectrum", "TransmittanceSpectrum"),
    "cut short": PLAIN[:-30],
    "no CxF3 objects": "<html><body/></html>",
    "no spectra, Lab": document([patch("a")]),
    "line 4: .* 35 values": document([patch("a", spectrum(CYAN)), patch("b", spectrum(RED[1:]))]),
    "line 3: 'x' is not a number": document([patch("a", spectrum(["x", *CYAN[1:]]))]),
    "infinite": document([patch("a", spectrum(["INF", *CYAN[1:]]))]),
    "colour needs at least": document([patch("a", spectrum(CYAN[:9]))]),
    "WavelengthRange": PLAIN.replace(BANDS, ""),
    "two values of LAB_L": document([patch("a", lab(40, "S") + lab(50, "S"))]),
    "DOCTYPE": '<!DOCTYPE CxF [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><CxF>&b;</CxF>',
    "has a DOCTYPE": '<!DOCTYPE CxF [<!ENTITY a SYSTEM "beside.txt">]><CxF>&a;</CxF>',
    "64 levels": "<a>" * 100_000,
    "8,000,000 tags": "<" * 8_000_001,
    "2 MB": f'<CxF a="{"x" * 3_000_000}"/>',
    "'0._5' is not a number": document([patch("a", spectrum(["0._5", *CYAN[1:]]))]),
    "2,000 bands": document([patch("a", spectrum([0] * 2001))]),
    "100 sets": document(patch("a", spectrum(CYAN, "S", f'StartWL="{at}"')) for at in range(101)),
}


@pytest.mark.parametrize("message", REFUSED)
def test_refusals_name_their_cause(message):
    with pytest.raises(InputError, match=f"^a.cxf.*{message}"):
        read(REFUSED[message])


@st.composite
def measured(draw):
    def matrix(width, low, high, gaps=True):
        values = st.floats(low, high) | st.just(np.nan) if gaps else st.floats(low, high)
        return draw(arrays(float, (len(ids), width), elements=values))

    letters = st.characters(exclude_categories=("Cc", "Cs", "Cn")) | st.sampled_from("<&\"'\t\n")
    ids = draw(st.lists(st.text(letters, min_size=1).map(lambda id: tidy(f"x{id}")), min_size=1))
    nm = draw(st.sampled_from([NM, tuple(range(400, 701, 20)), tuple(range(350, 741, 15))]))
    reflectance = matrix(len(nm), -0.2, 1.2, draw(st.booleans()))
    reflectance[0] = 0.5
    density = matrix(4, 0, 3)
    density[0, 0] = 1.4
    declared = draw(
        st.fixed_dictionaries(
            {"illuminant": st.sampled_from(["D65", "F11", "C"]), "observer": st.just(10)},
            optional={
                "density_status": st.sampled_from("TEA"),
                "density_base": st.sampled_from(["absolute", "paper"]),
                "condition": st.sampled_from(["M0", "M1", "M2", "M3"]),
                "backing": st.sampled_from(["white", "black"]),
                "geometry": st.sampled_from(["di:8", "de:8"]),
            },
        )
    )
    spectra = draw(st.sampled_from([Spectra(nm, reflectance), None]))
    inks = draw(st.sampled_from([[], [*"CMYK"], [*"CMYK", "Warm <Red> & Co"]]))
    tints = dict(zip(inks, matrix(len(inks), 2, 100, gaps=False).T, strict=True))
    return ids, Readings(spectra, matrix(3, 0, 100, gaps=False), density, declared), tints


@given(measured())
def test_write_then_read_is_the_identity(tmp_path_factory, written):
    ids, readings, tints = written
    path = tmp_path_factory.getbasetemp() / "identity.cxf"
    write_cxf(path, ids, readings, tints)
    table = read(path.read_bytes())
    back = table.readings()
    assert (table.texts("id"), back.declared) == (ids, readings.declared)
    np.testing.assert_equal(
        (back.spectra and vars(back.spectra), back.lab, back.density, table.tints_pct()),
        (readings.spectra and vars(readings.spectra), readings.lab, readings.density, tints),
    )


def test_names_stay_text_for_another_xml_reader(tmp_path):
    name = '"/><Object Name="&amp;\x00'
    write_cxf(tmp_path / "a.cxf", [name], Readings(lab=np.array([[50.0, 0, 0]])), {})
    [written] = ElementTree.parse(tmp_path / "a.cxf").iterfind(".//{*}Object")
    assert written.get("Name") == name.replace("\x00", "\N{REPLACEMENT CHARACTER}")


@pytest.mark.parametrize(("light", "cyan"), [(-1, 0), (50, 101), (50, np.nan)])
def test_values_that_cxf_cannot_hold_are_refused(tmp_path, light, cyan):
    tints = {"C": np.array([cyan]), "M": np.zeros(1)}
    with pytest.raises(InputError, match=r"sample 'a'.*cannot hold"):
        write_cxf(tmp_path / "a.cxf", ["a"], Readings(lab=np.array([[light, 0.0, 0]])), tints)
    assert not list(tmp_path.iterdir())


def test_an_unknown_observer_is_not_made_up(tmp_path):
    readings = Readings(lab=np.array([[50.0, 0, 0]]), declared={"illuminant": "D65"})
    with pytest.raises(InputError, match="--observer"):
        write_cxf(tmp_path / "a.cxf", ["a"], readings, {})
