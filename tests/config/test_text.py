import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.text import decode, only_printable, read_text, without_controls


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    assert decode("\ufeffGrün 10°".encode(encoding)) == "Grün 10°"


def test_odd_bytes_spoil_only_themselves():
    assert decode(b"# 10\xb0\nname = 'Gr\xc3\xbcn'") == "# 10\ufffd\nname = 'Grün'"


def test_missing_and_oversized_files_are_named(tmp_path):
    path = tmp_path / "job.toml"
    with pytest.raises(InputError, match=r"job\.toml: cannot be read"):
        read_text(path, 10)
    path.write_text("x" * 10)
    assert read_text(path, 10) == "x" * 10
    with pytest.raises(InputError, match=r"job\.toml: is larger than"):
        read_text(path, 9)


def test_a_name_keeps_its_joiners_unless_only_the_printable_will_do():
    assert without_controls("a\x1b\x9b\u200cü") == "a  \u200cü"
    assert only_printable("a\x1b\udc80\u200cü", "?") == "a???ü"
