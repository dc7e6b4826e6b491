import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.grid import MAX_MAGNITUDE
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.write import write_csv

NAMES = st.text('ab ü"=+-@,;\t#1', max_size=8).map(str.strip)
VALUES = st.floats(-MAX_MAGNITUDE, MAX_MAGNITUDE) | st.just(np.nan)


@given(st.lists(st.tuples(NAMES, VALUES), min_size=1, max_size=6))
def test_write_then_read_is_the_identity(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round trip.csv"
    names, values = zip(*rows, strict=True)
    write_csv(path, {"id": names, "R400": np.array(values), "row": range(len(rows))})
    table = read_table(path)
    assert table.texts("id") == list(names)
    np.testing.assert_equal(table.numbers("R400"), values)


def test_names_are_not_formulas_but_numbers_stay_numbers(tmp_path):
    columns = {"=a": ["=1+1", "-34.9"], "x": np.array([-1.5, np.nan]), "ok": np.array([1, 0]) > 0}
    write_csv(tmp_path / "out.csv", columns)
    assert (tmp_path / "out.csv").read_text() == "'=a,x,ok\n'=1+1,-1.5,true\n-34.9,,false\n"


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(ValueError, match="shorter"):
        write_csv(path, {"a": [1, 2], "b": [1]})
    with pytest.raises(InputError, match="cannot be written"):
        write_csv(tmp_path / "absent" / "out.csv", {"a": [1]})
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
