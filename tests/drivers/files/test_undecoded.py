import pytest

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.drivers.files.growing_csv import GrowingCsv
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.read import parse_table, read_in_parts
from chromaloop.firmware_bridge.loom.colour.yarns import read_stock

CSV = "id,L,a,b\nA,50,1,2\n{},60,1,2\n"
CGATS = "BEGIN_DATA_FORMAT\nID L a b\nEND_DATA_FORMAT\nBEGIN_DATA\n{} 60 1 2\nEND_DATA\n"


@pytest.mark.parametrize(("layout", "line"), [(CSV, 3), (CSV.replace(",", "|"), 3), (CGATS, 5)])
@pytest.mark.parametrize(
    ("name", "saved", "typed"),
    [
        ("Grün€", "cp1252", "latin1"),
        ("Rosé", "cp1252", "Windows-1252"),
        ("红色", "gbk", "cp936"),
        ("ポ表①", "cp932", "shift_jis"),
        ("許功", "cp950", "big5"),
        ("빨강", "cp949", "cp949"),
    ],
)
def test_a_name_needs_its_code_page(layout, line, name, saved, typed):
    text, options = layout.format(name), ReadOptions(encoding=typed)
    for codec in (saved, "utf-8-sig", "utf-16"):
        assert parse_table("t", text.encode(codec), options).ids()[-1] == name
    with pytest.raises(InputError, match=f"line {line}.*UTF-8.*--encoding"):
        parse_table("t", text.encode(saved))


@pytest.mark.parametrize("top", ["Lab D65 10°\nid;L;a;b", "id;L(10°/D65);a(10°/D65);b(10°/D65)"])
def test_an_observer_is_not_lost(top):
    content = f"{top}\nA;50;1;2\n".encode("cp1252")
    assert parse_table("t", content, ReadOptions(encoding="cp1252")).declared()["observer"] == 10
    with pytest.raises(InputError, match=r"line 1.*--encoding"):
        parse_table("t", content)


def test_a_note_is_refused_only_when_it_is_used():
    table = parse_table("t", "# für 10 °C\nid,L,a,b,comment\nA,50,1,2,grün".encode("cp1252"))
    assert table.readings().lab.tolist() == [[50, 1, 2]]
    with pytest.raises(InputError, match="line 3, column comment"):
        table.texts("comment")


@pytest.mark.parametrize("name", ["ansi-ish", "", "hex", "idna", "unicode_escape", "a\0"])
def test_an_unknown_encoding_is_refused_with_examples(name):
    with pytest.raises(InputError, match="cp1252"):
        ReadOptions(encoding=name)


def test_the_end_of_a_long_file_is_checked(tmp_path):
    path = tmp_path / "long.csv"
    path.write_text("id,L,a,b\n" + f"{'A' * 200},50,1,2\n" * 6000 + "红,50,1,2\n", "gbk")
    assert list(read_in_parts(path, ReadOptions(encoding="gbk")))[-1].ids()[-1] == "红"
    with pytest.raises(InputError, match="line 6002"):
        list(read_in_parts(path))


def test_a_stock_names_the_station_key_and_takes_no_new_rows(tmp_path):
    path, conditions = tmp_path / "yarns.csv", Conditions("D65", 10)
    path.write_text(CSV.format("赤"), "cp932")
    assert read_stock(path, conditions, "cp932")[-1].id == "赤"
    with pytest.raises(InputError, match=r"line 3.*key `encoding`"):
        read_stock(path, conditions)
    with pytest.raises(InputError, match=r"line 3.*as UTF-8\.$"):
        GrowingCsv(path)


def test_a_growing_table_is_stopped_by_an_ink_s_name_but_not_by_a_note(tmp_path):
    path, text = tmp_path / "t.csv", "#für\nid,L,a,b,comment\nA,50,1,2,grün\n"
    path.write_text(text, "cp1252")
    GrowingCsv(path).append({"id": "Rosé", "L": 60, "a": 1, "b": 2, "comment": ""})
    assert parse_table("t", path.read_bytes()).ids() == ["A", "Rosé"]
    path.write_text(text.replace("comment", "ink"), "cp1252")
    with pytest.raises(InputError, match=r"line 3, column ink.*as UTF-8\.$"):
        GrowingCsv(path)
