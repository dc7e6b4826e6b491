import pytest
from numpy.testing import assert_allclose

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.conversion import convert_samples, saver_for
from chromaloop.drivers.files.read import read_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.files.table import SPOT_COLUMNS
from tests.drivers.files.cxf_samples import PLAIN, document, lab, lamp_spec, patch, read, spectrum
from tests.drivers.files.samples import CYAN, PAPER, RED


def sample(name, values):
    return patch(name, values).replace('Id="c"', f'Id="{name}"')


def ink(name, *tints):
    sets = "".join(
        f'<MeasurementSet Background="{background}"><Measurement TintLevel="{level}" '
        f'ObjectRef="{target}" ReflectanceSpectrumNameRef="{named}"/></MeasurementSet>\n'
        for level, background, target, named in tints
    )
    return f'<SpotInkCharacterisation SpotInkName="{name}">{sets}</SpotInkCharacterisation>'


def spot_file(samples, inks, specs=None):
    custom = f"<CustomResources>{inks}</CustomResources></CxF>"
    return document(samples, specs).replace("</CxF>", custom)


def spots(table):
    return list(zip(*map(table.texts, SPOT_COLUMNS), strict=True))


def converted(table, path):
    assert saver_for(path)(path, convert_samples(table)) == []
    return read_table(path)


TWO_INKS = spot_file(
    [
        sample("paper", spectrum(PAPER)),
        sample("red", spectrum(RED, "S", 'Name="r"')),
        sample("blue", spectrum(CYAN)),
        sample("other", spectrum(CYAN)),
    ],
    ink("Rot &amp; Grün", (0, "Substrate", "paper", "S"), ("12.5", "Process_Black", "red", "r"))
    + ink("485", ("100.0", "Substrate", "blue", ""), (0, "Substrate", "paper", "")),
)
SPOTS = [
    ("Rot & Grün", "0", "Substrate"),
    ("485", "0", "Substrate"),
    ("Rot & Grün", "12.5", "Process_Black"),
    ("485", "100", "Substrate"),
    ("", "", ""),
]


@pytest.mark.parametrize("suffix", ["csv", "txt", "cxf"])
def test_tints_survive_every_format_and_the_way_back(tmp_path, suffix):
    there = converted(read(TWO_INKS), tmp_path / f"there.{suffix}")
    back = converted(there, tmp_path / "back.cxf")
    assert spots(there) == spots(back) == SPOTS
    assert_allclose(back.readings().spectra.reflectance, [PAPER, PAPER, RED, CYAN, CYAN])


def test_either_spelling_is_read_and_plain_files_gain_no_columns():
    assert spots(read(TWO_INKS.replace("isation", "ization"))) == SPOTS
    assert read(PLAIN).headings[:3] == ["SAMPLE_ID", "SAMPLE_NAME", "R380"]


def test_a_ramp_in_one_object_is_matched_by_name():
    ramp = sample("a", spectrum(RED, "S", 'Name="full"') + spectrum(PAPER, "S", 'Name="bare"'))
    inks = ink("R", (0, "Substrate", "a", "bare"), (100, "Substrate", "a", "full"))
    assert read(spot_file([ramp], inks)).texts("SPOT_TINT_PCT") == ["100", "0"]
    solid_only = ink("R", (100, "Substrate", "a", "full"))
    assert read(spot_file([ramp], solid_only)).texts("SPOT_TINT_PCT") == ["100", ""]


def test_a_tint_holds_under_every_condition_and_for_lab():
    inks = ink("R", (40, "Substrate", "a", "m0"))
    both = sample("a", spectrum(RED, "p", 'Name="m0"') + spectrum(CYAN, "q", 'Name="m1"'))
    text = spot_file([both], inks, [lamp_spec("p", "M0"), lamp_spec("q", "M1")])
    lab_only = spot_file([sample("a", lab(50, "S"))], inks)
    assert spots(read(text, "M1")) == spots(read(lab_only)) == [("R", "40", "Substrate")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        *(("12.5", bad, "from 0 to 100") for bad in ("101", "-1", "NaN", "half", "")),
        ('ObjectRef="red"', 'ObjectRef="gone"', "'gone' is the Id of no objects"),
        ('Id="other"', 'Id="red"', "Id of 2 objects"),
        ('NameRef="r"', 'NameRef="x"', "no spectrum named 'x'"),
        ('Background="Process_Black"', "", "no Background"),
        ('ObjectRef="blue"', 'ObjectRef="red"', "its own ObjectRef"),
    ],
)
def test_refusals_name_the_line_and_the_remedy(old, new, message):
    with pytest.raises(InputError, match=f"^a.cxf, line [89]: .*{message}"):
        read(
            TWO_INKS.replace(f'"{old}"', f'"{new}"')
            if old == "12.5"
            else TWO_INKS.replace(old, new)
        )


def test_an_impossible_tint_is_not_written(tmp_path):
    (tmp_path / "a.csv").write_text("id,L,a,b,SPOT_TINT_PCT\nred,50,60,40,150\n")
    with pytest.raises(InputError, match=r"sample 'red'.*from 0 to 100"):
        converted(read_table(tmp_path / "a.csv"), tmp_path / "a.cxf")


def test_the_example_has_three_tints_on_paper_and_on_black(reference_data):
    table = read_table(reference_data / "exchange/examples/spot-x4-invented.cxf")
    assert spots(table) == [
        ("Warm Red", tint, background)
        for background in ("Substrate", "Process_Black")
        for tint in ("0", "50", "100")
    ]


def test_as_a_scan_it_has_the_tints_that_are_printed_on_paper():
    patches = {"p": (0, "Substrate"), "h": (50, "Substrate"), "s": (100, "Substrate")}
    patches["b"] = (100, "Process_Black")
    tints = ink("Red", *((*each, name, "") for name, each in patches.items()))
    scan = scan_from_table(read(spot_file([sample(n, spectrum(RED)) for n in patches], tints)))
    assert_allclose(scan.tints_pct["Red"], [0, 50, 100, float("nan")])
