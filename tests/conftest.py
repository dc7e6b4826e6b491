import gc
import os
import sys
from functools import cache
from pathlib import Path

import pytest
import typer.testing
from hypothesis import settings

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests import onnxruntime before chromaloop
# Workers share the cores, and threads within each would only fight over them.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# Without bytecode, each process that a test starts compiles its libraries anew, which takes
# seconds. Where none may be written beside the source, it goes into pytest's cache.
if os.environ.pop("PYTHONDONTWRITEBYTECODE", None):
    bytecode = str(Path(__file__).parents[1] / ".pytest_cache" / "bytecode")
    sys.pycache_prefix = os.environ["PYTHONPYCACHEPREFIX"] = bytecode
    sys.dont_write_bytecode = False
# Typer would build every command again for each call.
typer.testing._get_command = cache(typer.testing._get_command)
gc.set_threshold(20_000)  # the libraries' millions of objects make each search slow

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """Other people's measurements, which we may read but not ship."""
    beside_checkout = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("CHROMALOOP_REFERENCE_DATA", beside_checkout))
    if not folder.is_dir():
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("no reference data: set CHROMALOOP_REFERENCE_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def opcua(tmp_path_factory):
    """One server for all tests, since it takes seconds to start."""
    from tests.plc_links import opcua_link

    with opcua_link(tmp_path_factory.mktemp("opcua")) as link:
        yield link


@pytest.fixture
def plc_link(request):
    """Modbus TCP, unless the test is marked `on_both_links` or names another."""
    from tests.plc_links import ModbusLink

    name = getattr(request, "param", "modbus")
    return request.getfixturevalue("opcua") if name == "opcua" else ModbusLink(rtu=name == "rtu")


@pytest.fixture
def rigs(tmp_path, plc_link):
    from tests.firmware_bridge.press.rig import Rigs

    with Rigs(tmp_path, plc_link) as made:
        yield made


@pytest.fixture(autouse=True)
def _fault_claims(request):
    """After a test, its station must have done what its `fault` marks claim."""
    marks = [mark.args for mark in request.node.iter_markers("fault")]
    claims = [(row, machine, claim) for row, machine, *claimed in marks for claim in claimed]
    folder = claims and request.getfixturevalue("tmp_path")
    yield
    for row, machine, claim in claims:
        from tests.fault_marks import claims_shown

        assert (machine, claim) in claims_shown(folder), f"The journal belies fault {row}."


def pytest_collection_finish():
    gc.freeze()


def pytest_configure(config):
    config.addinivalue_line("markers", "fault(row, machine, *claims): see tests/fault_marks.py")
