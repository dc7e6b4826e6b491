from contextlib import ExitStack

import pytest


@pytest.fixture
def stack():
    with ExitStack() as made:
        yield made


@pytest.fixture
def plc(stack, plc_link):
    return stack.enter_context(plc_link.loom())
