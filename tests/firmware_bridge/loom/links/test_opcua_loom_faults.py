"""What only an OPC UA server can do to a running loom station."""

import pytest
from asyncua import ua

from tests.firmware_bridge.loom.shop import Shop
from tests.firmware_bridge.press.rig import wait_for
from tests.plc_links import link_text, on_links


@on_links("opcua")
@pytest.mark.fault(57, "loom", "holds")
@pytest.mark.fault(58, "loom", "holds")
@pytest.mark.parametrize("status", ["BadNodeIdUnknown", "BadSensorFailure"])
def test_a_density_that_cannot_be_read_holds_the_loom_until_it_can(stack, tmp_path, plc, status):
    shop = Shop(stack, tmp_path, link_text(plc))
    code = ua.StatusCode(getattr(ua.StatusCodes, status))
    plc.spoilt["picks_per_cm"] = ua.DataValue(StatusCode=code)
    with shop.running() as loop:
        assert status in wait_for(lambda: loop.ask().view.alarms)[0]
        assert (shop.do("loom send")["outcome"], plc.setting_writes) == ("refused", [])
        plc.spoilt.clear()
        wait_for(lambda: not loop.ask().view.alarms)
        assert shop.do("loom send")["outcome"] == "sent"
