"""What one unit shows of the press's design holds for the others."""

from dataclasses import replace

from chromaloop.firmware_bridge.press.inking.first_guess import PRIOR
from chromaloop.firmware_bridge.press.inking.ink_train import Constant
from chromaloop.simulators.press.build import Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress
from tests.firmware_bridge.press.rig import COVERAGE_PCT, best_films_um


def test_the_first_job_starts_with_the_spill_that_a_wiring_test_showed(rigs):
    build = replace(Build().steady(), blade_coupling=0.02, oscillation=0.001)
    press = SimulatedPress(builtin_inks("KC"), [COVERAGE_PCT] * 2, build=build)
    press.make_ready(best_films_um(press.inks))
    rig = rigs.idle(press)
    with rig.running("approve", trial=True):
        rig.command("mode", mode="approve")
        rig.pull(120)
        for by_pct in (14, -14, 14, -14):
            moved = rig.command("move", keys_pct={0: {3: round(rig.keys_pct[0, 3] + by_pct)}})
            assert moved.outcome == "sent"
            rig.pull(120)
    with rig.running():
        untested = rig.loop._executor.control.units[1].prior
    spill, sigma = untested.law.guess(Constant.SPILL)
    assert spill < PRIOR[Constant.SPILL][0] - 0.1
    assert sigma < PRIOR[Constant.SPILL][1]
