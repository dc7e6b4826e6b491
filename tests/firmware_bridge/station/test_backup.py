import shlex
import subprocess
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from chromaloop.config.errors import InputError
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.entries import FILE_NAME
from chromaloop.firmware_bridge.station.model_store import LearntModels
from tests.console.commands.running import COMMAND, back_up, call, run
from tests.firmware_bridge.loom.shop import cloth
from tests.firmware_bridge.press.rig import mount


def test_a_backup_of_a_busy_press_restores_and_holds_no_secret(rig):
    data_dir, out = rig.folder / "data", rig.folder / "backup.zip"
    with rig.running(), ThreadPoolExecutor(1) as pool:
        LearntModels(data_dir).publish({"press.json": b"{}"}, "learnt")
        (data_dir / "models" / "page-password.txt").write_text("a secret")
        rig.pull()
        rig.command("lock", ink="C", zones=(2,))
        saving = pool.submit(back_up, rig.station_file, out)
        while not saving.done():
            rig.command("mode", mode="auto")
    assert [name.rpartition("/")[2] for name in saving.result()["files"]] == [
        *(FILE_NAME, "versions.json", "press.json", "station.toml", "job.toml", "restored.json")
    ]
    data_dir.rename(rig.folder / "broken")
    rig.station_file.unlink()
    with zipfile.ZipFile(out) as archive:
        archive.extractall(rig.folder)
    result = replay(data_dir)
    assert result.decisions >= 2
    assert not result.differences
    assert LearntModels(data_dir).live()["press.json"].read_bytes() == b"{}"
    with rig.running(job=False):
        assert rig.view.locks == {1: {2: "operator"}}
        assert rig.pull(150).outcome == "sent"


def test_a_loom_backup_runs_in_another_folder(mill):
    shop, _ = mill
    with shop.running():
        shop.do("loom send")
        shop.do("loom cloth", sample=cloth(30))
        files = back_up(shop.station, shop.folder / "backup.zip")["files"]
    assert {"yarns.csv", "data/cloth.csv"} < set(files)
    with zipfile.ZipFile(shop.folder / "backup.zip") as archive:
        archive.extractall(shop.folder / "new")
    shop.station = shop.folder / "new" / "station.toml"
    with shop.running(job=False) as loop:
        assert len(loop.ask().view.plan.swatches) == 1


def test_a_backup_that_fails_leaves_nothing_and_replaces_nothing(rig, monkeypatch):
    folder, path = rig.folder / "backups", rig.folder / "data" / FILE_NAME
    folder.mkdir()

    def assert_refused(words, out=folder / "backup.zip"):
        with pytest.raises(InputError, match=words):
            back_up(rig.station_file, out)
        assert not list(folder.iterdir())

    assert_refused("no journal yet")
    with rig.running():
        rig.pull()
    whole = path.read_bytes()
    assert_refused("End it in .zip", path)
    assert path.read_bytes() == whole
    (old := rig.folder / "old.zip").write_bytes(b"kept")
    assert_refused("replaces nothing", old)
    assert old.read_bytes() == b"kept"
    assert_refused("cannot be written", folder / "missing" / "backup.zip")

    def close_on_a_bad_disk(archive, close=zipfile.ZipFile.close):
        if archive.mode == "w" and archive.fp:
            archive.fp.seek(500)
            archive.fp.write(b"\0" * 50)
        close(archive)

    with monkeypatch.context() as patch:
        patch.setattr(zipfile.ZipFile, "close", close_on_a_bad_disk)
        assert_refused("did not read back")
    path.write_bytes(whole[:12_000] + b"\xff" * (len(whole) - 12_000))
    assert_refused("damaged")


def on_a_small_disk(folder, script):
    """What the script says, with a disk of 300 kB in `folder` that only it can see."""
    folder.mkdir()
    if subprocess.run(["unshare", "-rm", "mount", "-t", "tmpfs", "none", folder]).returncode:
        pytest.skip("this system gives no private mounts")
    mount = f"mount -t tmpfs -o size=300k none {folder.name}"
    prelude = f'chromaloop() {{ {shlex.join(COMMAND)} "$@"; }}; {mount}'
    command = ["unshare", "-rm", "sh", "-c", f"exec 2>&1; {prelude}; {script}"]
    return subprocess.run(command, cwd=folder.parent, stdout=subprocess.PIPE, text=True).stdout


def test_a_full_target_is_named_and_a_read_only_source_is_saved(rig):
    with rig.running():
        rig.pull()
    said = on_a_small_disk(
        rig.folder / "disk",
        "head -c 290000 /dev/zero >disk/filler; chromaloop backup station.toml --out disk/b.zip;"
        "rm disk/filler; cp -r station.toml data disk; mount -o remount,ro,bind disk;"
        "chromaloop backup disk/station.toml --out saved.zip",
    ).splitlines()
    assert said[0].startswith("disk/b.zip: cannot be written (database or disk is full)")
    assert said[1].endswith("read back and checked.")


def test_a_service_on_a_full_disk_stays_up_and_says_why(rig):
    said = on_a_small_disk(
        rig.folder / "disk",
        "cp station.toml job.toml disk; cat /dev/zero >disk/filler; mkfifo log;"
        f"{shlex.join(COMMAND)} run disk/station.toml --job job.toml --unattended 2>log &"
        "{ head -1; kill $!; cat; } <log; wait $!; echo exit $?",
    )
    assert "The station cannot start" in said
    assert said.endswith("exit 0\n")


def test_a_partial_backup_reports_and_replays_but_is_never_taken_for_a_whole_one(rig):
    for number in (0, 1, 0):
        mount(rig, number)
        with rig.running():
            for _ in range(5):
                rig.pull(90)
    whole, part = rig.folder / "whole.zip", rig.folder / "part.zip"
    assert back_up(rig.station_file, whole)["partial"] is None
    with pytest.raises(InputError, match="a partial one never replaces"):
        call("backup", rig.station_file, "--out", whole, "--since", "2001", "--force")
    with pytest.raises(InputError, match="holds no runs up to 2001-12-31"):
        call("backup", rig.station_file, "--out", part, "--until", "2001")
    made = run("backup", rig.station_file, "--out", part, "--job", "Job 0", "--since", "yesterday")
    assert made["partial"].startswith('runs of job "Job 0" from ')
    assert [name for name in made["files"] if "toml" in name] == ["partial-backup/station.toml"]
    with zipfile.ZipFile(part) as archive:
        archive.extractall(rig.folder)
    assert run("replay", rig.station_file)["runs"] == 3

    copy = rig.folder / "partial-backup" / "station.toml"
    replayed = run("replay", rig.station_file, "--job", "Job 0")
    assert (replayed["runs"], replayed["differences"], replayed["damage"]) == (2, 0, None)
    assert run("replay", copy) == replayed | {"partial": made["partial"]}
    reports = [
        run("report", station, "--job", "Job 0", "--out", station.with_name("report"))
        for station in (rig.station_file, copy)
    ]
    assert reports[0] | {"files": None} == reports[1] | {"files": None}
    assert back_up(copy, rig.folder / "again.zip")["partial"] == made["partial"]
    with pytest.raises(InputError, match="partial backup"):
        call("run", copy)


def test_a_looms_partial_backup_replays(mill):
    shop, _ = mill
    with shop.running():
        shop.do("loom send")
        shop.do("loom cloth", sample=cloth(30))
    run("backup", shop.station, "--out", shop.folder / "part.zip", "--job", "Shirting")
    with zipfile.ZipFile(shop.folder / "part.zip") as archive:
        archive.extractall(shop.folder)
    copy = shop.folder / "partial-backup" / "station.toml"
    replayed = run("replay", copy, "--since", "2001")
    assert replayed["decisions"] > replayed["differences"] == 0
    assert call("report", copy, "--out", shop.folder / "report").exit_code == 0
