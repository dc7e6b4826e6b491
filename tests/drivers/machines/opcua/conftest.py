import pytest

from tests.drivers.machines.presses import small_press


@pytest.fixture
def console(opcua):
    with opcua.press(small_press()) as made:
        yield made
