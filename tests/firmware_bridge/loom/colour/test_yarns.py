import numpy as np
import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Readings
from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn, read_stock
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM

CONDITIONS = Conditions("D65", 10, geometry="di:8")


@pytest.fixture
def stock(tmp_path):
    def read(*lines):
        (tmp_path / "yarns.csv").write_text("\n".join(lines))
        return read_stock(tmp_path / "yarns.csv", CONDITIONS)

    return read


@pytest.mark.parametrize("headings", ["id,L,a,b", "id,yarn_L,yarn_a,yarn_b"])
def test_ids_stay_text(stock, headings):
    assert stock(headings, "01,50,1,2") == (
        Yarn(id="01", colour=Colour(lab=(50, 1, 2)), from_stock=True),
    )


def test_spectra_are_kept_and_seen_under_the_station_s_light(stock):
    bands = ",".join(f"R{nm:g}" for nm in WAVELENGTHS_NM)
    (yarn,) = stock(f"id,illuminant,L,a,b,{bands}", "grey,D50,1,2,3" + ",0.1842" * 31)
    assert yarn.colour.lab == pytest.approx((50, 0, 0), abs=0.01)
    assert yarn.colour.reflectance == (0.1842,) * 31
    assert Yarn.model_validate_json(yarn.model_dump_json()) == yarn


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (("id,L,a,b,illuminant", "x,50,1,2,D50"), "illuminant D50"),
        (("id,L,a,b,geometry", "x,50,1,2,de:8"), "geometry de:8"),
        (("id,L,a,b", "x,50,1,2", "y,50,,2"), "missing"),
        (("id,L,a,b", "x,50,1,2", "x,60,1,2"), "twice"),
    ],
)
def test_a_bad_stock_is_refused(stock, lines, message):
    with pytest.raises(InputError, match=f"yarns.csv.*{message}"):
        stock(*lines)


@pytest.mark.parametrize(
    ("readings", "message"),
    [
        (Readings(density=np.ones((1, 4))), "no colour"),
        (Readings(lab=np.ones((2, 3))), "2 samples"),
        (Readings(lab=np.array([[50, np.nan, 0]])), "missing"),
        (Readings(lab=np.ones((1, 3)), declared={"observer": 2}), "observer 2"),
    ],
)
def test_a_reading_that_is_no_colour_here_is_refused(readings, message):
    with pytest.raises(InputError, match=message):
        Colour.of(readings, CONDITIONS)
