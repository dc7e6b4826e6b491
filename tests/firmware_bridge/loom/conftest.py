from contextlib import ExitStack

import pytest

from chromaloop.simulators.loom_plc import SimulatedLoomPlc


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def plc(stack):
    return stack.enter_context(SimulatedLoomPlc())
