import pytest

from chromaloop.config.errors import InputError
from chromaloop.drivers.files.conversion import convert_samples, saver_for
from chromaloop.drivers.files.read import parse_table, read_table
from chromaloop.drivers.files.scans import scan_from_table
from tests.drivers.files.samples import cgats

WHEN = "2020-05-06 07:08:09"
FIELDS, ROWS = ["ZONE", "INK", "D_C"], [[1, "C", 1.4], [2, "Red", 0.5]]


def csv(title="", **columns):
    rows = zip(ROWS, *columns.values(), strict=True)
    lines = [[*FIELDS, *columns], *([*row, *more] for row, *more in rows)]
    return title + "\n" + "".join(",".join(map(str, line)) + "\n" for line in lines)


def qtx_batch(zone, ink):
    return (
        f"[BATCH_DATA {zone}]\nBAT_NAME={zone}\nBAT_ZONE={zone}\nBAT_INK={ink}\n"
        f"BAT_CREATED={WHEN}\n"
        "BAT_SCAN_TYPE=dry\nBAT_IMPRESSION=7\nBAT_REFLLOW=400\nBAT_REFLINTERVAL=20\n"
        f"BAT_REFLPOINTS=16\nBAT_R={'40,' * 16}\n"
    )


@pytest.fixture(params=["", ".csv", ".txt", ".cxf"])
def scan(request, tmp_path):
    """Reads a text as it is, or after converting it."""

    def read(text):
        table = parse_table("t", text.encode())
        if request.param:
            path = tmp_path / f"out{request.param}"
            saver_for(path)(path, convert_samples(table))
            table = read_table(path)
        return scan_from_table(table)

    return read


@pytest.mark.parametrize(
    "text",
    [
        cgats(FIELDS, ROWS, f'SCAN_TYPE "dry"\nIMPRESSION 7\nCREATED "{WHEN}"'),
        cgats(FIELDS, ROWS, f'STATE "Dried"\nIMPRESSION 7\nCREATED "{WHEN}"'),
        csv(f"Scan type: dry\nImpression: 7\nDate: {WHEN[:10]}\nTime: {WHEN[11:]}"),
        csv(f'# SCAN_TYPE "dry"\n# IMPRESSION 7\n# CREATED "{WHEN}"'),
        csv(ScanType=["Dry", ""], impression=[7, 7], Date=[WHEN[:10]] * 2, Time=[WHEN[11:]] * 2),
        csv(dry=["yes"] * 2, impression=[7, ""], timestamp=[WHEN] * 2),
        qtx_batch(1, "C") + qtx_batch(2, "Red"),
    ],
    ids=["keyword", "any keyword", "title", "comment", "column", "flag", "qtx"],
)
def test_what_describes_a_scan_is_read_and_survives_converting(scan, text):
    found = scan(text)
    assert (found.purpose, found.impression, found.dates) == ("dry", 7, (WHEN,))
    assert found.zones.tolist() == [1, 2]
    assert found.tints_pct["Red"].tolist() == [0, 100]


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (csv(SCAN_TYPE=["production", "dry"]), "more than one SCAN_TYPE"),
        (csv(SCAN_TYPE=["", "dry"]), "more than one SCAN_TYPE"),
        (csv("SCAN_TYPE: reference", SCAN_TYPE=["wet"] * 2), "more than one SCAN_TYPE"),
        (csv("IMPRESSION: 6", IMPRESSION=[7, 7]), "more than one IMPRESSION"),
        (cgats(FIELDS, ROWS, 'SCAN_TYPE "trocken"'), "'trocken' is not known"),
        (cgats(FIELDS, ROWS, 'DRY "ja"'), "is not known"),
    ],
)
def test_a_doubt_is_refused_and_survives_converting(scan, text, why):
    with pytest.raises(InputError, match=why):
        scan(text)


def test_a_reference_number_marks_nothing(scan):
    assert scan(csv("Reference: 4711", Reference=[1, 2])).purpose == "production"


@pytest.mark.parametrize(
    ("text", "side"),
    [
        (cgats(FIELDS, ROWS, 'SIDE "Back"'), "back"),
        (cgats(FIELDS, ROWS, 'SHEET_SIDE "side A"'), "front"),
        (csv("Side: front"), "front"),
        (csv('# SIDE "verso"'), "back"),
        (csv(PrintSide=["BOTTOM", ""]), "back"),
        (csv(Bogenseite=["Schöndruck"] * 2), "front"),
        (csv(Side=["operator", "drive"]), None),
        (csv(Side=[1, 1]), None),
    ],
)
def test_the_side_as_people_write_it(scan, text, side):
    assert scan(text).side == side


def test_a_file_cannot_be_of_both_sides(scan):
    with pytest.raises(InputError, match="one file for each side"):
        scan(csv(Side=["front", "back"]))
