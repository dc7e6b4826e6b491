import os
import shutil
import zipfile

import numpy as np
import pytest

from chromaloop.config.loading import DriverSection
from chromaloop.drivers.errors import LinkError
from chromaloop.drivers.files.cxf.read import write_cxf
from chromaloop.drivers.files.read import parse_table
from chromaloop.drivers.instruments import folder as driver
from tests.drivers.files.samples import bar, cgats


def make(path, **keys):
    return driver.Folder(DriverSection(driver="folder", path=str(path), **keys))


@pytest.fixture
def scans(tmp_path):
    return tmp_path / "scans"


@pytest.fixture
def folder(scans):
    scans.mkdir()
    folder = make(scans)
    folder.open()
    return folder


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(driver, "QUIET_S", 0.1)
    monkeypatch.setattr(driver, "PATIENCE_S", 0.2)


def drain(folder):
    return [(scan.impression, scan.backlog) for scan in iter(lambda: folder.next_scan(0.03), None)]


def save(path, impression):
    path.write_text(bar(impression))
    os.utime(path, (path.stat().st_mtime - 100 + impression,) * 2)


def test_a_whole_file_comes_without_a_wait_and_keeps_its_gaps(folder, scans):
    text = bar(75).replace("\n2\t0\t0", "\n\t0\t0")
    (scans / "a.txt").write_text(text, encoding="utf-16")
    scan = folder.next_scan(0)
    assert (scan.source, scan.impression, scan.backlog, scan.problem) == ("a.txt", 75, False, None)
    np.testing.assert_equal(scan.zones, [1, 1, 2, np.nan])
    assert scan.tints_pct["C"].tolist() == [100, 0, 100, 0]
    assert scan.readings.spectra.reflectance.shape == (4, 36)


def test_a_file_written_byte_by_byte_comes_once_and_whole(folder, scans):
    content, found = bar(1, zones=1).encode(), []
    with (scans / "a.txt").open("wb", buffering=0) as file:
        for size in range(1, len(content) + 1):
            file.write(content[size - 1 : size])
            if scan := folder.next_scan(0):
                found.append((size, len(scan.readings)))
    assert found == [(len(content) - 1, 2)]


def test_an_abandoned_file_blocks_nothing_and_can_still_be_finished(folder, scans, impatient):
    (scans / "a.txt").write_text(bar(1)[:-200])
    (scans / "b.txt").write_text(bar(2))
    assert folder.next_scan(0).impression == 2
    report = folder.next_scan(2)
    assert "cut short" in report.problem
    assert report.impression is None
    assert drain(folder) == []
    (scans / "a.txt").write_text(bar(1))
    assert drain(folder) == [(1, False)]


def test_temporary_names_wait_for_their_rename(folder, scans):
    (scans / "archive").mkdir()
    (scans / "a.txt.tmp").write_text(bar(1))
    assert drain(folder) == []
    (scans / "a.txt.tmp").rename(scans / "a.txt")
    assert drain(folder) == [(1, False)]


def test_touched_renamed_and_copied_files_are_the_same_scan(folder, scans):
    save(scans / "a.txt", 1)
    digest = folder.next_scan(0).digest
    (scans / "a.txt").touch()
    (scans / "b.txt").write_text(bar(1), newline="\r\n")
    assert drain(folder) == []
    (scans / "a.txt").rename(scans / "c.txt")
    (scans / "d.txt").write_text(bar(1).replace('IMPRESSION "1"', 'IMPRESSION "2"'))
    assert drain(folder) == [(2, False)]
    assert sorted(path.name for path in scans.iterdir()) == ["b.txt", "c.txt", "d.txt"]

    restarted = make(scans)
    restarted.open()
    assert restarted.next_scan(0).digest == digest


def test_one_name_may_be_saved_over_and_over(folder, scans):
    for impression in range(1, 4):
        save(scans / "last.txt", impression)
        assert drain(folder) == [(impression, False)]


def test_a_save_in_place_is_not_read_half_old_and_half_new(folder, scans):
    save(scans / "last.txt", 1)
    folder.next_scan(0)
    with (scans / "last.txt").open("r+b", buffering=0) as file:
        file.write(bar(2).encode()[:1000])
        assert drain(folder) == []
        file.write(bar(2).encode()[1000:])
    assert drain(folder) == [(2, False)]


def test_fresh_scans_go_oldest_first_and_before_the_backlog(scans):
    scans.mkdir()
    for impression in range(1, 31):
        save(scans / f"{100 - impression}.txt", impression)
    folder = make(scans)
    folder.open()
    save(scans / "b.txt", 50)
    save(scans / "a.txt", 60)
    assert drain(folder) == [(50, False), (60, False), *((old, True) for old in range(1, 31))]
    save(scans / "99.txt", 70)  # long out of the recent files
    assert folder.next_scan(2).impression == 70


def test_what_waits_at_a_job_change_stays_backlog_whatever_happens_to_it(folder, scans):
    for number, name in enumerate("abcd", start=1):
        save(scans / name, number)
    (scans / "e").write_text(bar(5)[:300])
    folder.open()
    (scans / "a").touch()
    (scans / "b").rename(scans / "renamed")
    shutil.copy(scans / "c", scans / "copy")
    save(scans / "d", 9)
    (scans / "e").write_text(bar(5))
    assert sorted(drain(folder)) == [(1, True), (2, True), (3, True), (5, True), (9, False)]


def test_a_bad_file_is_reported_once_with_its_sheet(folder, scans):
    (scans / "a.txt").write_text(bar(7).replace("\n2\t0\t0", "\ntwo\t0\t0"))
    scan = folder.next_scan(0)
    assert (scan.impression, len(scan.readings)) == (7, 0)
    assert "a.txt, line 14, column ZONE" in scan.problem
    (scans / "a.txt").touch()
    assert drain(folder) == []


@pytest.mark.parametrize("size", [0, 100, driver.MAX_SCAN_BYTES + 1])
def test_a_file_that_is_no_scan_is_reported(folder, scans, impatient, size):
    (scans / "a.bin").write_bytes(bytes(size))
    assert "a.bin" in folder.next_scan(2).problem
    assert drain(folder) == []


def test_csv_has_no_end_mark_so_it_must_rest(folder, scans, impatient):
    (scans / "a.csv").write_text("impression,zone,ink,D_C\n4,1,C,1.4\n")
    assert folder.next_scan(0) is None
    scan = folder.next_scan(2)
    assert (scan.impression, scan.readings.density[0, 0]) == (4, 1.4)


def test_cxf_is_taken_at_its_closing_tag(folder, scans, tmp_path):
    table = parse_table("t", bar(1).encode())
    write_cxf(tmp_path / "whole", table.ids(), table.readings(), table.tints_pct())
    content = (tmp_path / "whole").read_bytes()
    for size in (3, 500, len(content) - 3):
        (scans / "a.cxf").write_bytes(content[:size])
        assert folder.next_scan(0) is None
    (scans / "a.cxf").write_bytes(content)
    assert folder.next_scan(1).tints_pct["C"].tolist() == [100, 0, 100, 0]


def test_a_workbook_is_taken_when_its_archive_is_closed(folder, scans):
    with (scans / "a.xlsx").open("wb", buffering=0) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr("no sheet", "in here")
        assert folder.next_scan(0) is None
    assert "a.xlsx" in folder.next_scan(0).problem


def test_a_doubt_names_the_key_that_settles_it(folder, scans):
    tables = (cgats(["D_C"], [[1 + m / 10]], f"FILTER M{m}") for m in range(2))
    (scans / "a.txt").write_text("".join(tables))
    assert "[instrument] condition" in folder.next_scan(0).problem
    settled = make(scans, condition="m1")
    settled.open()
    assert settled.next_scan(0).readings.density[0, 0] == 1.1


def test_a_folder_that_vanishes_is_a_link_error_until_it_is_back(tmp_path):
    share = tmp_path / "share"
    (share / "scans").mkdir(parents=True)
    folder = make(share / "scans")
    folder.open()
    save(share / "scans/a.txt", 1)
    assert drain(folder) == [(1, False)]
    share.rename(tmp_path / "away")
    with pytest.raises(LinkError, match="scans"):
        folder.next_scan(0)
    with pytest.raises(LinkError, match="network share"):
        folder.open()
    save(tmp_path / "away/scans/b.txt", 2)
    (tmp_path / "away").rename(share)
    folder.open()
    assert drain(folder) == [(2, True)]


def test_a_share_that_leaves_its_mount_point_behind_is_a_link_error(scans, monkeypatch):
    scans.mkdir()
    folder = make(scans)
    with monkeypatch.context() as mounted:
        mounted.setattr(os.path, "ismount", lambda path: path == scans)
        folder.open()
    with pytest.raises(LinkError, match="nothing is mounted"):
        folder.open()


def test_what_came_while_the_folder_did_not_answer_is_backlog(folder, scans, monkeypatch):
    save(scans / "a.txt", 1)
    monkeypatch.setattr(driver, "BLIND_S", 0)
    assert drain(folder) == [(1, True)]


def test_a_csv_that_grows_by_another_sheet_is_refused(folder, scans, impatient):
    (scans / "a.csv").write_text("zone,ink,D_C\n1,C,1.4\n")
    assert folder.next_scan(2).problem is None
    with (scans / "a.csv").open("a") as file:
        file.write("1,C,1.5\n")
    assert "earlier scan" in folder.next_scan(2).problem


def test_a_scan_in_a_code_page_needs_the_station_s_key(folder, scans):
    named = make(scans, encoding="cp1252")
    named.open()
    (scans / "a.txt").write_text(bar(1).replace("\n", '\nJOB "Müller"\n', 1), "cp1252")
    problem = folder.next_scan(0).problem
    assert "line 2: " in problem
    assert "with [instrument] encoding" in problem
    scan = named.next_scan(0)
    assert (scan.problem, scan.impression, len(scan.readings)) == (None, 1, 4)
