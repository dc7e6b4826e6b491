"""A command that quotes its basis is refused once that has changed."""

from contextlib import ExitStack

from chromaloop.firmware_bridge.press.replay import replay
from chromaloop.firmware_bridge.station.basis import Basis
from chromaloop.simulators.loom_plc import SimulatedLoomPlc
from tests.console.web.client import client_of, decide, state
from tests.firmware_bridge.loom.shop import Shop, colour


def test_a_press_refuses_only_what_rests_on_the_change(rigs):
    rig = rigs.idle()
    with rig.running("approve"), client_of(rig.loop, rig.station_file) as client:
        basis = state(client)["basis"]
        rig.pull()
        assert state(client)["basis"] == basis
        for _ in range(2):  # a second hold is someone else's, and must not be lifted unseen
            basis = state(client)["basis"]
            rig.command("hold")
            assert "A hold has" in decide(client, "mode", mode="auto", basis=basis)["reason"]
        assert decide(client, "lock", ink="K", basis=basis)["outcome"] == "noted"

        basis = state(client)["basis"]
        assert decide(client, "mode", mode="auto", basis=basis)["outcome"] == "noted"
        assert "chosen a mode" in decide(client, "preset", basis=basis)["reason"]
        rig.command("job", job="Job")
        assert "Another job" in decide(client, "lock", ink="C", basis=basis)["reason"]

        earlier = Basis("job", process="earlier").token
        assert "restarted" in decide(client, "preset", basis=earlier)["reason"]
        for wrong in (earlier, "", "1.2", 7, ["x"]):
            assert decide(client, "preset", basis=wrong)["outcome"] == "refused"
            assert decide(client, "hold", basis=wrong)["outcome"] == "held"
    assert not rig.console.key_writes
    assert not replay(rig.folder / "data").differences


def test_a_loom_refuses_an_option_of_an_old_ranking_and_an_unseen_hold(tmp_path):
    with ExitStack() as stack:
        plc = stack.enter_context(SimulatedLoomPlc())
        shop = Shop(stack, tmp_path, f'driver = "modbus"\nurl = "{plc.url}"')
        client = stack.enter_context(client_of(stack.enter_context(shop.running()), shop.station))
        decide(client, "target", colour={"lab": colour(22).lab})
        basis = state(client)["basis"]
        decide(client, "target")
        assert decide(client, "choose", number=2, basis=basis)["outcome"] == "noted"
        decide(client, "target", colour={"lab": [40, 10, 10]})
        assert "ranked options" in decide(client, "choose", number=1, basis=basis)["reason"]
        basis = state(client)["basis"]
        decide(client, "hold")
        assert "A hold has" in decide(client, "resume", basis=basis)["reason"]
        assert state(client)["view"]["latched"]
