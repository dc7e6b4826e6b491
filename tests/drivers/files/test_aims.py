import struct
import sys
from itertools import product

import numpy as np
import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.config.aims import AIMS
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.aims import read_aim, read_paper, read_standard
from chromaloop.drivers.files.read import read_table

USUAL = Conditions()
PROFILE = "exchange/icc/ISOcoated_v2_300_bas.icc"


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "customer.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


def chart(full=100):
    return (
        f"CMYK_C,CMYK_M,CMYK_Y,CMYK_K,L,a,b\n0,0,0,0,94,0,-2\n0,0,0,0,96,0,-4\n"
        f"{full},0,0,0,55,-37,-50\n{full / 5},0,0,0,87,-6,-12\n"
    )


@pytest.mark.parametrize(
    ("name", "source", "within"),
    [
        ("FOGRA51", "FOGRA51.txt", 0),
        ("FOGRA51", "FOGRA51_Spectral.txt", 0.03),
        ("FOGRA52", "FOGRA52.txt", 0),
        ("FOGRA39", "FOGRA39L.ti3", 0),
        ("CRPC6", "ISO15339-CRPC6.txt", 0),
    ],
)
def test_a_published_data_set_gives_the_built_in_aim(reference_data, name, source, within):
    aim, built_in = read_aim(reference_data / "print" / source, USUAL), AIMS[name]["white"]
    assert aim.name == name
    for ink, lab in {"paper": aim.paper, **aim.solids}.items():
        assert lab == pytest.approx(built_in.solids.get(ink, built_in.paper), abs=within)


def test_the_same_solids_with_other_tints_are_another_aim(reference_data, file):
    text = (reference_data / "print/FOGRA51.txt").read_text("latin-1")
    aim = read_aim(file(text.replace("75.02\t-16.20", "73.02\t-16.20")), USUAL)
    assert (aim.name, aim.solids) == ("customer.txt", AIMS["FOGRA51"]["white"].solids)


def test_a_profile_agrees_with_transicc(reference_data):
    path = reference_data / PROFILE
    table = np.loadtxt(path.with_suffix(".transicc.csv"), delimiter=",", skiprows=1)
    labs = read_aim(path, USUAL).labs_of([dict(zip("CMYK", row, strict=False)) for row in table])
    assert np.linalg.norm(labs - table[:, 4:], axis=1).max() < 0.02


def test_a_version_4_profile_gives_its_own_paper(file):
    """Its table is relative to the paper, whose Y is 0.8. Each ink takes 20 from L."""
    curve, white = b"curv" + bytes(8), np.array([0.9642, 1, 0.8249]) * 65536
    corners = [(100 - 20 * sum(inks), 128, 128) for inks in product((0, 1), repeat=4)]
    grid = (np.array(corners) * (655.35, 257, 257)).round().astype(">u2").tobytes()
    table = struct.pack(">4s4x2B2x5I", b"mAB ", 4, 3, 32, 0, 0, 116, 68) + 7 * curve
    table += struct.pack(">4B12xB3x", 2, 2, 2, 2, 2) + grid
    paper = b"XYZ " + bytes(4) + (0.8 * white).astype(">i4").tobytes()
    tags = struct.pack(">I4s2I4s2I", 2, b"wtpt", 156, 20, b"A2B1", 176, len(table))
    header = struct.pack(">I4x2B2x12s12x4s28x", 176 + len(table), 4, 0x30, b"prtrCMYKLab ", b"acsp")
    header += white.astype(">i4").tobytes() + bytes(48)
    aim = read_aim(file(header + tags + paper + table), USUAL)
    assert aim.paper == pytest.approx((116 * 0.8 ** (1 / 3) - 16, 0, 0), abs=0.02)
    assert aim.solids["K"] == pytest.approx((96 * 0.8 ** (1 / 3) - 16, 0, 0), abs=0.02)


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda icc: icc[:16] + b"RGB " + icc[20:], "a profile for RGB"),
        (lambda icc: icc[:12] + b"link" + icc[16:], "device link"),
        (lambda icc: icc[:5000], "cut short"),
        (lambda icc: icc[:128] + bytes(len(icc)), "damaged"),
        (lambda icc: icc[40:], "NUL bytes"),
    ],
)
def test_an_unusable_profile_is_refused_with_its_cause(reference_data, file, spoil, said):
    with pytest.raises(InputError, match=said):
        read_aim(file(spoil((reference_data / PROFILE).read_bytes())), USUAL)


def test_a_profile_without_the_extra_says_what_to_install(reference_data, monkeypatch):
    monkeypatch.setitem(sys.modules, "imagecodecs", None)
    with pytest.raises(InputError, match=r"pip install 'chromaloop\[icc\]'"):
        read_aim(reference_data / PROFILE, USUAL)


@pytest.mark.parametrize("full", [1, 100, 255])
def test_repeats_are_averaged_on_any_scale_of_ink(file, full):
    aim = read_aim(file(chart(full)), USUAL)
    assert (aim.paper, aim.solids) == ((95, 0, -3), {"C": (55, -37, -50)})
    assert aim.labs_of([{"C": 20}, {"M": 20}, {"Red": 20}]) == [(87, -6, -12), None, None]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (chart(180), "line 4: a tone value is outside"),
        (chart(90), "no measured patch of solid"),
        (chart().replace("\n0,", "\n5,"), "no measured patch of bare paper"),
        ("RGB_R,RGB_G,RGB_B,LAB_L,LAB_A,LAB_B\n0,0,0,5,0,0\n", "how much of each ink"),
        ("CMYK_C,D_C\n100,1.4\n", "no spectra and no Lab"),
    ],
)
def test_a_file_that_is_no_chart_is_refused(file, text, said):
    with pytest.raises(InputError, match=said):
        read_aim(file(text), USUAL)


@pytest.mark.parametrize(
    ("source", "key", "ours"),
    [
        ("print/FOGRA51.txt", "condition", "M0"),
        ("print/FOGRA51.txt", "backing", "black"),
        ("print/FOGRA51.txt", "geometry", "di:8"),
        ("print/FOGRA51.txt", "illuminant", "D65"),
        ("print/FOGRA51.txt", "observer", 10),
        ("print/FOGRA39L.ti3", "condition", "M3"),
        (PROFILE, "condition", "M3"),
        (PROFILE, "backing", "black"),
    ],
)
def test_other_conditions_are_refused(reference_data, source, key, ours):
    with pytest.raises(InputError, match=f"the sheets' {key} is {ours},"):
        read_aim(reference_data / source, Conditions(**{key: ours}))


def test_spectra_serve_another_illuminant(reference_data):
    path = reference_data / "print/FOGRA51_Spectral.txt"
    table = read_table(path)
    is_cyan = (np.column_stack([*table.tints_pct().values()]) == (100, 0, 0, 0)).all(axis=1)
    cyan = spectra_to_lab(table.readings().spectra, "D65", 10)[is_cyan].mean(axis=0)
    assert read_aim(path, Conditions("D65", 10)).solids["C"] == pytest.approx(cyan, abs=1e-3)


def test_a_standard_takes_the_tints_on_the_substrate_and_not_those_on_black(reference_data):
    path = reference_data / "exchange/examples/spot-x4-invented.cxf"
    ramp = read_standard(path, "Red", None, USUAL)
    assert ramp.tones_pct.ravel().tolist() == [0, 50, 100]
    assert ramp.lab[:, 0] == pytest.approx([94.3, 75.3, 58.8], abs=0.1)


def test_a_standard_is_found_by_its_name_or_its_column(file):
    book = file("Name,L,a,b\nWarm Red,58,64,53\nWarm Red,60,64,53\nBlue,30,20,-60\nBlue,70,5,-30\n")
    for ink, sample in (("warmred", None), ("Brand", "WARM RED")):
        assert read_standard(book, ink, sample, USUAL).lab.tolist() == [[59, 64, 53]]
    with pytest.raises(InputError, match='Did you mean "Warm Red"'):
        read_standard(book, "Warm Rod", None, USUAL)
    with pytest.raises(InputError, match='"Blue" are different colours'):
        read_standard(book, "Blue", None, USUAL)
    assert read_standard(file(chart()), "C", None, USUAL).lab[:, 0].tolist() == [95, 87, 55]


def test_paper_is_read_from_its_own_patches_alone(file):
    assert read_paper(file(chart()), USUAL) == (95, 0, -3)
    assert read_paper(file("Name,L,a,b\nPaper,93,1,2\nC,55,-37,-50\n"), USUAL) == (93, 1, 2)
    with pytest.raises(InputError, match="one bare paper"):
        read_paper(file("L,a,b\n93,1,2\n55,-37,-50\n"), USUAL)
