"""Whole jobs on the waste benchmark's presses. Without the wires, thousands of sheets are quick."""

from dataclasses import replace

import numpy as np

from benchmarks.waste.harness import SCENARIOS, Scenario, draw_job, new_press
from benchmarks.waste.mismatch import build_with
from benchmarks.waste.ours import Chromaloop
from chromaloop.firmware_bridge.press.records import Command, Scanned
from chromaloop.simulators.press.forms import random_coverage_pct
from chromaloop.simulators.press.scanner import Scanner, colour_bar

# In "slow", the operator takes 200 sheets to approve, and pulls the next sheet soon after.
RHYTHMS = {**SCENARIOS, "slow": Scenario("slow", 260, 20, 4000)}
_APPROVAL_SHEETS = 200


def light_form_pct(seed):
    return (random_coverage_pct(4, 32, seed) / 12).round(2)


class LongJob(Chromaloop):
    def __init__(self, seed, change="Usual", form=None, knows_coverage=True, bar_every=1):
        self.press = press = new_press(seed, build_with(change, seed))
        job = draw_job(press, seed, form)
        press.mount_plates(job.coverage_pct)
        press.ducts.place(job.start_keys_pct, job.sweep_pct)
        press.settle()
        super().__init__(job, knows_coverage)
        self._scanner, inks = Scanner(press.inks, seed=seed), [ink.name for ink in press.inks]
        self._bar = [patch for patch in colour_bar(inks, press.zones) if patch[1] % bar_every == 0]
        kinds, zones = map(np.array, zip(*self._bar, strict=True))
        self._labels = {"zones": zones + 1, "tints_pct": {i: 100.0 * (kinds == i) for i in inks}}

    def run(self, rhythm, sheets=None):
        """Until the end, or a latch."""
        scenario = replace(RHYTHMS[rhythm], sheets=sheets or RHYTHMS[rhythm].sheets)
        if rhythm == "slow":
            self._act_on(Command(action="mode", mode="approve"))
        while self.press.impression < scenario.sheets and not self.latched:
            waited = _APPROVAL_SHEETS * (rhythm == "slow")
            sheet = self._print(scenario.scan_every - waited)[-1 - scenario.arrives_after]
            spectra = self._scanner.read(sheet, self._bar)
            scan = Scanned(
                source="scan",
                impression=sheet.impression,
                wavelengths_nm=spectra.wavelengths_nm,
                reflectance=spectra.reflectance,
                **self._labels,
            )
            if self._act_on(scan).outcome == "proposed":
                self._print(waited)
                self._act_on(Command(action="approve"))
            self.press.ducts.setpoints_pct[:] = self._keys_pct
            self.press.ducts.sweep_setpoints_pct[:] = self.sweep_pct
            if scenario.stop_s:
                self.press.wait(scenario.stop_s)
        return self

    def _print(self, sheets):
        pile = self.press.print_sheets(sheets)
        self._impression = self.press.impression
        self.control.handle(self._seen())
        return pile
