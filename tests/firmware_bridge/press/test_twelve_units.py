"""The largest press, through Modbus and on a terminal."""

from rich.console import Console

from chromaloop.console.terminal.press_view import zone_view
from chromaloop.drivers.machines.modbus.press_map import PressMap
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.ductor_plc import REQUEST
from tests.firmware_bridge.press.rig import COVERAGE_PCT, light_press

SPOTS = [f"PANTONE {number} C" for number in range(1501, 1509)]


def test_the_default_map_has_room_at_its_old_addresses():
    at = PressMap()
    addresses = [each.address for each in (*at.registers(12, 64), *at.ductor_registers(12))]
    assert len(set(addresses)) == len(addresses)
    assert [at.key_address(at.key_setpoint, unit, 0) for unit in (0, 9, 11)] == [1000, 2800, 3200]
    assert at.ductor_block("ductor_request", 12) == range(30, 44)
    assert at.ductor_block("ductor_report", 12) == range(50, 67)


def test_every_unit_is_moved_shown_and_run_out(rigs):
    press = light_press(builtin_inks([*"KCMY", *SPOTS]))
    station = "[press.map]\nkey_step_pct = 0.1\n[press.ductor]\npre_inking = true\nde_inking = true"
    station += f"\nrevolutions_per_stroke = {press.revolutions_per_stroke}"
    rig = rigs.idle(press, station=station, coverage=False)
    tables = {name: "density = 1.5\n" * (name in SPOTS) for name in rig.names}
    with rig.job_file.open("a") as job:
        for name, target in tables.items():
            job.write(f'[inks."{name}"]\n{target}coverage_pct = {COVERAGE_PCT}\n')
    rig.console.has_ductor, before = True, rig.keys_pct
    with rig.running():
        assert rig.pull().outcome == "sent"
        assert (rig.keys_pct != before).any(axis=1).all()
        terminal = Console(width=80, record=True)
        terminal.print(zone_view(rig.view))
        shown = terminal.export_text()
        assert all(name in shown and f"P~{name[-9:]}" in shown for name in SPOTS)
        assert rig.command("run_out").outcome == "sent"
    request = next(write.values for write in rig.console.writes if write.address == REQUEST)
    assert [count > 0 for count in request[2:]] == [True] * 12
