import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.read import read_table
from chromaloop.inference.dataset import ALWAYS_SEEN, TableOptions
from chromaloop.inference.mixture.table import read_training


@pytest.fixture
def read(tmp_path):
    def read(*lines, **options):
        (tmp_path / "t.csv").write_text("\n".join(lines) + "\n")
        return read_training(read_table(tmp_path / "t.csv"), TableOptions(**options))

    return read


def test_only_amounts_are_ingredients(read):
    bands = ",".join(f"{nm}nm" for nm in range(400, 701, 20))
    data = read(
        f"Sample ID,C,Red 420,Hexachrome,pH,note,observer,illuminant,L*,a*,b*,D_C,{bands}",
        "1,4,0,3,9,first try,2,D50,50,1,2,0.5" + ",40" * 16,
        "2,1,2,0,8,,2,D50,60,3,4,0.6" + ",50" * 16,
        settings=("ph",),
    )
    assert data.details["ingredients"] == ["C", "Red 420", "Hexachrome"]
    assert data.inputs.tolist() == [[4, 0, 3, 9], [1, 2, 0, 8]]


def test_groups_are_ingredient_sets_and_singles_are_always_seen(read):
    rows = ("1,0,0", "1,2,0", "0,1,1", "5,1,0", "1,0,1")
    data = read("A,B,C,hex", *(f"{row},#808080" for row in 3 * rows))
    single, first, other, again = data.groups[:4, 0]
    assert single == ALWAYS_SEEN != first == again != other != ALWAYS_SEEN


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("1,2 g,#808080", "line 3, column blue.*not a number"),
        ("1,two,#808080", "line 3, column blue.*not a number"),
        (",,#808080", "line 3, column red.*missing"),
        ("1,nan,#808080", "line 3, column blue"),
        ("1,2,#8080", "line 3, column hex"),
    ],
)
def test_a_slip_is_named_and_hides_no_ingredient(read, row, message):
    with pytest.raises(InputError, match=message):
        read("red,blue,hex", "1,1,#102030", row)


def test_columns_that_may_be_a_colour_must_be_named(read):
    lines = ("R,G,B,hex", "1,2,3,#102030", "3,2,0,#302010")
    with pytest.raises(InputError, match="--inputs"):
        read(*lines)
    assert read(*lines, inputs=("R", "G", "B")).input_names == ("R", "G", "B")


def test_a_table_without_a_mixture_holds_out_formulas(read):
    data = read("red,blue,hex", "1,0,#FF0000", "0,1,#0000FF")
    assert (data.group_name, data.details["few_mixtures"]) == ("formula", 0)


def test_a_table_without_colours_is_told_that_hex_will_do(read):
    with pytest.raises(InputError, match="or hex"):
        read("red,blue", "1,2")


def test_a_blank_amount_is_zero_but_a_blank_setting_is_missing(read):
    lines = ("red,blue,pH,hex", "1,2,9,#102030", ",3,8,#302010")
    assert read(*lines, settings=("pH",)).inputs.tolist() == [[1, 2, 9], [0, 3, 8]]
    with pytest.raises(InputError, match=r"line 4, column pH.*missing"):
        read(*lines, "1,1,,#302010", settings=("pH",))


@pytest.mark.parametrize("numbers", [range(1, 13), [103, 101, 102, *range(105, 114)]])
def test_a_running_number_is_told_by_its_values(read, numbers):
    lines = ("Prov,red,blue,hex", *(f"{n},{1 + n % 3},{n % 4},#808080" for n in numbers))
    assert read(*lines).input_names == ("red", "blue")
    assert read(*lines, inputs=("Prov", "red")).input_names == ("Prov", "red")


@pytest.mark.parametrize("white", [[50] * 11, range(10, -1, -1)])
def test_a_ladder_is_no_running_number(read, white):
    rows = (f"{red},{amount},#808080" for red, amount in enumerate(white))
    assert read("red,white,hex", *rows).input_names == ("red", "white")
