"""A loom whose PLC offers its weft settings as OPC UA nodes."""

from chromaloop.config.loom import LoomSection
from chromaloop.drivers.machines.opcua.nodes import COUNTER, FLAG, SMALL, NodeIds, NodeMap, Value
from chromaloop.drivers.machines.opcua.options import OpcuaOptions
from chromaloop.drivers.machines.opcua.plc import OpcuaPlc
from chromaloop.drivers.machines.plc_loom import LAB, NO_TARGET, LinkedLoom, LoomScales

_MOST_PICKS_PER_CM = 300


class LoomNodes(LoomScales, NodeMap):
    state: NodeIds = ()
    remote_allowed: NodeIds = ()
    pick_count: NodeIds = ()
    heartbeat: NodeIds = ()
    weft_selector: NodeIds = ()
    picks_per_cm: NodeIds = ()
    lab_l: NodeIds = ()
    lab_a: NodeIds = ()
    lab_b: NodeIds = ()
    difference: NodeIds = ()
    passed: NodeIds = ()
    report_valid: NodeIds = ()


class OpcuaLoomOptions(OpcuaOptions):
    map: LoomNodes = LoomNodes()


class OpcuaLoom(LinkedLoom):
    def __init__(self, section: LoomSection) -> None:
        options = section.options(OpcuaLoomOptions)
        plc = OpcuaPlc(section, options, options.map, _values(section, options.map))
        super().__init__(section, plc, options.map)


def _values(section: LoomSection, scales: LoomScales) -> dict[str, Value]:
    selectors = range(scales.first_selector_code + section.selectors)
    densities = range(round(_MOST_PICKS_PER_CM / scales.density_step_per_cm) + 1)
    signed = range(-NO_TARGET, NO_TARGET + 1)
    return {
        "state": Value(SMALL),
        "remote_allowed": Value(FLAG),
        "pick_count": Value(COUNTER),
        "heartbeat": Value(SMALL, is_written=True),
        "weft_selector": Value(selectors, is_written=True),
        "picks_per_cm": Value(densities, is_written=True, step="density_step_per_cm"),
        **dict.fromkeys(LAB, Value(signed, is_written=True, step="lab_step")),
        "difference": Value(range(NO_TARGET + 1), is_written=True, step="de_step"),
        "passed": Value(FLAG, is_written=True),
        "report_valid": Value(FLAG, is_written=True),
    }
