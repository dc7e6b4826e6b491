import os

from chromaloop.drivers.files.growing_csv import GrowingCsv


def test_a_saved_row_is_not_called_lost_when_its_folder_cannot_be_synced(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    table = GrowingCsv(tmp_path / "t.csv")
    with monkeypatch.context() as patch:
        patch.setattr(os, "open", refuse)
        table.append({"id": "a"})
    table.append({"id": "b"})
    assert table.path.read_text().split() == ["id", "a", "b"]
