import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.prepress.jdf import read_jdf
from tests.drivers.files.prepress.making import jdf

GOOD = jdf({("S1", "Back"): {"Cyan": [0, 0.12, 0.35, "3.1E-15"]}})
BESIDE = (
    '<Part SheetName="S1" Side="Back" Separation="Cyan"/>'
    '<InkZoneProfile ZoneWidth="{}" ZoneSettingsX="0 0.12 0.35 0"/>'
)


def read(folder, text):
    (folder / "form.jdf").write_text(text)
    return read_jdf(folder / "form.jdf")


@pytest.mark.parametrize(
    "text",
    [
        GOOD,
        f"<XJDF><ResourceSet><Resource>{BESIDE.format(92.126)}</Resource></ResourceSet></XJDF>",
        f"<JMF><ResourceCmdParams>{BESIDE.format(32.5)}</ResourceCmdParams></JMF>",
        f"<JMF><ResourceCmdParams>{BESIDE.format(92.126)}</ResourceCmdParams></JMF>",
    ],
)
def test_every_wrapping_gives_the_same_form(tmp_path, text):
    (form,) = read(tmp_path, text)
    (cyan,) = form.separations
    assert (form.sheet, form.side, cyan.name) == ("S1", "back", "Cyan")
    assert cyan.width_mm == pytest.approx(130)
    assert cyan.shares == pytest.approx([0, 0.12, 0.35, 0])


def test_sheets_of_one_name_are_told_apart_by_signature(tmp_path):
    forms = {(f'1" SignatureName="{name}', "Front"): {"K": [0.1]} for name in "AB"}
    assert [form.sheet for form in read(tmp_path, jdf(forms))] == ["A/1", "B/1"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.35", "35", "line 3: .*0 to 1"),
        ("0.35", "0,35", "decimal point"),
        ("0.35", "NaN", "not a number"),
        ("92.125984", "32.5", "millimetres"),
        ("ZoneWidth", "Width", "needs one ZoneWidth"),
        ("Separation", "Ink", "no Separation"),
        ("</JDF>", "", "cut short"),
        ("/>", '/><InkZoneProfile Separation="Cyan" ZoneSettingsX="1"/>', "two different"),
    ],
)
def test_a_fault_is_named(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, GOOD.replace(old, new))


def test_real_files(reference_data):
    forms = read_jdf(reference_data / "jobs" / "prinect_light_forms.jdf")
    assert [len(form.separations) for form in forms] == [12] * 8
    for one in (one for form in forms for one in form.separations):
        assert (len(one.shares), one.width_mm, one.height_mm) == pytest.approx((32, 1040, 710))
    with pytest.raises(InputError, match="no InkZoneProfile with zone values"):
        read_jdf(reference_data / "jobs" / "no_zone_values.jdf")
