"""A backup runs in another folder, when the first station and all that it named are gone."""

import shutil
import zipfile
from pathlib import Path

import pytest

from chromaloop.colorimetry.draft import named_weave
from chromaloop.config.job import load_job
from chromaloop.config.loom import load_any_station, load_loom_station
from chromaloop.config.station import load_station
from chromaloop.console.web.server import backend_of
from chromaloop.drivers.files.wif import write_wif
from chromaloop.firmware_bridge.press.jobs.form_jobs import is_sealed
from chromaloop.firmware_bridge.press.jobs.hot_folder import HotFolder
from chromaloop.firmware_bridge.press.jobs.job_files import press_jobs
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.modbus import ModbusPress
from tests.console.commands.running import back_up
from tests.drivers.files.prepress.making import jdf
from tests.firmware_bridge.loom.shop import JOB, cloth
from tests.firmware_bridge.press.rig import COVERAGE_PCT, Rig, light_press

STORED = Path(__file__).parents[2] / "stored" / "format-1"
FORM = jdf({("A", "Front"): {key: [c / 100 for c in COVERAGE_PCT] for key in ("Black", "Cyan")}})


@pytest.fixture
def old(tmp_path):
    for name in ("station", "share/jobs", "share/made", "library"):
        (tmp_path / "old" / name).mkdir(parents=True)
    return tmp_path / "old"


def restored(station_file, old, new):
    """The new station file, and what the backup said that it left out."""
    out = new.with_suffix(".zip")
    left_out = back_up(station_file, out)["left_out"]
    shutil.rmtree(old)
    with zipfile.ZipFile(out) as archive:
        archive.extractall(new)
    return new / "station.toml", left_out


@pytest.mark.parametrize("last", ["Typed", "Gone", "hot, A, front"])
def test_a_press_runs_its_last_job_and_the_others(old, tmp_path, last):
    home, jobs, model = old / "station", old / "share/jobs", old / "library/ink.onnx"
    shutil.copy(STORED / "models/ink.onnx", model)
    (home / "in").mkdir()
    for path in (home / "in/hot.jdf", old / "library/form.jdf"):
        path.write_text(FORM)
    common = f"aim = 'FOGRA51'\nmodel = '{model}'\n"
    (old / "share/template.toml").write_text(common)
    for name in ("Typed", "Gone"):
        source = "[prepress]\nsource = '../../library/form.jdf'"
        (jobs / f"{name}.toml").write_text(f"name = '{name}' # mine\n{common}{source}")
    hot = f"path = '{home}/in'\ntemplate = '../share/template.toml'\njobs = '{old}/share/made'"
    with ModbusPress(light_press(builtin_inks("KC"))) as console:
        rig = Rig(home, console, f"[presets]\nlearn = false\n[hot_folder]\n{hot}")
        text = rig.station_file.read_text()
        rig.station_file.write_text(f"data_dir = '{old}/journal'\n{text}")
        station = load_station(rig.station_file)
        watch = HotFolder(station, station.hot_folder, print)
        for now_s in (0, 20):
            watch.poll(now_s)
        rig.job_file = jobs / "Typed.toml"
        with rig.running():
            rig.command("job", job=last)
            rig.command("lock", ink="C", zones=(2,))
        (jobs / "Gone.toml").unlink()

        rig.station_file, left_out = restored(rig.station_file, old, tmp_path / "new")
        # A restored station that has not run yet can be saved again.
        rig.station_file, more = restored(rig.station_file, tmp_path / "new", tmp_path / "newer")
        assert left_out == more == []
        rig.scans, station = tmp_path / "newer/scans", load_station(rig.station_file)
        watch = HotFolder(station, station.hot_folder, print)
        watch.poll(0)
        assert not watch.faults()
        assert is_sealed(press_jobs(station, station.path.parent)["hot, A, front"])
        with rig.running(job=False):
            assert (rig.view.job, rig.view.locks) == (last, {1: {2: "operator"}})
            assert rig.pull(150).outcome == "sent"
            for other in ("Job", "hot, A, front", *["Typed"] * (last != "hot, A, front")):
                rig.command("job", job=other)
                assert rig.view.job == other
    (typed,) = (tmp_path / "newer").rglob("Typed.toml")
    assert "# mine" in typed.read_text()
    assert load_job(typed).prepress.source.read_text() == FORM
    assert not old.exists()


@pytest.mark.parametrize("keeps_its_file", [True, False])
def test_a_loom_runs_its_last_job_and_another(old, tmp_path, mill, keeps_its_file):
    shop, plc = mill
    home, jobs, library = old / "station", old / "share/jobs", old / "library"
    shutil.copy(next(STORED.glob("loom/data/models/*/fabric.onnx")), library)
    (shop.folder / "yarns.csv").rename(library / "stock.csv")
    paths = f"stock = '../library/stock.csv'\ntraining_table = '{library}/woven.csv'\n"
    (home / "loom.toml").write_text(paths + shop.station.read_text())
    write_wif(jobs / "unnamed.WIF", named_weave("plain", 8))
    for name, weave, folder in (("Shirting", "plain", jobs), ("Twill", "twill_face", home)):
        write_wif(library / f"{name}.wif", named_weave(weave, 8))
        files = f"draft = '{library}/{name}.wif'\nmodel = '{library}/fabric.onnx'"
        job = JOB.replace("Shirting", name).replace('weave = "plain"', files)
        (folder / "job.toml").write_text(job)
    shop.station, shop.folder = home / "loom.toml", jobs
    with shop.running() as loop:
        shop.do("loom density", 28)
        shop.do("loom send")
        shop.do("loom cloth", sample=cloth(28))
        before = loop.ask().view
    if not keeps_its_file:
        (jobs / "job.toml").unlink()

    shop.station, left_out = restored(shop.station, old, new := tmp_path / "new")
    assert not left_out
    with shop.running(job=False) as loop:
        view = loop.ask().view
        assert backend_of(loop, load_loom_station(shop.station)).look()["drafts"] == ["unnamed.WIF"]
    assert (view.plan, view.report) == (before.plan, before.report)
    shop.folder = new
    with shop.running():
        view = shop.do("loom send")["view"]
        shop.do("loom confirm")
        shop.do("loom cloth", sample=cloth(30))
    assert (view["job"], view["areas"][0]["area"]["warp_share"]) == ("Twill", 0.75)
    assert plc.picks_per_cm == 30
    assert len(next(new.rglob("woven.csv")).read_text().splitlines()) == 3
    assert shop.replay_agrees()
    assert not old.exists()


def test_a_plate_is_saved_with_the_rest_of_its_form(rig, tmp_path_factory):
    plates = tmp_path_factory.mktemp("plates")
    for name in ("Cover_Cyan.tif", "Cover_Black.tif", "Text_Black.tif"):
        (plates / name).write_text(name)
    (rig.folder / "next.toml").write_text(f"[prepress]\nsource = '{plates}/Cover_Cyan.tif'")
    with rig.running():
        pass
    files = back_up(rig.station_file, rig.folder / "b.zip")["files"]
    saved = sorted(Path(name) for name in files if name.endswith(".tif"))
    assert saved == [saved[0].with_name(f"Cover_{ink}.tif") for ink in ("Black", "Cyan")]


@pytest.mark.parametrize("size", [None, 500_000])
def test_a_certificate_that_holds_its_key_is_left_out(mill, size):
    shop, _ = mill
    with shop.running():
        pass
    (shop.folder / "both.pem").write_text("public\n-----BEGIN EC PRIVATE KEY-----\nhunter2\n")
    (shop.folder / "own.key").write_text("hunter2")
    if size:
        (shop.folder / "ca.crt").write_text("a" * size)
    files = "cert_file = 'both.pem'\nkey_file = 'own.key'\nca_file = 'ca.crt'"
    tables = f"[mqtt]\nhost = '127.0.0.1'\n{files}\n[web]"
    shop.station.write_text(shop.station.read_text().replace("[web]", tables))
    left_out = back_up(shop.station, shop.folder / "b.zip")["left_out"]
    with zipfile.ZipFile(shop.folder / "b.zip") as archive:
        assert not [name for name in archive.namelist() if b"hunter2" in archive.read(name)]
    assert [text for text in left_out if "both.pem: it holds" in text]
    said = [text.partition(": ")[2] for text in left_out if "ca.crt" in text]
    assert said == ([] if size else ["it cannot be found."])


def test_a_brokers_certificates_are_saved_and_its_secrets_are_named(mill, tmp_path_factory):
    shop, _ = mill
    with shop.running():
        pass
    authority = tmp_path_factory.mktemp("elsewhere") / "ca.crt"
    authority.write_text("public")
    (shop.folder / "own.crt").write_text("public")
    for name in ("page", "token", "broker", "key"):  # they pass for job files
        (shop.folder / f"{name}.toml").write_text("name = 'hunter2'")
    tables = (
        f"[mqtt]\nhost = '127.0.0.1'\nusername = 'me'\npassword_file = 'broker.toml'\n"
        f"ca_file = '{authority}'\ncert_file = 'own.crt'\nkey_file = 'key.toml'\n"
        "[web]\npassword_file = 'page.toml'\nmetrics_token_file = 'token.toml'"
    )
    shop.station.write_text(shop.station.read_text().replace("[web]", tables))
    left_out = back_up(shop.station, shop.folder / "b.zip")["left_out"]
    with zipfile.ZipFile(shop.folder / "b.zip") as archive:
        assert not [name for name in archive.namelist() if b"hunter2" in archive.read(name)]
        archive.extractall(shop.folder / "restored")
    restored = load_any_station(shop.folder / "restored" / "station.toml").mqtt
    assert restored.ca_file.is_relative_to(shop.folder)
    assert restored.ca_file.read_text() == restored.cert_file.read_text() == "public"
    named = [Path(text.partition(": ")[0]).stem for text in left_out]
    assert sorted(named) == ["broker", "key", "page", "token"]


def test_no_secret_is_saved_and_what_is_left_out_is_named(mill):
    shop, _ = mill
    with shop.running():
        pass
    text = shop.station.read_text().replace("[web]", "[web]\npassword_file = 'page.toml'")
    shop.station.write_text(text.replace("tcp://", "tcp://me:hunter2@") + "\napi_token = 'hunter2'")
    (shop.folder / "page.toml").write_text("name = 'hunter2'")
    (shop.folder / "cloud.toml").write_text("key = 'hunter2'")
    (shop.folder / "odd.toml").write_text("model = 'page.toml'\ndraft = 'lost.wif'")
    left_out = back_up(shop.station, shop.folder / "b.zip")["left_out"]
    with zipfile.ZipFile(shop.folder / "b.zip") as archive:
        assert not [name for name in archive.namelist() if b"hunter2" in archive.read(name)]
    named = {Path(text.partition(": ")[0]).name for text in left_out}
    assert named == {"[loom] url", "[loom] api_token", "page.toml", "cloud.toml", "lost.wif"}
