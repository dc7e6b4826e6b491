"""What only an OPC UA server can do to a running station."""

import math

import pytest
from asyncua import ua

from chromaloop.config.errors import InputError
from tests.firmware_bridge.press.rig import wait_for
from tests.plc_links import on_links


@pytest.mark.fault(57, "press", "latches")
@on_links("opcua")
def test_a_server_that_no_longer_trusts_the_station_latches_it(rigs, monkeypatch):
    rig = rigs.idle()
    with rig.running():
        monkeypatch.setattr(rig.console.server, "trusted", [])
        rig.console.drop_link()
        assert "does not trust the station's certificate" in wait_for(lambda: rig.view.latched)
    with pytest.raises(InputError, match="does not trust"), rig.running():
        pass
    assert not rig.console.key_writes


@pytest.mark.fault(58, "press", "holds")
@on_links("opcua")
def test_keys_that_read_nan_hold_the_station_and_are_no_operators_move(rigs):
    rig = rigs.running()
    keys = ua.Variant([math.nan] * rig.keys_pct.size, ua.VariantType.Float)
    rig.console.spoilt["key_setpoint"] = ua.DataValue(keys)
    assert "reads nan" in wait_for(lambda: rig.view.alarms)[0]
    assert rig.command("move", keys_pct={0: {3: 30}}).outcome == "refused"
    rig.console.spoilt.clear()
    wait_for(lambda: not rig.view.alarms)
    assert (rig.view.locks, rig.console.key_writes) == ({}, [])
    assert rig.pull().outcome == "sent"
