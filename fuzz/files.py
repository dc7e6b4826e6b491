"""For each kind of file: what makes its seeds, and what reads one and checks the result."""

import io
import re
import zipfile
from functools import partial
from importlib.resources import files
from itertools import product
from pathlib import Path
from unittest.mock import patch

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import Draft
from chromaloop.config import loom
from chromaloop.config.job import load_job
from chromaloop.config.prepress import Prepress
from chromaloop.config.resolving import resolve
from chromaloop.config.station import Station
from chromaloop.drivers import registry
from chromaloop.drivers.files import cxf, qtx, xlsx  # noqa: F401 - instrumented only if loaded now
from chromaloop.drivers.files.conversion import convert_samples, saver_for
from chromaloop.drivers.files.prepress import plates
from chromaloop.drivers.files.prepress.read import read_forms
from chromaloop.drivers.files.read import finished_content, parse_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.files.wif import read_wif
from chromaloop.drivers.files.wif_write import write_wif
from chromaloop.inference import model_file
from tests.drivers.files import qtx_samples, samples, workbooks
from tests.drivers.files.prepress import making

NEXT_PART = b"\n--part--\n"

_TABLES = [
    samples.bar(1200, zones=1, header='ILLUMINANT "D50"\nMEASUREMENT_CONDITION "M1"'),
    samples.cgats(
        ["SAMPLE_NAME", "LAB_L", "LAB_A", "LAB_B", "D_RED", "D_VIS"],
        [["Cyan", 55.5, -35, -52, 1.4, 0.6], ["Paper", 95, 1, -4, 0.05, 0.06]],
        'OBSERVER "2"\nDENSITY_STATUS "T"',
    ),
    "id;INK;X;Y;Z\n1;C;15,2;22,9;52,9\n2;paper;84,5;87,6;74,6\n",
    "nm,one,two\n" + "".join(f"{nm},{nm / 10},40.5\n" for nm in range(400, 701, 20)),
]


def assert_finite(*values):
    assert all(np.isfinite(value).all() for value in values if value is not None), "not finite"


def _saved(path, content):
    path.unlink(missing_ok=True)  # truncating would wait for the disk
    path.write_bytes(content)
    return path


def _converted(scratch, suffix):
    path = scratch / f"seed{suffix}"
    for text in _TABLES:
        saver_for(path)(path, convert_samples(parse_table("seed", text.encode())))
        yield path.read_bytes()


def cgats_seeds(scratch):
    return [*_converted(scratch, ".txt"), *map(str.encode, _TABLES[:2])]


def csv_seeds(scratch):
    return [*_converted(scratch, ".csv"), *map(str.encode, _TABLES[2:])]


def cxf_seeds(scratch):
    return _converted(scratch, ".cxf")


def qtx_seeds(scratch):
    return [
        qtx_samples.PLAIN.encode(),
        qtx_samples.section("STD", "Grey", CORD_ILLUM="D65/10", **qtx_samples.XYZ).encode(),
    ]


def read_measurements(data, scratch):
    finished_content(data)
    table = parse_table("fuzz", data)
    table.ids()
    scan = scan_from_table(table)
    read = scan.readings
    forms = (read.spectra and read.spectra.reflectance, read.lab, read.density, scan.zones)
    for values in (*forms, *scan.tints_pct.values()):
        assert values is None or not np.isinf(values).any(), "infinite"  # NaN is a missing value
    assert_finite(read.spectra and read.spectra.wavelengths_nm)


def xlsx_seeds(scratch):
    """Also unpacked, since nearly any change to an archive only fails its checksum."""
    for sheets in ({"Data": workbooks.ROWS}, {"Notes": [["By hand"]], "Data": workbooks.ROWS}):
        yield (content := workbooks.workbook(sheets))
        with zipfile.ZipFile(io.BytesIO(content)) as book:
            yield NEXT_PART.join(f"{name}\n".encode() + book.read(name) for name in book.namelist())


def read_workbook(data, scratch):
    if not data.startswith(b"PK"):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as book:
            for part in data.split(NEXT_PART):
                name, _, content = part.partition(b"\n")
                book.writestr(zipfile.ZipInfo(name.decode("latin-1")), content)
        data = packed.getvalue()
    read_measurements(data, scratch)


def wif_seeds(scratch):
    palette, lab = {1: (1.0, 1.0, 1.0), 2: (0.2, 0.4, 0.6)}, {1: (90.0, 1.0, 5.0)}
    draft = Draft("Twill", 3, (1, 2, 4), (3, 6, 5), (1, 1, 2), (2, 2, 1), palette, lab, 24, 22)
    write_wif(scratch / "seed.wif", draft)
    yield (content := (scratch / "seed.wif").read_bytes())
    treadled = b"[TREADLING]\r\n1=1\r\n2=2\r\n3=1,3\r\n[TIEUP]"
    yield content.replace(b"[LIFTPLAN]", treadled).replace(b"LIFTPLAN", b"TIEUP=true\r\nTREADLING")


def read_draft(data, scratch):
    draft = read_wif(_saved(scratch / "fuzz.wif", data))
    colours = (*draft.palette.values(), *draft.measured_lab.values())
    assert_finite(draft.ends_per_cm, draft.picks_per_cm, *colours)


def _read_prepress(name, data, scratch):
    for form in read_forms(_saved(scratch / name, data), Prepress()):
        for ink in form.separations:
            assert_finite(ink.shares, ink.width_mm, ink.height_mm, ink.under_zones(4, 32.5, 0))


def ppf_seeds(scratch):
    grey = making.grey(making.INK)
    for coding in product(making.ENCODINGS, making.COMPRESSIONS):
        yield making.ppf(making.side({"Cyan": making.preview(grey, *coding)}))
    curves = "/CIP3TransferFilmCurveData [0 0 0.5 0.6 1 1] def"
    curves += " /CIP3TransferPlateCurveData [0 0 1 1] def"
    dots = making.preview(grey, data=np.packbits(grey > 0, axis=1).tobytes(), BitsPerComp=1)
    yield making.ppf(making.side({"Black": dots}, "Back", curves))
    sizes = "/CIP3AdmPaperExtent [12 cm 9 cm] def /CIP3AdmPaperTrf [1 0 0 1 0 0] def"
    fax = {"data": making.fax(grey > 0, "group4"), "FilterDict": "<< /K -1 /Columns 20 >>"}
    faxed = making.preview(grey, "Binary", "CCITTFaxDecode", Resolution="[3.9 2.03]", **fax)
    for extent in ("13 cm 100 mm", ""):
        yield making.ppf(making.side({"Black": faxed}, more=sizes), extent=extent)
    composite = making.block("PreviewImage", making.preview(np.dstack([grey] * 4)))
    names = "/CIP3AdmSeparationNames [(Cyan) (Magenta) (Yellow) (Black)] def"
    yield making.ppf(making.block("Front", names, composite))


def jdf_seeds(scratch):
    inks = {"Cyan": [0.1, 0.5], "Black": [0, 1]}
    text = making.jdf({("A", "Front"): inks, ("A", "Back"): inks})
    message = text.replace("JDF", "JMF").replace("<ResourcePool>", '<ResourcePool><Part Side=""/>')
    return [text.encode(), message.encode()]


def plate_seeds(scratch):
    large = np.tile(making.INK, (3, 1))
    kinds = [(making.INK, mode, "raw") for mode in ("L", "I;16", "RGBA", "P")]
    kinds += [(large, "1", "group4"), (large, "L", "tiff_lzw"), (large, "L", "raw")]
    for ink, mode, compression in kinds:
        path = making.plate(scratch / "seed.tif", ink, mode, compression=compression, strip_size=40)
        yield path.read_bytes()
    yield making.plate(scratch / "seed.png").read_bytes()


def read_plate(data, scratch):
    plates._plate.cache_clear()
    name = "A_Cyan.png" if data.startswith(b"\x89PNG") else "B_Cyan.tif"
    with patch.object(plates, "MAX_PIXELS_AT_ONCE", 400):  # so that small plates go by strips
        _read_prepress(name, data, scratch)


def settings_seeds(scratch):
    """A station and its job: as shipped, and with the examples in their comments switched on."""
    for kind in ("press", "loom"):
        folder = files("chromaloop.config") / "templates" / kind
        text = NEXT_PART.join((folder / f"{name}.toml").read_bytes() for name in ("station", "job"))
        full = re.sub(rb"(?m)^# (?!draft)(?=\[[\w.]+\]|\w+ = )", b"", text)
        yield from (re.sub(rb" *#.*", b"", each) for each in (text, full))


def read_settings(data, scratch):
    """Drivers check their keys as they are made. None is opened."""
    station_text, _, job_text = data.partition(NEXT_PART)
    station = loom.load_any_station(_saved(scratch / "station.toml", station_text))
    job_path = _saved(scratch / "job.toml", job_text)
    registry.make_instrument(station.instrument)
    if isinstance(station, Station):
        registry.make_press(station.press)
        settings = resolve(station, load_job(job_path))
    else:
        registry.make_loom(station.loom)
        loom.check_job_fits(station, settings := loom.load_loom_job(job_path))
    assert not re.search(r"[=( ]-?(nan|inf)[,)]", re.sub(r"'.*?'", "", repr(settings))), (
        "not finite"
    )


def model_seeds(scratch):
    import ndonnx

    from chromaloop.inference.export import build_graph, seal

    rows = ndonnx.argument(shape=("N", 2), dtype=ndonnx.float64)
    columns = {"input_columns": ("a", "b"), "output_columns": ("c", "d")}
    card = model_file.Card(recipe="ink", method="law", seed=0, conditions=Conditions(), **columns)
    return [seal(build_graph({"inputs": rows}, {"outputs": rows * 2 + 1}), card)]


def read_model(data, scratch):
    """With its checksum made right again, or nothing behind that check would be reached."""
    blank = model_file.BLANK_CHECKSUM.encode()
    data = re.sub(rb"[0-9a-f]{64}", blank, data, count=1)
    data = data.replace(blank, model_file.checksum(data).encode(), 1)
    model_file.ModelFile.from_bytes(data, Path("fuzz.onnx"), model_file.Card)


TARGETS = {
    "cgats": (cgats_seeds, read_measurements),
    "csv": (csv_seeds, read_measurements),
    "qtx": (qtx_seeds, read_measurements),
    "cxf": (cxf_seeds, read_measurements),
    "xlsx": (xlsx_seeds, read_workbook),
    "wif": (wif_seeds, read_draft),
    "ppf": (ppf_seeds, partial(_read_prepress, "fuzz.ppf")),
    "jdf": (jdf_seeds, partial(_read_prepress, "fuzz.jdf")),
    "plate": (plate_seeds, read_plate),
    "settings": (settings_seeds, read_settings),
    "model": (model_seeds, read_model),
}
