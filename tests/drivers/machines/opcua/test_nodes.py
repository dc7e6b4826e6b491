"""Names, types and shapes of nodes, and values that cannot be used."""

import math
import re
from pathlib import Path

import pytest
from asyncua import ua

from chromaloop.config.errors import InputError
from chromaloop.drivers.errors import BusyError, DeviceError, LinkError, WrongDeviceError
from chromaloop.drivers.machines.contract import Prediction
from chromaloop.drivers.machines.loom_contract import ColourReport
from chromaloop.drivers.machines.opcua.loom import LoomNodes
from chromaloop.drivers.machines.opcua.press import PressNodes
from chromaloop.simulators.opcua import gateway
from tests.plc_links import loom_driver, press_driver

URI = "nsu=urn:chromaloop:plc"


def change(console, name, **fields):
    console.offer(console.variables | {name: console.variables[name]._replace(**fields)})


def split(console, of_machine, of_unit, of_zone=None):
    """Offers each unit's values, or each zone's, as variables of their own."""
    variables = {}
    for name, whole in console.variables.items():
        if not whole.is_array:
            variables[of_machine(name)] = whole
            continue
        size = len(whole.elements) // 2
        for unit in range(2):
            own = whole.elements[unit * size :][:size]
            if of_zone and size > 1:
                for zone, element in enumerate(own):
                    one = whole._replace(elements=[element], is_array=False)
                    variables[of_zone(name, unit, zone)] = one
            else:
                variables[of_unit(name, unit)] = whole._replace(elements=own, is_array=size > 1)
    console.offer(variables)


def siemens(console):
    split(console, '"Ink"."{}"'.format, lambda name, unit: f'"Ink"."Unit"[{unit + 1}]."{name}"')
    nodes = f'{URI};s="Ink"'
    of_unit = nodes + '."Unit"[{unit}]."{name}"'
    return {"nodes": nodes + '."{name}"', "unit_nodes": of_unit, "first_unit": 1}


def beckhoff_by_element(console):
    split(console, "MAIN.{}".format, "MAIN.{}[{}]".format, "MAIN.{}[{}][{}]".format)
    nodes = f"ns={console.server.namespace_index};s=MAIN.{{name}}"
    keys = dict.fromkeys(["key_setpoint", "key_position"], nodes + "[{unit}][{zone}]")
    return {
        "nodes": nodes,
        "unit_nodes": nodes + "[{unit}]",
        "first_unit": 0,
        "first_zone": 0,
    } | keys


def listed(console):
    split(console, str, "{}{}".format)
    names = [name[:-1] for name in console.variables if name.endswith("0")]
    return {name: [f"{URI};s={name}{unit}" for unit in range(2)] for name in names}


@pytest.mark.parametrize("layout", [siemens, beckhoff_by_element, listed])
def test_each_way_to_name_nodes_reaches_the_same_keys(console, layout):
    with press_driver(console, map=layout(console)) as press:
        press.open()
        press.write_setpoints_pct(1, {0: 12.3, 2: 45.6, 3: 100})
        press.write_sweep_pct(1, 50)
        press.write_prediction(1, Prediction(1.4, 2.5, 0.02))
        assert press.read_setpoints_pct(1).tolist() == [12.3, 0, 45.6, 100]
    assert [(write.unit, write.zone) for write in console.key_writes] == [(1, 0), (1, 2), (1, 3)]
    assert console.press.ducts.sweep_setpoints_pct.tolist() == [45, 50]
    assert (console.prediction(0), console.prediction(1)) == (None, (1.4, 2.5, 0.02))


@pytest.mark.parametrize(
    ("kind", "counts"), [("Double", 1000), ("Int16", 1000), ("UInt32", 1000), ("Byte", 255)]
)
def test_keys_are_written_in_the_plcs_own_type(console, kind, counts):
    console.key_counts = counts
    change(console, "key_setpoint", type=kind)
    change(console, "key_position", type=kind)
    with press_driver(
        console, map={"key_step_pct": 100 / counts} if counts == 255 else {}
    ) as press:
        press.open()
        press.write_setpoints_pct(0, {1: 20})
        assert press.read_setpoints_pct(0) == pytest.approx([0, 20, 0, 0])
    assert console.press.ducts.setpoints_pct[0].tolist() == [0, 20, 0, 0]


def test_the_heartbeat_wraps_to_fit_its_type(console):
    change(console, "heartbeat", type="Int16")
    with press_driver(console) as press:
        press.open()
        press.write_heartbeat(2**15 + 7)
    assert console.heartbeat == 7


def test_a_report_is_not_valid_while_it_changes_and_stays_valid_while_it_does_not(opcua):
    with opcua.loom() as plc, loom_driver(plc) as loom:
        loom.open()
        for lightness in (50, 50, 60):
            loom.write_report(ColourReport((lightness, -1, 2), 0.5, True))
    flags = [w.values[-1] if w.address + len(w.values) == 46 else None for w in plc.writes]
    assert flags == [0, None, 1, 1, 0, None, 1]


@pytest.mark.parametrize(
    ("name", "fields", "keys", "message"),
    [
        ("state", {}, {"state": "ns=2;i=27"}, r"state at ns=2;i=27 .*no such node. Check the map"),
        ("state", {}, {"state": "nsu=urn:x;i=1"}, "no namespace urn:x.*urn:chromaloop:plc"),
        ("state", {}, {"state": "i=85"}, "not a variable"),
        ("state", {}, {"state": "i=2261"}, "has the type String. In the PLC, give it one of SByte"),
        ("impression", {"type": "Float"}, {}, "type Float.* Int32, Int64, UInt32, UInt64, Double"),
        ("key_position", {"type": "Byte"}, {}, "key_position .* has the type Byte"),
        ("key_position", {"elements": gateway.at(*range(1064, 1073))}, {}, "of 9, but .* of 8"),
        ("de_left", {"is_array": False}, {}, "a single number, but should be an array of 2"),
        ("key_setpoint", {"is_writable": False}, {}, "key_setpoint .* read-only. In the PLC"),
        ("state", {}, {"key_step_pct": 1}, "a Float, which holds the value itself.*key_step_pct"),
    ],
)
def test_a_node_that_does_not_fit_is_named_before_any_write(console, name, fields, keys, message):
    change(console, name, **fields)
    with press_driver(console, map=keys) as press, pytest.raises(WrongDeviceError, match=message):
        press.open()
    assert not console.writes


def test_a_looms_node_that_cannot_hold_a_negative_colour_is_named(opcua):
    with opcua.loom() as plc, loom_driver(plc) as loom:
        change(plc, "lab_a", type="UInt16")
        with pytest.raises(WrongDeviceError, match=r"lab_a .* has the type UInt16"):
            loom.open()


def floats(*numbers, status="Good"):
    code = ua.StatusCode(getattr(ua.StatusCodes, status))
    return ua.DataValue(ua.Variant(list(numbers), ua.VariantType.Float), code)


def test_a_value_that_cannot_be_used_is_never_passed_on(console):
    keys = [5.0] * 7
    with press_driver(console) as press:
        press.open()
        for value, error, message in [
            (floats(*keys, math.nan), DeviceError, "key_setpoint .* reads nan"),
            (floats(*keys, -math.inf), DeviceError, "reads -inf"),
            (floats(*keys), WrongDeviceError, "changed its type or length"),
            (floats(*keys, 5.0, status="UncertainLastUsableValue"), DeviceError, "not vouch"),
            (floats(status="BadSensorFailure"), DeviceError, r"\(BadSensorFailure\).*diagnostics"),
            (floats(status="BadNoCommunication"), LinkError, "Check that the PLC is running"),
        ]:
            console.spoilt["key_setpoint"] = value
            with pytest.raises(DeviceError, match=message) as raised:
                press.read_setpoints_pct(1)
            assert raised.type is error


def test_half_a_permission_is_none(console):
    change(console, "remote_allowed", type="Float")
    console.spoilt["remote_allowed"] = ua.DataValue(ua.Variant(0.6, ua.VariantType.Float))
    with press_driver(console) as press:
        press.open()
        with pytest.raises(DeviceError, match=r"remote_allowed .* reads 0\.6"):
            press.read_status()


def test_a_move_that_is_only_accepted_is_read_back_until_it_shows(console, monkeypatch):
    monkeypatch.setitem(gateway._STATUS, None, ua.StatusCodes.GoodCompletesAsynchronously)
    with press_driver(console) as press:
        press.open()
        press.write_setpoints_pct(0, {0: 10})
        console._move = lambda setpoints, values: None
        with pytest.raises(BusyError, match="has not made it"):
            press.write_setpoints_pct(0, {0: 20})
    assert [write.opening_pct for write in console.key_writes] == [10, 20]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"state": "MAIN.State"}, r"\[press.map\] state: .* not a node id"),
        ({"state": "ns=70000;i=1"}, "not a node id"),
        ({"state": "svr=1;ns=2;s=state"}, "on another server"),
        ({"state": 3}, "between single quotes"),
        ({"state": "ns=3;s=State{unit}"}, "cannot be filled in"),
        ({"nodes": "ns=3;s=Ink"}, "nodes: remote_allowed is at ns=3;s=Ink, as is state"),
        ({"key_position": f"{URI};s=key_setpoint"}, "as is key_setpoint"),
        ({"key_setpoint": "ns=3;s=Key{zone}", "first_zone": 1}, "as is key_setpoint"),
        ({"unit_nodes": "ns=3;s={name}{unit}"}, "unit_nodes: add first_unit"),
        ({"de_left": ["i=1", "i=2", "i=3"]}, "one for each of the 2 units"),
        ({"hartbeat": "i=1"}, "Did you mean heartbeat"),
    ],
)
def test_mistakes_in_the_map(console, keys, message):
    with pytest.raises(InputError, match=message):
        press_driver(console, map=keys)


@pytest.mark.parametrize("table", [PressNodes, LoomNodes])
def test_the_manual_names_every_node(table):
    page = (Path(__file__).parents[4] / "docs/reference/opcua.md").read_text(encoding="utf-8")
    nodes = {key for key, field in table.model_fields.items() if field.default == ()}
    assert nodes <= set(re.findall(r"`(\w+)`", page))
