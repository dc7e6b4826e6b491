"""A press whose PLC offers its ink keys as OPC UA nodes."""

from pydantic import Field

from chromaloop.config.station import PressSection
from chromaloop.drivers.machines.contract import Remedies
from chromaloop.drivers.machines.opcua.nodes import (
    COUNTER,
    FLAG,
    SMALL,
    NodeIds,
    NodeMap,
    Value,
)
from chromaloop.drivers.machines.opcua.options import OpcuaOptions
from chromaloop.drivers.machines.opcua.plc import OpcuaPlc
from chromaloop.drivers.machines.plc import MAX_WORD
from chromaloop.drivers.machines.plc_press import PlcPress, PressScales, fully_open

_POSITIVE_INT16 = range(2**15)


class PressNodes(PressScales, NodeMap):
    unit_nodes: str | None = None
    first_unit: int | None = Field(None, ge=0, le=1000)
    first_zone: int | None = Field(None, ge=0, le=1000)

    state: NodeIds = ()
    remote_allowed: NodeIds = ()
    impression: NodeIds = ()
    sheets_per_hour: NodeIds = ()
    units: NodeIds = ()
    zones: NodeIds = ()
    last_pull: NodeIds = ()
    heartbeat: NodeIds = ()
    finished_scan: NodeIds = ()
    ductor_request: NodeIds = ()
    ductor_report: NodeIds = ()

    key_setpoint: NodeIds = ()
    key_position: NodeIds = ()
    sweep_setpoint: NodeIds = ()
    sweep_position: NodeIds = ()
    target_density: NodeIds = ()
    de_left: NodeIds = ()
    error_bound: NodeIds = ()
    prediction_valid: NodeIds = ()


class OpcuaPressOptions(OpcuaOptions):
    map: PressNodes = PressNodes()


class OpcuaPress(PlcPress):
    remedies = Remedies(*["Check [press] and [press.map] in the station file."] * 2)
    short_scales = (10, *PlcPress.short_scales)  # a floating-point node may go from 0 to 1

    def __init__(self, section: PressSection) -> None:
        options = section.options(OpcuaPressOptions)
        plc = OpcuaPlc(section, options, options.map, _values(section, options.map))
        super().__init__(section, plc, options.map)


def _values(section: PressSection, scales: PressScales) -> dict[str, Value]:
    units = len(section.inks)
    keys, sweeps = (range(fully_open(s) + 1) for s in (scales.key_step_pct, scales.sweep_step_pct))
    key = Value(keys, step="key_step_pct", size=section.zones, units=units, is_per_zone=True)
    sweep = Value(sweeps, step="sweep_step_pct", units=units)
    told = Value(_POSITIVE_INT16, is_written=True, units=units)
    ductor = {
        "ductor_request": Value(range(MAX_WORD + 1), is_written=True, size=2 + units),
        "ductor_report": Value(COUNTER, size=4 + units),
    }
    return {
        "state": Value(SMALL),
        "remote_allowed": Value(FLAG),
        "impression": Value(COUNTER),
        "sheets_per_hour": Value(_POSITIVE_INT16, step="speed_step_per_hour"),
        "units": Value(SMALL),
        "zones": Value(SMALL),
        "last_pull": Value(COUNTER),
        "heartbeat": Value(SMALL, is_written=True),
        "finished_scan": Value(COUNTER, is_written=True),
        "key_setpoint": key._replace(is_written=True),
        "key_position": key,
        "sweep_setpoint": sweep._replace(is_written=True),
        "sweep_position": sweep,
        "target_density": told._replace(step="density_step"),
        "de_left": told._replace(step="de_step"),
        "error_bound": told._replace(step="error_bound_step"),
        "prediction_valid": told._replace(counts=FLAG),
        **(ductor if section.ductor.pre_inking else {}),
    }
