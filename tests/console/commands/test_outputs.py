import pytest

from chromaloop.config.errors import InputError
from tests.console.commands.running import chromaloop

MEASURED = "id,L,a,b\necru,89,1,10\n"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("command", "name", "remedy"),
    [
        ("train ink t.csv --out", "keep.csv", "End it in .onnx"),
        ("train ink t.csv --out", "keep", "End it in .onnx"),
        ("predict m.onnx t.csv --out", "keep.xlsx", "End it in .csv"),
        ("compare ink t.csv --out", "keep.csv", "End it in .html"),
        ("explain m.onnx t.csv --out", "keep.cxf", "End it in .html"),
        ("audit t.csv --out", "keep.csv", "End it in .html"),
        ("audit t.csv --cleaned", "keep.txt", "End it in .csv"),
        ("simulate table ink --out", "keep.xlsx", "End it in .csv"),
        ("simulate table ink --out", "keep.csv", "not a simulated table"),
    ],
)
def test_an_output_does_not_replace_measurements(tmp_path, command, name, remedy):
    (kept := tmp_path / name).write_text(MEASURED)
    with pytest.raises(InputError, match=f"{name}: .*{remedy}"):
        chromaloop(*command.split(), name)
    assert (list(tmp_path.iterdir()), kept.read_text()) == ([kept], MEASURED)


def test_a_simulated_table_is_replaced_until_a_real_row_joins_it(tmp_path):
    command, table = ("simulate", "table", "process", "--out", "T.CSV"), tmp_path / "T.CSV"
    chromaloop(*command)
    chromaloop(*command, "--rows", 12)
    assert len(table.read_text().splitlines()) == 13
    table.write_text(table.read_text().replace("simulated-12", "run 1"))
    with pytest.raises(InputError, match="not a simulated table"):
        chromaloop(*command)


@pytest.mark.parametrize(
    "command",
    [
        "loom target s.toml --lab 50,0,0 --measure",
        "loom yarn s.toml weft --stock navy --name foo",
        "ok-sheet s.toml --sheet 0 --clear",
        "dry s.toml --sheet 5 --cancel",
    ],
)
def test_options_that_contradict_each_other_are_refused(command):
    with pytest.raises(InputError, match="do not go together"):
        chromaloop(*command.split())
