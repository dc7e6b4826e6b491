from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from chromaloop.config.errors import InputError
from chromaloop.config.prepress import Prepress
from chromaloop.drivers.files.prepress import plates
from tests.drivers.files.prepress.making import COLUMNS, INK, grey, plate


def read(path, **settings):
    (form,) = plates.read_plates(path, Prepress(**settings))
    return form.separations[0]


@pytest.mark.parametrize("suffix", ["tif", "png"])
@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "LA"])
def test_any_grey_image(tmp_path, suffix, mode):
    one = read(plate(tmp_path / f"a_K.{suffix}", mode=mode))
    assert one.shares == pytest.approx(COLUMNS)
    assert (one.width_mm, one.height_mm) == pytest.approx((130, 52), rel=0.005)


def test_sixteen_bits_and_transparency(tmp_path):
    Image.fromarray(grey(INK).astype(np.uint16) * 257).save(tmp_path / "a_K.png")
    Image.fromarray(np.dstack([grey(INK) * 0, ~grey(INK)])).save(tmp_path / "b_K.png")
    for name in ("a_K.png", "b_K.png"):
        assert read(tmp_path / name, plate_width_mm=130).shares == pytest.approx(COLUMNS)


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_turned_negative(tmp_path, degrees):
    path = plate(tmp_path / "a_K.tif", np.rot90(1 - INK, degrees // 90), dpi=(4, 4))
    one = read(path, plate_rotation_deg=degrees, negative_plates=True)
    assert (one.shares, one.width_mm) == (pytest.approx(COLUMNS), pytest.approx(127))


@pytest.mark.parametrize("white_is_zero", [False, True])
@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("1", "group3"), ("1", "raw"), ("1", "packbits"), ("L", "tiff_lzw")],
)
def test_a_large_plate_is_read_in_bands(tmp_path, monkeypatch, mode, compression, white_is_zero):
    monkeypatch.setattr(plates, "MAX_PIXELS_AT_ONCE", 130)
    monkeypatch.setattr(plates, "_BAND_PIXELS", 120)
    tags = {278: 3, 262: int(not white_is_zero)}
    path = plate(tmp_path / "a_K.tif", mode=mode, compression=compression, tiffinfo=tags)
    assert read(path).shares == pytest.approx(COLUMNS)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("my_job-Cyan", ("my_job", None, "Cyan")),
        ("Cover_Back_PANTONE_185_C", ("Cover", "back", "PANTONE_185_C")),
        ("Cover front (Warm Red)", ("Cover", "front", "Warm Red")),
        ("Paperback_Warm Black", ("Paperback", None, "Warm Black")),
        ("1.K", ("1", None, "K")),
        ("Black", ("", None, "Black")),
    ],
)
def test_file_names(name, parts):
    assert plates.plate_name(Path(f"{name}.tif")) == parts


def test_one_plate_brings_the_others_of_its_form(tmp_path):
    for name in ("a_front_C.tif", "a_front_K.png", "a_back_M.tif", "b_front_Y.tif"):
        plate(tmp_path / name)
    (form,) = plates.read_plates(tmp_path / "a_front_K.png", Prepress())
    assert [one.name for one in form.separations] == ["C", "K"]


def test_faults_are_named(tmp_path):
    Image.new("RGB", (400, 300), "red").save(tmp_path / "colour_K.png", dpi=(72, 72))
    Image.new("L", (400, 300)).save(tmp_path / "bare_K.tif")
    Image.new("1", (10_000, 9000)).save(tmp_path / "huge_K.png", dpi=(300, 300))
    cut = plate(tmp_path / "cut_K.tif")
    cut.write_bytes(cut.read_bytes()[:-20])
    (tmp_path / "empty_K.tif").touch()
    for name, cause in {
        "colour_K.png": "not a grey",
        "bare_K.tif": "no resolution",
        "huge_K.png": "limit of 80,000,000",
        "cut_K.tif": "cut short",
        "empty_K.tif": "cut short",
        "absent_K.tif": "cannot be read",
    }.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            read(tmp_path / name)
