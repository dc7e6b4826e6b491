import shutil
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.errors import InputError
from chromaloop.config.job import Job, load_job
from chromaloop.config.setup import PressSetup
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.jobs.resolving import resolve_job
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.restored import named_files
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.check import check_press
from tests.config.files import STATION
from tests.firmware_bridge.press.rig import light_press

RED = 'units = ["K", "C", "M", "Red"]\n[inks.Red]\nstandard = "red.cxf"\n'


@pytest.fixture
def resolved(tmp_path, reference_data):
    shutil.copy(reference_data / "print/FOGRA51.txt", tmp_path / "chart.txt")
    shutil.copy(reference_data / "exchange/examples/spot-x4-invented.cxf", tmp_path / "red.cxf")
    (tmp_path / "station.toml").write_text(STATION)

    def resolve(text):
        (tmp_path / "job.toml").write_text(f'name = "Job"\n{text}')
        return resolve_job(load_station(tmp_path / "station.toml"), load_job(tmp_path / "job.toml"))

    return resolve


def test_a_file_that_equals_a_built_in_aim_sets_up_the_same_job(resolved):
    from_file, built_in = (resolved(f'aim = "{aim}"')[1] for aim in ("chart.txt", "FOGRA51"))
    assert from_file.model_copy(update={"aim_patches": ()}) == built_in
    assert built_in.aim_lab_of({"C": 50}) is None


def test_the_stored_setup_gives_every_patch_its_aim_without_the_files(resolved):
    bar = '[bar]\npatch_mm = 5\npattern = ["K", "C", "M", "Red", "paper", "C70M20"]\n'
    stored = resolved(f'aim = "chart.txt"\n{RED}{bar}')[1].model_dump_json()
    assert len(stored) < 8000
    aim = PressSetup.model_validate_json(stored).aim_lab_of
    assert aim({}) == aim({"C": 0}) == (95, 1.5, -6)
    assert aim({"C": 50, "M": 0}) == (75.02, -16.20, -29.84)
    assert aim({"C": 50}) > aim({"C": 52}) > aim({"C": 55}) > aim({"C": 99}) > aim({"C": 100})
    assert aim({"M": 100, "C": 100}) < aim({"M": 20, "C": 70}) < aim({"C": 70})
    assert aim({"Red": 50}) == pytest.approx((75.3, 32.5, 18.5), abs=0.1)
    assert aim({"Red": 25}) is aim({"Red": 100, "C": 100}) is aim({"Y": 50}) is None


def test_an_ink_with_its_own_colour_takes_nothing_from_the_aim(resolved):
    aim = resolved('aim = "chart.txt"\n[inks.C]\nlab = [50, -30, -50]')[1].aim_lab_of
    assert aim({"C": 100}) == (50, -30, -50)
    assert aim({"C": 50}) is aim({"C": 50, "M": 40, "Y": 40}) is None


@pytest.mark.parametrize("paper", ["[92, 0, 3]", '"paper.csv"'])
def test_another_paper_moves_light_tints_most_and_no_standard(resolved, tmp_path, paper):
    (tmp_path / "paper.csv").write_text("L,a,b\n91.5,0,3\n92.5,0,3\n")
    _, plain = resolved(f'aim = "chart.txt"\n{RED}')
    job, moved = resolved(f'aim = "chart.txt"\ncorrect_for_paper = {paper}\n{RED}')
    patches = {}, {"K": 10}, {"K": 50}, {"K": 100}, {"Red": 100}
    yellower = [moved.aim_lab_of(tones)[2] - plain.aim_lab_of(tones)[2] for tones in patches]
    assert (yellower[0], yellower[-1]) == (9, 0)
    assert (np.diff(yellower) < 0).all()
    tables = job.model_dump(mode="json", exclude_unset=True)
    assert Job.model_validate(tables, context=job.path) == job


def test_a_backup_finds_the_files_of_aims():
    job = {"aim": "a.icc", "correct_for_paper": "p.csv", "inks": {"R": {"back": {"standard": "r"}}}}
    assert {table[key] for table, key in named_files(job)} == {"a.icc", "p.csv", "r"}
    assert not list(named_files({"aim": "fogra 51", "correct_for_paper": [92, 0, 3]}))


@pytest.mark.parametrize(
    ("job", "said"),
    [
        ('aim = "gone.icc"', r"aim: .*gone.icc: cannot be read"),
        ("aim = 51", "aim: 51 is not text"),
        ("correct_for_paper = [92, 0, 3]", "correct_for_paper: .* Add aim"),
        ("correct_for_paper = [9, 0, 3]", "too dark"),
        ("correct_for_paper = [92, 0]", "correct_for_paper, value 3"),
        (f'{RED}sample = "Blue"', r'\[inks.Red\] standard: .* only "Warm Red"'),
        (f"{RED}lab = [50, 60, 40]", "Keep one"),
        ('[inks.C]\nsample = "Blue"', "Add standard"),
    ],
)
def test_a_mistake_names_its_place_in_the_job(resolved, job, said):
    with pytest.raises(InputError, match=said):
        resolved(job)


def test_check_shows_an_aim_that_is_corrected_by_a_scan_of_the_bar(rigs, tmp_path):
    press = light_press(builtin_inks("KC", "uncoated"))
    job = 'correct_for_paper = "scan.txt"\n[inks.C]\nlab = [60, -25, -45]'
    rig = rigs.idle(press, job=job, coverage=False)
    sheet = rig.console.print_sheets(1)[-1]
    (tmp_path / "scan.txt").write_text(rig.scanner.cgats(sheet, rig.bar))
    station = load_station(rig.station_file)
    _, setup = resolve_job(station, load_job(rig.job_file))
    assert setup.paper_lab == pytest.approx(press.inks[0].lab(0)[0], abs=0.3)
    [aim] = [found for found in check_press(station, rig.job_file) if found.part == "aim"]
    assert aim.text.startswith("FOGRA51, corrected for the paper. Lab: paper 9")
    assert aim.text.endswith("C 60.0 -25.0 -45.0.")


def spot_ink_file(ink, film_um):
    """CxF/X-4 with the bare paper and the solid."""
    objects = measurements = ""
    for tint, spectrum in zip((0, 100), ink.spectra([0, film_um]).reflectance, strict=True):
        objects += (
            f'<Object Id="t{tint}" Name="{ink.name}"><ColorValues><ReflectanceSpectrum '
            f'ColorSpecification="s" StartWL="380">{" ".join(map(str, spectrum))}'
            "</ReflectanceSpectrum></ColorValues></Object>"
        )
        measurements += f'<Measurement TintLevel="{tint}" ObjectRef="t{tint}"/>'
    return (
        f"<CxF><Resources><ObjectCollection>{objects}</ObjectCollection>"
        '<ColorSpecificationCollection><ColorSpecification Id="s"><MeasurementSpec>'
        '<WavelengthRange StartWL="380" Increment="10"/></MeasurementSpec></ColorSpecification>'
        "</ColorSpecificationCollection></Resources><CustomResources>"
        f'<SpotInkCharacterisation SpotInkName="{ink.name}"><MeasurementSet Background="Substrate">'
        f"{measurements}</MeasurementSet></SpotInkCharacterisation></CustomResources></CxF>"
    )


def orange_and_violet(batch):
    orange, cyan, magenta = builtin_inks(["Orange", "C", "M"], seed=batch)
    mixed = 0.5 * cyan.absorption_per_um + 0.6 * magenta.absorption_per_um
    return [orange, replace(cyan, name="Violet", absorption_per_um=mixed)]


def test_two_spot_inks_come_inside_the_tolerance_of_their_cxf_standards(rigs, tmp_path):
    standards, job = [], "tolerance_de00 = 1.5\n"
    for ink in orange_and_violet(batch=None):
        (tmp_path / f"{ink.name}.cxf").write_text(spot_ink_file(ink, 1.0))
        standards.append(ink.lab(1.0)[0])
        job += f'[inks.{ink.name}]\nstandard = "{ink.name}.cxf"\n'
    press = light_press(orange_and_violet(batch=1), key_factor=0.6)
    rig = rigs.running(press=press, job=job, coverage=False)

    def misses_de00():
        pairs = zip(press.inks, press.density(), standards, strict=True)
        return np.array([ciede2000(lab, ink.lab(ink.film_for(row))) for ink, row, lab in pairs])

    assert misses_de00().min() > 3
    for _ in range(10):
        decision = rig.pull()
    assert misses_de00().max() < 1.5
    assert decision.in_colour
    for path in tmp_path.glob("*.cxf"):
        path.unlink()
    assert not replay(tmp_path / "data").differences
