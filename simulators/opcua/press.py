"""The press's console on OPC UA."""

from chromaloop.simulators.opcua.gateway import OpcuaGateway, Variable, at
from chromaloop.simulators.opcua.server import OpcuaServer
from chromaloop.simulators.press.console import Console
from chromaloop.simulators.press.machine import SimulatedPress


class OpcuaPress(Console, OpcuaGateway):
    def __init__(self, press: SimulatedPress, server: OpcuaServer) -> None:
        Console.__init__(self, press)
        OpcuaGateway.__init__(self, server)

    def reboot(self, keys_pct: float = 0) -> None:
        """The link drops, every key goes to `keys_pct`, and the station's values are cleared."""
        self._restart(keys_pct)
        self.drop_link()

    def default_variables(self) -> dict[str, Variable]:
        """The addresses are those of the default Modbus map."""
        units, zones = self.press.units, self.press.zones

        def of_units(first: int, size: int, counts_per_one: int, is_writable: bool) -> Variable:
            places = (first + 200 * unit + step for unit in range(units) for step in range(size))
            return Variable("Float", at(*places), True, is_writable, counts_per_one)

        report = [*at(50, 51, 52), *at(53, words=2), *at(*range(55, 55 + units))]
        ductor = {
            "ductor_request": Variable("UInt16", at(*range(30, 32 + units)), True, True),
            "ductor_report": Variable("UInt32", report, True),
        }
        return {
            "state": Variable("Int16", at(0)),
            "remote_allowed": Variable("Boolean", at(1)),
            "impression": Variable("UInt32", at(2, words=2)),
            "sheets_per_hour": Variable("UInt16", at(4)),
            "units": Variable("Int16", at(5)),
            "zones": Variable("Int16", at(6)),
            "last_pull": Variable("UInt32", at(7, words=2)),
            "heartbeat": Variable("UInt16", at(20), is_writable=True),
            "finished_scan": Variable("UInt32", at(21, words=2), is_writable=True),
            "key_setpoint": of_units(1000, zones, 10, True),
            "key_position": of_units(1064, zones, 10, False),
            "sweep_setpoint": of_units(1128, 1, 10, True),
            "sweep_position": of_units(1129, 1, 10, False),
            "target_density": of_units(1130, 1, 1000, True),
            "de_left": of_units(1131, 1, 100, True),
            "error_bound": of_units(1132, 1, 1000, True),
            "prediction_valid": of_units(1133, 1, 1, True)._replace(type="Boolean"),
            **(ductor if self.has_ductor else {}),
        }
