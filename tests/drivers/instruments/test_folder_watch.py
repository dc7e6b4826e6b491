"""Waiting between two polls of a folder."""

import sys
import time

import pytest

from chromaloop.drivers.instruments.folder_watch import FolderWatch


def lasts_its_time(watch):
    watch.wait(soon := time.monotonic() + 0.01)
    return time.monotonic() >= soon


@pytest.mark.skipif(sys.platform != "linux", reason="other systems are only polled")
def test_a_wait_ends_when_a_file_is_saved_even_in_a_folder_that_was_replaced(tmp_path):
    folder, late = tmp_path / "scans", time.monotonic() + 20
    watch = FolderWatch(folder)
    for name in ("1.txt", "2.txt"):
        assert lasts_its_time(watch)
        folder.mkdir()
        assert not watch.changes()
        assert lasts_its_time(watch)
        (folder / name).touch()
        watch.wait(late)
        assert list(watch.changes()) == [name]
        folder.rename(tmp_path / f"with {name}")
    assert time.monotonic() < late
