import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.firmware_bridge.press.control.targets import Targets
from chromaloop.firmware_bridge.press.learning.model_names import model_name
from chromaloop.firmware_bridge.press.learning.solids import scanned_job
from chromaloop.firmware_bridge.press.records import Started
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.runs import newest_runs
from chromaloop.firmware_bridge.station.model_store import LearntModels
from chromaloop.inference.ink.runtime import InkModel
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.workflows.learning.ink_models import learn_inks
from tests.firmware_bridge.press.rig import AIM
from tests.workflows.learning.ink_journal import LAW, print_job, setup_for

INKS = builtin_inks(("C", "M"), seed=3)


def finish(data_dir):
    print_job(data_dir, INKS, 0, scans=0)


def live(data_dir):
    return LearntModels(data_dir).live()[model_name("inks", setup_for(INKS))]


def last_job(data_dir):
    with open_journal(data_dir) as journal:
        return scanned_job(journal, next(newest_runs(journal, Started)))


def true_error(job, ink, model):
    targets, unit = Targets(job.setup, LAW, model), INKS.index(ink)
    chosen = np.array([targets.of(sheet)[unit].density for sheet in job.sheets])
    return np.abs(chosen - ink.best_density(AIM[ink.name])).mean()


@pytest.fixture(scope="module")
def first_points(tmp_path_factory):
    data_dir = tmp_path_factory.mktemp("data")
    for seed in range(4):
        print_job(data_dir, INKS, seed)
    finish(data_dir)
    return data_dir, learn_inks(data_dir)


@pytest.fixture
def learnt(first_points, tmp_path):
    return shutil.copytree(first_points[0], tmp_path / "data")


def test_a_promoted_model_is_nearer_the_true_best_density_than_the_law(first_points, learnt):
    (said,) = first_points[1]
    assert "learnt C, M" in said
    print_job(learnt, INKS, 9)
    job, model = last_job(learnt), InkModel.load(live(learnt))
    for ink in INKS:
        assert true_error(job, ink, model) < true_error(job, ink, None)


def test_a_model_that_is_no_better_stays_out(learnt):
    print_job(learnt, INKS, 9)
    finish(learnt)
    assert "did not beat" in learn_inks(learnt)[-1]
    assert len(LearntModels(learnt).versions()) == 1


def test_nothing_new_trains_nothing(learnt):
    program = (
        "import sys, pathlib; from chromaloop.workflows.learning.ink_models import learn_inks; "
        "print(learn_inks(pathlib.Path(sys.argv[1])), 'sklearn' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program, learnt], text=True)
    assert said.strip() == "['Ink models: no new job has finished.'] False"


def test_a_rolled_back_version_does_not_return_from_the_same_jobs(learnt):
    LearntModels(learnt).roll_back()
    finish(learnt)
    assert "no new job has scans" in learn_inks(learnt)[0]
    assert not LearntModels(learnt).live()


def test_a_damaged_model_is_reported_and_replaced(learnt):
    live(learnt).write_bytes(b"half a file")
    assert "damaged" in learn_inks(learnt)[0]
    assert InkModel.load(live(learnt)).inks == ("C", "M")


def test_a_new_batch_is_noticed_and_only_its_own_scans_teach(learnt):
    other = builtin_inks(("C", "M"), seed=1)
    batch = [INKS[0], replace(INKS[1], absorption_per_um=other[1].absorption_per_um)]
    print_job(learnt, batch, 5)
    finish(learnt)
    said = " ".join(learn_inks(learnt))
    assert "M has changed colour" in said
    assert "C has changed" not in said
    assert "M" not in InkModel.load(live(learnt)).inks

    for seed in (6, 7):
        print_job(learnt, batch, seed)
    finish(learnt)
    learn_inks(learnt)
    target = InkModel.load(live(learnt)).predict(["M"], [AIM["M"]]).density[0]
    assert target == pytest.approx(batch[1].best_density(AIM["M"]), abs=0.002)


def test_the_law_takes_over_when_every_ink_has_changed(learnt):
    print_job(learnt, builtin_inks(("C", "M"), seed=1), 5)
    finish(learnt)
    assert "the ink law sets the targets again" in learn_inks(learnt)[-1]
    assert InkModel.load(live(learnt)).inks == ()


def test_running_jobs_and_wiring_trials_teach_nothing(tmp_path):
    assert "no journal" in learn_inks(tmp_path)[0]
    print_job(tmp_path, INKS, 0, scans=2, trial=True)
    print_job(tmp_path, INKS, 1, scans=2)
    assert learn_inks(tmp_path) == ["Ink models: no new job has finished."]
    finish(tmp_path)
    assert "too little" in learn_inks(tmp_path)[0]


@pytest.mark.parametrize(
    "how",
    [
        {"marks": {"purpose": "dry"}},
        {"marks": {"purpose": "reference"}},
        {"marks": {"backlog": True}},
        {"latched": "The operator holds."},
    ],
)
def test_scans_that_did_not_count_are_left_out(tmp_path, how):
    print_job(tmp_path, INKS, 0, scans=2, **how)
    assert not last_job(tmp_path).sheets


def test_locked_zones_are_left_out(tmp_path):
    print_job(tmp_path, INKS, 0, scans=1, locks={1: {0: "operator", 5: "jammed"}})
    (sheet,) = last_job(tmp_path).sheets
    assert [solids.rows.sum() for solids in sheet.solids.values()] == [8, 6]


def test_a_held_ink_is_left_out(tmp_path):
    setup = setup_for(INKS)
    unaimed = setup.units[1].model_copy(update={"aim_lab": None})
    setup = setup.model_copy(update={"units": (setup.units[0], unaimed)})
    print_job(tmp_path, INKS, 0, scans=1, setup=setup)
    assert [list(sheet.solids) for sheet in last_job(tmp_path).sheets] == [[0]]
