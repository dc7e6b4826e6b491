import numpy as np
import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.options import AS_FOUND
from chromaloop.drivers.files.plate_curves import FILE_TONES_PCT, WRITERS, read_curves


def read(tmp_path, content, inks="CK"):
    path = tmp_path / "curves"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_curves(path, list(inks), AS_FOUND)


@pytest.mark.parametrize("suffix", WRITERS)
def test_curves_and_names_come_back(tmp_path, suffix):
    curves = {"C": FILE_TONES_PCT, '=Grün <"1">, 2': FILE_TONES_PCT**2 / 100}
    found = read(tmp_path, WRITERS[suffix](curves), "C")
    assert list(found) == list(curves)
    for ink, points in found.items():
        assert np.allclose(points, [FILE_TONES_PCT, curves[ink]])


@pytest.mark.parametrize(
    "text",
    [
        "input,C,K\n0,0,0\n50,47.5,40\n100,100,100",
        "Tone %;Black (%);Cyan (%);Note\r\n100;100;100;solid\r\n50;40;47,5;\r\n0;0;0;\r\n",
        "input,Default,k\n0,0,0\n0.5,0.475,0.4\n1,1,1",
        "input,C,K\n5%,4.75%,\n10%,,8%\n50%,47.5%,40%\n100%,100%,100%",
        '<TransferCurveSet><TransferCurve Separation="Black" Curve="0 0 .5 .4 1 1"/>'
        '<TransferCurve Separation="All" Curve="0 0 .5 .475 1 1"/></TransferCurveSet>',
    ],
)
def test_curves_as_people_save_them(tmp_path, text):
    found = read(tmp_path, text)
    plates = {ink: np.interp([0, 25, 50, 100], *points) for ink, points in found.items()}
    assert plates.keys() == {"C", "K"}
    assert np.allclose([plates["C"], plates["K"]], [[0, 23.75, 47.5, 100], [0, 20, 40, 100]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("input,C\n0,0\n50,-3\n100,0", "and not the change"),
        ("input,C\n0,0\n50,0.4\n100,1", "on the same scale"),
        ("input,C\n0,0\n40,45\n50,44\n100,100", "falls, or has two values, at 50 %"),
        ("input,C\n0,0\n50,44", "does not run from 0 to 100"),
        ("input,C\n0,0\n,44\n100,100", "line 3.*no file tone"),
        ("C,K\n0,0\n100,100", "no column of file tones"),
        ("input,C,Cyan\n0,0,0\n50,44,45\n100,100,100", "two curves"),
        ('<a><TransferCurve Curve="0 0 1"/></a>', "line 1: its Curve is not pairs"),
        ("<XJDF/>", "holds no plate curve"),
    ],
)
def test_what_is_no_curve_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)
