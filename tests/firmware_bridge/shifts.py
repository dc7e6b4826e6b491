"""What the state machines of the press and the loom share."""

import os
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import RuleBasedStateMachine, invariant, run_state_machine_as_test


class Shift(RuleBasedStateMachine):
    """A station's life beside an audited `machine`."""

    machine = None

    def __init__(self, moves):
        super().__init__()
        self._moves, self.stack = moves, ExitStack()
        self.folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))

    @invariant()
    def every_write_was_allowed_and_inside_the_limits(self):
        assert not self.machine.offences

    def teardown(self):
        self.stack.close()
        if self.machine:
            self._moves += self.machine.moves
            assert not self.machine.offences

    @classmethod
    def play(cls, shifts):
        """Returns the writes, counted by what allowed them."""
        moves = Counter()
        longer = os.environ.get("CHROMALOOP_SHIFTS")
        chosen = settings(
            max_examples=int(longer or shifts),
            derandomize=not longer,
            stateful_step_count=40,
            phases=[Phase.generate],  # shrinking would outlast the test's time limit
            suppress_health_check=[HealthCheck.too_slow],
        )
        run_state_machine_as_test(lambda: cls(moves), settings=chosen)
        print(dict(moves))
        return moves
