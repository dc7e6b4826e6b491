"""What we write, as Little CMS, Argyll and our own reader see it."""

import ctypes
import os
import shutil
import subprocess
from ctypes import POINTER, c_char_p, c_double, c_int, c_void_p

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

from chromaloop.config.errors import InputError
from chromaloop.console.cli import app
from chromaloop.drivers.files.cgats.write import write_cgats
from chromaloop.drivers.files.conversion import convert_samples, saver_for
from chromaloop.drivers.files.read import read_table

LAB = {name: np.array([50.0, 1e-7, -2.5]) for name in ("LAB_L", "LAB_A", "LAB_B")}
HEADINGS = [
    *("Status T (R)", "Status_T_R", "C*", "h°", "ΔE", "Größe", "色", "名", "485", "021", "0B1"),
    *("7CLR_1", "1.5x", "a#b", "it's", 'a"b', "-x", "$INCLUDE", "KEYWORD", "end_data", "FILTER"),
    *("BEGIN_DATA", "my END_DATA_FORMAT", "DEVICE_NAME", "LAB_COMMENT", "x" * 300, "x" * 301),
]
TEXTS = [
    *('5" wide', '""', '5″ and 5"', "it's", "", "# 1", "a\tb", "红色", "END_DATA", "-", "NaN"),
    *("007", "1.10", "0x1F", "1e5", "123456789012", "٣", "x" * 97),
]


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"install Debian's {what}")


@pytest.fixture(scope="module")
def little_cms():
    """From a path to its cells, by field name."""
    try:
        library = ctypes.CDLL("liblcms2.so.2")
    except OSError:
        lacking("liblcms2-2")

    def function(name, result, *arguments):
        return ctypes.CFUNCTYPE(result, c_void_p, *arguments)((f"cmsIT8{name}", library))

    load, free = function("LoadFromFile", c_void_p, c_char_p), function("Free", None)
    fields = function("EnumDataFormat", c_int, POINTER(POINTER(c_char_p)))
    keyword = function("GetPropertyDbl", c_double, c_char_p)
    text = function("GetDataRowCol", c_char_p, c_int, c_int)

    def parse(path):
        handle = load(None, bytes(path))
        assert handle, "Little CMS refuses the file"
        names, rows = POINTER(c_char_p)(), range(int(keyword(handle, b"NUMBER_OF_SETS")))
        columns = {
            names[column].decode("ascii"): [text(handle, row, column).decode() for row in rows]
            for column in range(fields(handle, ctypes.byref(names)))
        }
        free(handle)
        return columns

    return parse


@pytest.fixture
def txt2ti3():
    if not shutil.which("txt2ti3"):
        lacking("argyll")

    def converted(path):
        command = ["txt2ti3", path, path.with_suffix("")]
        done = subprocess.run(command, capture_output=True, timeout=30, check=False)
        assert done.returncode == 0, done.stderr
        return read_table(path.with_suffix(".ti3"))

    return converted


def assert_agree(theirs, ours):
    """Little CMS keeps ten digits of a number, and takes a missing one for 0."""
    assert len(theirs) == len(ours.headings)
    for position, cells in enumerate(theirs.values()):
        texts = ours.texts(position)
        if [cell.strip().replace("″", '"') for cell in cells] != texts:
            numbers = [float(cell.strip().rstrip("-") or 0) for cell in cells]
            np.testing.assert_allclose(numbers, np.nan_to_num(ours.numbers(position)), rtol=1e-9)


def test_little_cms_reads_every_reference_file(reference_data, little_cms, tmp_path):
    out, written = tmp_path / "out.txt", 0
    for path in sorted(reference_data.rglob("*")):
        if path.suffix not in (".csv", ".txt", ".cgats", ".ti3", ".qtx", ".cxf"):
            continue
        try:
            samples = convert_samples(read_table(path))
        except InputError:
            continue  # not every file holds colours
        saver_for(out)(out, samples)
        assert_agree(little_cms(out), read_table(out))
        written += 1
    assert written >= 25


def test_any_heading_gets_a_name_that_all_accept(little_cms, txt2ti3, tmp_path):
    path, columns = tmp_path / "a.txt", {name: [name[:9], "x", "1"] for name in HEADINGS} | LAB
    write_cgats(path, {}, columns)
    theirs, ours = little_cms(path), read_table(path)
    assert ours.headings == list(columns)
    assert_agree(theirs, ours)
    assert list(theirs)[:6] == ["Status_T_R_2", "Status_T_R", "C", "h", "delta_E", "Gro_e"]
    assert {"FIELD_485", "FIELD_0B1", "TEXT_LAB_COMMENT"} < theirs.keys()
    assert "\t7CLR_1\t" in path.read_text(encoding="utf-8")
    assert txt2ti3(path).numbers("LAB_L") == pytest.approx(LAB["LAB_L"])


def test_any_text_comes_back(little_cms, txt2ti3, tmp_path):
    path, lab = tmp_path / "a.txt", dict.fromkeys(LAB, np.ones(len(TEXTS)))
    write_cgats(path, {"DESCRIPTOR": ['a "b" # c']}, {"SAMPLE_NAME": TEXTS, **lab})
    ours = read_table(path)
    assert (ours.texts("SAMPLE_NAME"), ours.keyword("DESCRIPTOR")) == (TEXTS, 'a "b" # c')
    assert little_cms(path)["SAMPLE_NAME"] == [text.replace('"', "”") or " " for text in TEXTS]
    assert len(txt2ti3(path)) == len(TEXTS)


WORDS = st.text("aB_ é色\"'#.-+e01", max_size=6).map(lambda text: " ".join(text.split()))


@settings(max_examples=40)
@given(st.dictionaries(WORDS.filter(bool), st.lists(WORDS, min_size=3, max_size=3), max_size=4))
def test_random_tables_come_back(little_cms, tmp_path_factory, columns):
    path = tmp_path_factory.getbasetemp() / "random.txt"
    write_cgats(path, {}, columns | LAB)
    ours = read_table(path)
    assert ours.headings == [*columns, *LAB]
    assert list(map(ours.texts, range(len(columns)))) == list(columns.values())
    assert len(little_cms(path)) == len(ours.headings)


def convert(tmp_path, text):
    (tmp_path / "in.csv").write_text(text, encoding="utf-8")
    result = CliRunner().invoke(app, ["convert", f"{tmp_path}/in.csv", f"{tmp_path}/out.txt"])
    assert result.exit_code == 0, result.output
    return tmp_path / "out.txt", result.stderr


def test_argyll_accepts_missing_numbers(little_cms, txt2ti3, tmp_path):
    bands = range(400, 701, 10)
    path, said = convert(
        tmp_path,
        f"id,CMYK_C,CMYK_M,CMYK_Y,CMYK_K,weight,{','.join(f'R{nm}' for nm in bands)}\n"
        f"1,10%,0,0,1E-7,8e1{',0.5' * len(bands)}\n"
        f"2,20%,n/a,,0,,{',0.5' * (len(bands) - 1)}\n",
    )
    theirs, ours = txt2ti3(path), read_table(path)
    assert theirs.numbers("CMYK_C").tolist() == [10, 20]
    assert theirs.numbers("LAB_L") == pytest.approx([76.07, 0], abs=0.01)
    assert "missing numbers in CMYK_M, CMYK_Y, LAB_L" in said
    assert "take for 0" in said
    found = ours.matrix(["CMYK_M", "CMYK_Y", "weight", "R400"])
    np.testing.assert_equal(found, [[0, 0, 80, 0.5], [np.nan] * 4])
    assert_agree(little_cms(path), ours)


def test_convert_says_what_changed(little_cms, txt2ti3, tmp_path):
    path, said = convert(tmp_path, f'id,L,a,b,C*,note\n"5""\nwide",50,3,4,5,{"é" * 600}\n')
    for part in ("C*", 'each " in a text is ″', "in SAMPLE_ID became spaces", "in note were cut"):
        assert part in said
    assert little_cms(path)["SAMPLE_ID"] == ["5″ wide"]
    assert len(txt2ti3(path)) == 1


def test_a_name_too_long_for_txt2ti3_is_kept_and_named(tmp_path):
    path, said = convert(tmp_path, f"id,L,a,b\n{'x' * 98},50,0,0\n")
    assert read_table(path).ids() == ["x" * 98]
    assert "txt2ti3 may crash" in said


def test_a_plain_table_needs_no_note(tmp_path):
    assert write_cgats(tmp_path / "a.txt", {}, {"SAMPLE_ID": ["a b", "", "3"], **LAB}) == []
