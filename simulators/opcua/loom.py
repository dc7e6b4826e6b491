"""The loom's PLC on OPC UA."""

from chromaloop.simulators.loom_plc import LoomPanel
from chromaloop.simulators.opcua.gateway import OpcuaGateway, Variable, at
from chromaloop.simulators.opcua.server import OpcuaServer


class OpcuaLoom(LoomPanel, OpcuaGateway):
    def __init__(self, server: OpcuaServer) -> None:
        LoomPanel.__init__(self)
        OpcuaGateway.__init__(self, server)

    def default_variables(self) -> dict[str, Variable]:
        """The addresses are those of the default Modbus map."""
        colour = enumerate(("lab_l", "lab_a", "lab_b", "difference"), 40)
        return {
            "state": Variable("Int16", at(0)),
            "remote_allowed": Variable("Boolean", at(1)),
            "pick_count": Variable("UInt32", at(2, words=2)),
            "heartbeat": Variable("UInt16", at(20), is_writable=True),
            "weft_selector": Variable("Int16", at(30), is_writable=True),
            "picks_per_cm": Variable("Float", at(31), is_writable=True, counts_per_one=10),
            **{
                name: Variable("Float", at(first), False, True, 100, True) for first, name in colour
            },
            "passed": Variable("Boolean", at(44), is_writable=True),
            "report_valid": Variable("Boolean", at(45), is_writable=True),
        }
