"""The colour that was signed outlasts other jobs, restarts and a new batch of ink."""

import csv
from collections import Counter
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.config.errors import InputError
from chromaloop.config.station import load_station
from chromaloop.firmware_bridge.press.job_history import read_job_history
from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.check import check_press
from chromaloop.workflows.preset_files import write_preset
from chromaloop.workflows.reports.press.report import press_report
from tests.firmware_bridge.press.manual_rig import ManualRig
from tests.firmware_bridge.press.rig import Rigs, best_films_um, light_press, odd_press, wait_for
from tests.firmware_bridge.station.damage import alter_json

REPRINT = 'name = "Again"\nreprint_of = "Job"\n'


@pytest.fixture
def rig(rigs):
    rig = rigs.idle(light_press(builtin_inks("KC"), key_factor=1))
    (rig.folder / "rush.toml").write_text('name = "Rush"\naim = "FOGRA51"')
    return rig


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def true_labs(press):
    """Each ink's colour in each zone, as the simulator knows it."""
    films = press.print_sheets(1)[-1].film_um
    return np.array([ink.lab(film) for ink, film in zip(press.inks, films, strict=True)])


def planned(rig):
    """The keys by unit, the sweeps and the note of `preset --out`."""
    out, notes = rig.folder / "keys.csv", []
    write_preset(load_station(rig.station_file), rig.job_file, out, True, notes.append)
    rows = list(csv.DictReader(out.read_text("utf-8-sig").splitlines()))
    keys, sweeps = (np.array([float(row[c]) for row in rows]) for c in ("key_pct", "sweep_pct"))
    return keys.reshape(-1, 12), sweeps[::12], notes[-1]


def test_a_job_resumes_its_colour_after_another_but_not_its_locks(rig):
    with rig.running():
        rig.pull()
        rig.command("ok_sheet")
        rig.command("nudge", ink="C", density=0.03)
        rig.command("lock", ink="K", zones=(2,))
        before = rig.pull()
        assert rig.command("job", job="Rush").reason.endswith("last job: the locks of K.")
        assert rig.pull().adjustments.ok_sheet is None
    with rig.running():
        assert "Job resumes with its OK sheet 75 and its nudges (C +0.03 D)." in "".join(
            decision.reason for decision in rig.decisions
        )
        assert rig.command("preset").outcome != "refused"
        after = rig.pull()
    assert [ink.zone_targets for ink in after.inks] == [ink.zone_targets for ink in before.inks]
    assert (after.locks, after.latched) == ({}, None)
    assert not replay(rig.folder / "data").differences


def test_a_return_after_an_edit_holds_the_keys_and_another_order_starts_afresh(rig):
    edit(rig.job_file, "aim =", 'job_id = "1"\naim =')
    with rig.running():
        rig.pull()
        rig.command("ok_sheet")
        rig.command("job", job="Rush")
        edit(rig.job_file, "[inks.C]", "[inks.M]")
        edit(rig.job_file, "aim =", 'units = ["K", "M"]\naim =')
        rig.command("job", job="Job")
        assert "Dropped: the OK sheet's colour of C." in rig.view.latched
        assert "other inks" in rig.command("ok_sheet", sheet=75).reason
        rig.command("job", job="Rush")
        edit(rig.job_file, 'job_id = "1"', 'job_id = "2"')
        rig.command("job", job="Job")
        assert rig.view.ok_sheet is None


def test_any_scanned_sheet_of_the_job_can_be_marked(rig):
    with rig.running("advise"):
        rig.press.ducts.setpoints_pct[1] *= 0.6
        signed = rig.pull(500)
        blemished = rig.console.print_sheets(75)[-1]
        blemished.film_um[0, 5] *= 0.6
        rig.scan(blemished)
        rig.command("job", job="Rush")
        other = rig.pull().impression
    with rig.running("advise"):
        rig.press.ducts.setpoints_pct[1] /= 0.6
        rig.pull(500)
        assert "No scan of this job" in rig.command("ok_sheet", sheet=other).reason
        assert "K zone 6" in rig.command("ok_sheet", sheet=blemished.impression).reason
        marked = rig.command("ok_sheet", sheet=500)
        assert marked.reason.startswith("Sheet 500 is the OK sheet. C is ")
        assert "dEab from its aim, over the limit of 5." in marked.reason
        assert marked.adjustments.ok_sheet.lab == {ink.unit: ink.lab for ink in signed.inks}
        assert rig.pull().inks[1].zone_targets == signed.inks[1].steady_density
    history = read_job_history(rig.folder / "data")
    assert history.sheets[history.ok_sheet].impression == 500
    assert not replay(rig.folder / "data").differences


def test_a_reprint_on_another_ink_batch_comes_within_1_de00_of_the_signed_sheet(tmp_path):
    with Rigs(tmp_path) as rigs:
        rig = rigs.running(press=light_press(key_factor=1))
        for ink, density in zip("KCMY", (-0.12, 0.12, -0.12, -0.1), strict=True):
            rig.command("nudge", ink=ink, density=density)
        for _ in range(8):
            rig.pull(150)
        assert rig.command("ok_sheet").outcome == "noted"
        signed = true_labs(rig.press).mean(axis=1, keepdims=True)
        keys, sweeps = rig.keys_pct, rig.press.ducts.sweep_pct.copy()
    batch = [
        replace(old, absorption_per_um=new.absorption_per_um)
        for old, new in zip(builtin_inks(), builtin_inks(seed=1), strict=True)
    ]
    with Rigs(tmp_path) as rigs:
        rig = rigs.idle(light_press(batch, key_factor=1))
        assert ciede2000(signed, true_labs(rig.press)).mean(axis=1).min() > 1
        rig.job_file.write_text(f"{REPRINT}[inks.C]\ndry_back_density = 0.1")
        preset_keys, preset_sweeps, _ = planned(rig)
        assert np.abs(preset_keys - keys).mean() < 1
        assert preset_sweeps == pytest.approx(sweeps, abs=1)
        with rig.running():
            assert "from the settled keys of Job." in rig.command("preset").reason
            last = [rig.pull(150) for _ in range(6)][-1]
        assert last.in_colour
        assert ciede2000(signed, true_labs(rig.press)).max() < 1
    assert not replay(tmp_path / "data").differences


def test_typed_keys_preset_a_return_and_a_reprint_whose_inks_have_changed_units(tmp_path):
    rig = ManualRig(tmp_path, odd_press())
    rig.press.make_ready(best_films_um(rig.press.inks))
    (tmp_path / "rush.toml").write_text('name = "Rush"\naim = "FOGRA51"')
    with rig.running():
        signed = rig.pull()
        rig.command("ok_sheet")
        for ink, keys in zip(rig.names, rig.keys_pct.tolist(), strict=True):
            assert rig.command("keys", ink=ink, keys=keys, sweep=50).outcome == "noted"
        rig.command("job", job="Rush")
        rig.pull()
    keys, sweeps, note = planned(rig)
    assert (note, sweeps.tolist()) == ("Preset from the settled keys of Job.", [50, 50])
    assert keys == pytest.approx(rig.keys_pct, abs=1.5)
    rig.job_file.write_text(f'{REPRINT}units = ["cyan", "K"]')
    assert planned(rig)[0] == pytest.approx(keys[::-1], abs=1)
    with rig.running():
        assert [u.aim_lab for u in rig.loop.setup.units] == [i.lab for i in signed.inks[::-1]]


def test_check_says_why_a_reprint_cannot_start(rig):
    def fault(text):
        (job := rig.folder / "again.toml").write_text(text)
        with pytest.raises(InputError, match=r"again\.toml, reprint_of: ") as caught:
            check_press(load_station(rig.station_file), job)
        return str(caught.value)

    assert "no job yet" in fault(REPRINT)
    with rig.running():
        rig.pull()
        assert '"Job" has no OK sheet' in fault(REPRINT)
        rig.command("ok_sheet")
    assert 'Did you mean "Job"?' in fault(REPRINT.replace("Job", "Jobb"))
    assert "own name" in fault(REPRINT.replace("Again", "Job"))
    assert "has no Gold" in fault(f'{REPRINT}units = ["K", "Gold"]')
    edit(rig.station_file, "[web]", '[measurement]\nbacking = "black"\n[web]')
    assert 'measured with backing = "white"' in fault(REPRINT)


def test_a_reprint_finds_a_format_1_colour_and_outlives_the_earlier_job(rig):
    with rig.running():
        labs = [ink.lab for ink in rig.pull().inks]
        rig.command("ok_sheet")
    alter_json(
        rig.folder / "data",
        "UPDATE entries SET body = json_remove(body, '$.adjustments.ok_sheet.lab')",
    )
    rig.job_file.write_text(REPRINT)
    with rig.running():
        assert [unit.aim_lab for unit in rig.loop.setup.units] == labs
    newest = "SELECT max(id) FROM entries WHERE kind = 'started'"
    alter_json(rig.folder / "data", f"DELETE FROM entries WHERE id < ({newest})")
    with rig.running(job=False):
        assert [unit.aim_lab for unit in rig.loop.setup.units] == labs


def test_the_signed_colour_outlives_keep_days(rig):
    with rig.running():
        labs = [ink.lab for ink in rig.pull().inks]
        rig.command("ok_sheet")
    rig.station_file.write_text(f"{rig.station_file.read_text()}\n[journal]\nkeep_days = 30\n")

    def is_removed():
        with open_journal(rig.folder / "data") as journal:
            return "Job" not in journal.job_names(Started)

    for name in "AB":
        alter_json(rig.folder / "data", "UPDATE entries SET at = '2001' || substr(at, 5)")
        rig.job_file.write_text(f'name = "{name}"\naim = "FOGRA51"')
        with rig.running():
            wait_for(lambda name=name: name == "A" or is_removed())
    rig.job_file.write_text(REPRINT)
    with rig.running():
        assert [unit.aim_lab for unit in rig.loop.setup.units] == labs
        rig.pull()
    page = press_report(read_job_history(rig.folder / "data", "Again")).page
    assert page.facts["Aim"] == "A reprint: K, C aim at the signed OK sheet of Job."


def test_finding_a_job_reads_no_other_jobs_runs(rig):
    with rig.running():
        pass
    other = "json_set(body, '$.setup.job_name', hex(randomblob(8)))"
    steps = Counter()
    for doubling in range(8):
        copy = f"SELECT at, kind, {other} FROM entries WHERE kind = 'started'"
        alter_json(rig.folder / "data", f"INSERT INTO entries (at, kind, body) {copy}")
        with open_journal(rig.folder / "data") as journal:
            journal._connection.set_progress_handler(partial(steps.update, [doubling]), 1)
            assert len(journal.spans(Started, "Job")) == 1
    assert 0 < steps[7] <= steps[1]  # among 256 runs, and among 4
