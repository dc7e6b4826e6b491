"""A loom whose PLC or gateway offers its weft settings as Modbus holding registers."""

from chromaloop.config.loom import LoomSection
from chromaloop.drivers.machines.modbus.link import ModbusLink, ModbusOptions
from chromaloop.drivers.machines.modbus.loom_map import LoomMap
from chromaloop.drivers.machines.modbus.plc import ModbusPlc
from chromaloop.drivers.machines.modbus.register_map import check_map
from chromaloop.drivers.machines.plc_loom import LinkedLoom


class ModbusLoomOptions(ModbusOptions):
    map: LoomMap = LoomMap()


class ModbusLoom(LinkedLoom):
    def __init__(self, section: LoomSection) -> None:
        options = section.options(ModbusLoomOptions)
        at = options.map
        check_map(section, at, at.registers(), is_rtu=options.is_rtu)
        link = ModbusLink("Modbus loom", options, at.device_id, at.pick_count)
        super().__init__(section, ModbusPlc(link, at, at.places), at)
