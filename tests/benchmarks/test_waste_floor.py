import numpy as np
import pytest

from benchmarks.waste.floor import _Keys, step_responses
from chromaloop.simulators.press.build import STRUCTURES, Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress


@pytest.mark.parametrize("structure", STRUCTURES)
def test_the_floor_foresees_a_move_of_keys_and_sweep_on_every_structure(structure):
    build = Build.random(1, structure).steady()
    press = SimulatedPress(builtin_inks("C"), [[5, 10, 40, 20, 15]], build=build)
    press.make_ready()
    ducts, now = press.ducts, press.ducts.setpoints_pct[0].copy()
    keys, sweep = now + np.array([5, -5, 0, 10, 1]), ducts.sweep_pct[0] - 10
    more_flow = _Keys(press, 0, now, sweep).more_flow(keys)
    foreseen = press.film_um[0] + step_responses(press)[0] @ more_flow
    ducts.setpoints_pct[0], ducts.sweep_setpoints_pct[0] = keys, sweep
    press.wait(10)
    np.testing.assert_allclose(press.print_sheets(len(foreseen)).film_um[:, 0], foreseen)
