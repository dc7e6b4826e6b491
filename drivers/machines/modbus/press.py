"""A press whose PLC or gateway offers its ink keys as Modbus holding registers."""

from functools import partial

from chromaloop.config.station import PressSection
from chromaloop.drivers.machines.contract import Remedies
from chromaloop.drivers.machines.modbus.link import ModbusLink, ModbusOptions
from chromaloop.drivers.machines.modbus.plc import ModbusPlc
from chromaloop.drivers.machines.modbus.press_map import PressMap
from chromaloop.drivers.machines.modbus.register_map import check_map
from chromaloop.drivers.machines.plc_press import PlcPress


class ModbusPressOptions(ModbusOptions):
    map: PressMap = PressMap()


class ModbusPress(PlcPress):
    remedies = Remedies(
        wrong_value="Check [press] and [press.map] in the station file.",
        count_jump="Check word_order in [press.map].",
    )

    def __init__(self, section: PressSection) -> None:
        options = section.options(ModbusPressOptions)
        at, units = options.map, len(section.inks)
        registers = list(at.registers(units, section.zones))
        if section.ductor.pre_inking:
            registers += at.ductor_registers(units)
        check_map(section, at, registers, is_rtu=options.is_rtu)
        link = ModbusLink("Modbus press", options, at.device_id, at.impression)
        places = partial(at.places, units=units, zones=section.zones)
        super().__init__(section, ModbusPlc(link, at, places), at)
