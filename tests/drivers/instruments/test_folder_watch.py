"""Waiting between two polls of a folder."""

import os
import time

from chromaloop.drivers.instruments.folder_watch import FolderWatch


def test_a_wait_lasts_its_time_unless_a_file_comes_or_the_folder_goes(tmp_path):
    (folder := tmp_path / "scans").mkdir()
    os.utime(folder, (0, 0))  # or the file may come in the same tick of the date
    watch = FolderWatch(folder)
    assert not watch.changes()
    watch.wait(soon := time.monotonic() + 0.01)
    assert time.monotonic() >= soon

    (folder / "1.txt").touch()
    watch.wait(late := time.monotonic() + 20)
    assert list(watch.changes()) == ["1.txt"]
    folder.rename(tmp_path / "moved")
    watch.wait(late)
    assert time.monotonic() < late
