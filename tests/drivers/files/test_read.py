import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromaloop.colorimetry.difference import de76
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.read import parse_table, read_table
from chromaloop.drivers.files.scans import scan_from_table
from tests.drivers.files.samples import CYAN, NM, PAPER, bar, cgats, spectral

LAB = ["LAB_L", "LAB_A", "LAB_B"]
CSV = "id,ink,L,a,b\n01,C,56.12,-34.9,-52.5\n02,Warm Red,48.5,70.25,40\n"
CGATS = spectral(["SAMPLE_NAME"], [('"Warm Red"', CYAN), ("P", PAPER)])


def parse(text):
    return parse_table("t", text.encode())


@pytest.mark.parametrize(
    ("name", "rows", "mean_de", "declared"),
    [
        ("i1profiler_i1pro2_spectral_lab.cgats", 800, 0.006, "D50 2 M0"),
        ("i1profiler_resaved_by_spreadsheet.cgats", 800, 0.006, "D50 2 M0"),
        ("barbieri_spectropad_it874_M1.txt", 1617, 0.020, "D50 10 absolute M1"),
        ("konica_cm26dg_excerpt.csv", 6, None, "D65"),
        ("decimal_comma_nm_dec_pairs.txt", 15, 0.009, "D50 2"),
        ("colorport_single_patch.txt", 1, None, "D50 2"),
        ("argyll_spectroscan_cmyk.ti3", 2376, None, ""),
        ("measuretool_spectrolino.txt", 10, None, "D65 10 absolute"),
        ("faust_it8_density.txt", 288, None, "D50"),
        ("patchtool_resaved_lab_only.txt", 620, None, "D50 2 absolute M1"),
        ("colorimeter_app_lab.csv", None, None, ""),
        ("../print/FOGRA51_Spectral.txt", 1617, None, "D50 2 white M1"),
        ("../print/FOGRA52.txt", 1617, None, "D50 2 white M1"),
        ("../print/FOGRA39L.ti3", 1617, None, "D50 2 white"),
        ("../print/ISO15339-CRPC6.txt", 1617, None, "white M1"),
        ("../print/TR002.ti3", 928, None, "D50 2 black"),
    ],
)
def test_real_exports(reference_data, name, rows, mean_de, declared):
    readings = read_table(reference_data / "formats" / name).readings()
    assert " ".join(map(str, readings.declared.values())) == declared
    assert rows is None or len(readings) == rows
    if readings.spectra:
        assert 0.3 < readings.spectra.reflectance.max() < 1.3
    else:
        assert 60 < readings.lab[:, 0].max() < 100
    if mean_de:
        lab = spectra_to_lab(readings.spectra, "D50", readings.declared["observer"])
        assert de76(lab, readings.lab).mean() == pytest.approx(mean_de, abs=0.002)


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace("\n", "\r"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", "),
        CSV.replace(",", ";").replace(".", ","),
        CSV.replace("\n", ",\n\n") + ",,,,,\n",
        CSV.replace("L,a,b", "l*,A* ,b*(D65)"),
        CSV.replace("-", "\N{MINUS SIGN}"),
        CSV.replace(",Warm Red", ', "Warm Red"'),
        "Inking series\nDate,today\n\n" + CSV,
        CSV.replace("b\n", "b\n,,%,[-],(CIE)\n"),
        "sep=;\n" + CSV.replace(",", ";"),
    ],
)
def test_csv_as_people_save_it(text):
    table = parse(text)
    assert (table.texts("id"), table.texts("INK")) == (["01", "02"], ["C", "Warm Red"])
    assert table.readings().lab.tolist() == [[56.12, -34.9, -52.5], [48.5, 70.25, 40]]


@pytest.mark.parametrize(
    "text",
    [
        CGATS,
        CGATS.replace("\t", "  "),
        CGATS.replace("\n", "\r"),
        CGATS.replace('"', "").replace("\n", "\t\t\r\n"),
        CGATS.replace("0.", "0,"),
        CGATS.replace("\nP", "  # first\n\n# second\nP"),
        CGATS.replace("\tSPECTRAL_NM500", "\n# more\nnm500"),
        CGATS.replace("FORMAT\nSAMPLE", "FORMAT SAMPLE").replace("\nEND_DATA_F", " END_DATA_F"),
        CGATS.replace("SPECTRAL_NM", "spec_").replace("BEGIN_DATA", "begin_data"),
        CGATS + cgats(["RGB_I", "RGB_R"], [[0, 0]]),
        cgats(["RGB_I", "RGB_R"], [[0, 0]]) + CGATS,
        CGATS.replace("\t0.8500", "\n0.8500", 3),
        CGATS.replace("\t0.", "\n 0.").replace("NUMBER_OF_SETS 2", ""),
        CGATS.replace("\t", ";").replace("\n", ";;\n").replace("0.", "0,"),
        CGATS.replace("BEGIN_DATA\n", "BEGIN_DATA ") + "\x1a",
        spectral(["SAMPLE_NAME"], [('"Warm Red"', 100 * CYAN), ("P", 100 * PAPER)]),
    ],
)
def test_cgats_dialects(text):
    table = parse(text)
    spectra = table.readings().spectra
    assert (table.texts("sample name"), spectra.wavelengths_nm) == (["Warm Red", "P"], NM)
    assert spectra.reflectance == pytest.approx(np.array([CYAN, PAPER]), abs=1e-4)


@pytest.mark.parametrize("cell", ["", '""', "NaN", "n/a", "------", "#N/A"])
def test_a_missing_value_is_nan_and_shifts_nothing(cell):
    rows = [["A", 1, 2, 3], ["Warm Red", cell, 5, 6]]
    lab = parse(cgats(["SAMPLE_NAME", *LAB], rows)).readings().lab
    np.testing.assert_equal(lab, [[1, 2, 3], [np.nan, 5, 6]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CSV.replace("48.5", "about 48"), "t, line 3, column L: 'about 48' is not a number"),
        (CSV.replace("48.5", "inf"), "line 3, column L: the value is infinite"),
        (CSV.replace("48.5", '"1,234"'), "line 3, column L: the comma in '1,234' may mark"),
        (CSV.replace("48.5", "48,5"), "line 3: has 6 values for 5 columns"),
        (CSV.replace(",C,", ',"C,'), "line 2: .* Check the quotes"),
        (CSV + "Total,,104,35,-12\n", "line 4: 'Total' looks like a summary"),
        ("b,L,a,x,b\n1,2,3,4,5\n", "several columns have this name"),
        ("x,y\n1,2\n", "no colour columns"),
        ("", "no rows"),
        ("L,a,b\n", "no rows"),
        ("L,a,b\n#to be measured\n", "no rows"),
        (spectral([], [[100 * PAPER]]).replace("85.0000", "-1e308", 1), "NM380: .* limit of 1e"),
        ("R400,R410,R420\n1,1,1\n", "covers 400-420 nm"),
        (CGATS.replace("0.8500", "x"), "line 10, column SPECTRAL_NM380: 'x'"),
        (CGATS.replace("0.8500\t", "", 1), "line 10: has 36 values for 37"),
        (CGATS[:-4], "cut short"),
        (CGATS.replace("SETS 2", "SETS 3"), "has 2 rows, but NUMBER_OF_SETS says 3"),
        (spectral([], [[PAPER], [CYAN], [100 * CYAN]]), "line 11: reflectance reaches 73"),
        ("L,a,b,illuminant\n1,2,3,D50\n1,2,3,D65\n", "both D50 and D65"),
        pytest.param("x," * 3000 + "\n" + "1," * 3000, "wider than", id="wide"),
        pytest.param("L\n" + "\n" * 1_000_000, "longer than", id="long"),
    ],
)
def test_mistakes_are_placed(text, message):
    with pytest.raises(InputError, match=message):
        parse(text).readings()


@pytest.mark.parametrize(
    ("header", "declared"),
    [
        ('MEASUREMENT_CONDITION "M2"', {"condition": "M2"}),
        ('MEASUREMENT_SOURCE "M3"', {"condition": "M3"}),
        ('FILTER "UVcut"', {"condition": "M2"}),
        ('POLARIZATION "yes"', {"condition": "M3"}),
        ('INSTRUMENTATION "Scanner M0/M1/M2"\nILLUMINANT "unknown"\n# FILTER M3', {}),
        ('DENSITY_STATUS "Status E"', {"density_status": "E"}),
        ('SAMPLE_BACKING "Black"', {"backing": "black"}),
        ('ILLUMINANT "TL84"\nOBSERVER "CIE 1964"', {"illuminant": "F11", "observer": 10}),
    ],
)
def test_declared_conditions(header, declared):
    assert parse(cgats(LAB, [[1, 2, 3]], header)).readings().declared == declared


@pytest.mark.parametrize("scale", [1, 0.01])
def test_xyz_alone_gives_lab(scale):
    table = parse(cgats(["XYZ_X", "XYZ_Y", "XYZ_Z"], [scale * np.array([84.48, 87.62, 74.57])]))
    assert table.readings().lab[0] == pytest.approx([95, 0, -2], abs=0.02)


def test_a_black_alone_in_percent_is_not_taken_for_white():
    spectra = parse(spectral([], [[np.full(len(NM), 1.6)]])).readings().spectra
    assert spectra.reflectance == pytest.approx(0.016)


@given(st.sampled_from([CSV, CGATS, bar(1)]), st.data())
def test_damage_gives_an_input_error_or_a_table(text, data):
    at = data.draw(st.integers(0, len(text)))
    junk = data.draw(st.text('"#,;\t\n\r -.0eé\0', max_size=4))
    try:
        table = parse(text[:at] + junk + text[at + data.draw(st.integers(0, 40)) :])
        scan = scan_from_table(table)
    except InputError as error:
        assert str(error).startswith(("t:", "t,"))  # noqa: PT017 (either outcome is right)
    else:
        assert len(scan.readings) == len(table)
