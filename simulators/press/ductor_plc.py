"""The part of the press's PLC that de-inks and pre-inks. It counts, and it owns the interlocks."""

from enum import IntEnum

import numpy as np

from chromaloop.simulators.press.machine import SimulatedPress

REQUEST, REPORT = 30, 50  # the first register of each block


class Task(IntEnum):
    STOP = 0
    RUN_OUT = 1
    PRE_INK = 2


class Progress(IntEnum):
    DONE = 0
    BUSY = 1
    ABORTED = 2


class DuctorPlc:
    def __init__(self, press: SimulatedPress) -> None:
        self._press = press
        self.number, self.task, self.progress = 0, Task.STOP, Progress.DONE
        self._began = 0
        self._asked, self._done = np.zeros((2, press.units), int)

    @property
    def running(self) -> Task | None:
        return self.task if self.progress == Progress.BUSY else None

    @property
    def report(self) -> list[int]:
        began = divmod(self._began, 1 << 16)
        return [self.number, self.task.value, self.progress.value, *began, *self._done.tolist()]

    def begin(self, number: int, task: Task, counts: list[int]) -> None:
        self.number, self.task, self.progress = number, task, Progress.BUSY
        self._began, self._asked = self._press.impression, np.array(counts)
        self._done = np.zeros_like(self._asked)
        self.count(0)

    def abort(self) -> None:
        if self.running:
            self.progress = Progress.ABORTED
            self._press.ductor_on[:] = True

    def count(self, steps: int) -> None:
        """Counts sheets or strokes, and gives each unit its ductor back when it has had its own."""
        self._done = np.minimum(self._done + steps, self._asked)
        self._press.ductor_on[:] = (self.task != Task.RUN_OUT) | (self._done == self._asked)
        if (self._done == self._asked).all():
            self.progress = Progress.DONE

    def stroke(self, strokes: int) -> None:
        """Turns the rollers for up to so many strokes, once the keys are in place."""
        while self._press.ducts.move(1.0):
            pass
        self._press.run_idle(np.minimum(self._asked - self._done, strokes))
        self.count(strokes)
