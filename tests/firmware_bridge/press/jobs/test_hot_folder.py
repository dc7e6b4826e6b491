import shutil
import threading

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.firmware_bridge.press.jobs import hot_folder
from chromaloop.workflows.machines import check_station
from tests.drivers.files.prepress.making import jdf, plate
from tests.firmware_bridge.press.jobs.prepress import FORM, RAMP, Shop
from tests.firmware_bridge.press.rig import wait_for


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)


def test_jobs_are_made_again_in_a_folder_that_is_mounted_late(shop, tmp_path):
    shop.drop(FORM)
    names = list(shop.jobs)
    (tmp_path / "jobs").rename(tmp_path / "under the mount")
    (tmp_path / "jobs").mkdir()
    shop.wait()
    assert list(shop.jobs) == names != []


def test_each_side_becomes_a_job_that_outlives_its_source(shop):
    forms = FORM | {("A", "Back"): {"Black": [0.006] * 4}}
    shop.drop(forms)
    assert [file.read_text() for file in shop.inbox.iterdir()] == [jdf(forms)]
    (shop.inbox / "job.jdf").unlink()
    assert shop.coverage("job, A, front") == {"K": (10, 20, 30, 40), "C": (40, 30, 20, 10)}
    assert shop.coverage("job, A, back") == {"K": (0.6,) * 4}


def test_a_growing_file_is_left_until_it_is_complete(shop):
    for end in (50, 100, 150, None):
        (shop.inbox / "job.jdf").write_text(jdf(FORM)[:end])
        shop.wait(1)
    assert not shop.told
    shop.wait(1)
    assert list(shop.jobs) == ["job, A, front"]


def test_a_new_version_replaces_a_job_unless_a_person_has_edited_it(shop):
    shop.drop(FORM)
    shop.drop({("A", "Front"): {"Black": [0.5] * 4}})
    assert shop.coverage("job, A, front") == {"K": (50,) * 4}
    (path,) = shop.jobs.values()
    path.write_text(edited := path.read_text().replace('"job, A, front"', '"Mine"'))
    shop.drop({("A", "Front"): {"Black": [0.25] * 4}})
    assert path.read_text() == edited
    assert shop.coverage("job, A, front") == {"K": (25,) * 4}
    assert "has been edited" in shop.told[-1]


def test_a_restart_revives_no_deleted_job_but_a_new_template_is_applied(shop):
    shop.drop(FORM)
    shop.jobs["job, A, front"].unlink()
    shop.restart()
    shop.wait()
    assert not shop.jobs
    shop.template.write_text("aim = 'FOGRA52'")
    shop.wait()
    assert load_job(shop.jobs["job, A, front"]).aim == "FOGRA52"


def test_a_bad_file_is_reported_once_and_stops_no_other(shop):
    (shop.inbox / "bad.ppf").write_text("CIP3BeginSheet")
    shop.drop(FORM)
    assert list(shop.jobs) == ["job, A, front"]
    assert sum("bad.ppf" in text and "cut short" in text for text in shop.told) == 1
    assert shop.watch.faults() == [text for text in shop.told if "bad.ppf" in text]
    (shop.inbox / "bad.ppf").unlink()
    shop.wait()
    assert not shop.watch.faults()


def test_a_folder_that_cannot_be_written_is_tried_again(shop):
    shop.station.hot_folder.jobs.touch()
    shop.drop(FORM)
    assert len(shop.told) == 1
    shop.station.hot_folder.jobs.unlink()
    shop.wait()
    assert not shop.watch.faults()
    assert list(shop.jobs) == ["job, A, front"]


def test_a_spot_ink_makes_a_job_that_says_what_it_needs(shop):
    shop.drop({("A", "Front"): {"Black": RAMP, "Gold": RAMP}})
    assert "cannot start yet" in shop.told[0]
    with pytest.raises(InputError, match='ink on "Gold"'):
        shop.coverage("job, A, front")


def test_names_stay_text(shop):
    shop.drop({("../../x&quot;&#10;aim = \\ [b]", "Front"): {"Black": RAMP}})
    ((name, path),) = shop.jobs.items()
    assert name == 'job, ../../x" aim = \\ [b], front'
    assert path.parent == shop.station.hot_folder.jobs
    assert shop.coverage(name) == {"K": (10, 20, 30, 40)}


def test_plates_join_their_job_as_they_arrive(shop):
    for name, inks in (("Cover_Cyan.tif", {"C"}), ("Cover_Black.png", {"K", "C"})):
        plate(shop.inbox / name)
        shop.wait()
        assert list(shop.jobs) == ["Cover"]
        assert shop.coverage("Cover") == dict.fromkeys(
            inks, pytest.approx((100, 50, 25, 0), abs=0.3)
        )


def test_a_real_file_gives_eight_jobs_ready_to_start(tmp_path, reference_data):
    shop = Shop(tmp_path, inks="KCMY", zones=32)
    shutil.copy(reference_data / "jobs" / "prinect_light_forms.jdf", shop.inbox)
    shop.wait()
    assert [set(shop.coverage(name)) for name in shop.jobs] == [set("KCMY")] * 8


def perfector(folder, inks, zones=4):
    shop = Shop(folder, inks=inks * 2, zones=zones)
    back = list(range(len(inks) + 1, 2 * len(inks) + 1))
    shop.template.write_text(f"{shop.template.read_text()}\nback_units = {back}\nside = 'both'")
    return shop


def test_a_perfector_gets_one_job_for_a_sheet_with_ink_on_both_sides(tmp_path):
    shop = perfector(tmp_path, "KC")
    back, blank = {"Black": [0.5] * 4}, {"Black": [0] * 4}
    shop.drop({("A", "Back"): back} | FORM | {("B", "Back"): back, ("B", "Front"): blank})
    (shop.inbox / "job.jdf").unlink()
    assert set(shop.jobs) == {"job, A", "job, B, back", "job, B, front"}
    assert shop.coverage("job, A") == {
        "K front": (10, 20, 30, 40),
        "C": (40, 30, 20, 10),
        "K back": (50,) * 4,
    }
    assert shop.coverage("job, B, back") == {"K": (50,) * 4}


def test_a_perfector_does_not_guess_the_side_of_a_form(tmp_path):
    shop = perfector(tmp_path, "K")
    plate(shop.inbox / "Cover_Black.png")
    shop.wait()
    assert "cannot start yet" in shop.told[0]


def test_a_real_file_gives_a_perfector_four_jobs(tmp_path, reference_data):
    shop = perfector(tmp_path, "KCMY", 32)
    shutil.copy(reference_data / "jobs" / "prinect_light_forms.jdf", shop.inbox)
    shop.wait()
    assert [len(shop.coverage(name)) for name in shop.jobs] == [8] * 4
    first = shop.coverage("prinect_light_forms, FB 001")
    assert (first["Y front"][3], first["Y back"][3]) == pytest.approx((43.6, 2.0), abs=0.1)


def test_check_finds_a_bad_template_and_a_missing_folder(shop):
    shop.template.write_text("aim = 'FOGRA51'\ninks.C.coverage_pct = [5, 5, 5, 5]")
    shop.inbox.rmdir()
    with pytest.raises(InputError, match=r"(?s)every form's own.*hot folder cannot be read"):
        check_station(shop.station.path, None)


def test_it_watches_on_a_thread_of_its_own(shop, monkeypatch):
    monkeypatch.setattr(hot_folder, "POLL_S", 0.01)
    monkeypatch.setattr(hot_folder, "QUIET_S", 0.02)
    (shop.inbox / "job.jdf").write_text(jdf(FORM))
    threads = []
    with hot_folder.watching(shop.station, lambda _: threads.append(threading.current_thread())):
        wait_for(lambda: threads)
    threads[0].join(5)
    assert not threads[0].is_alive()
    assert list(shop.jobs) == ["job, A, front"]
