"""A loom behind a PLC or gateway: what its values mean, on any link."""

from typing import cast

from pydantic import Field

from chromaloop.config.loom import LoomSection
from chromaloop.config.schema import Table
from chromaloop.drivers.machines.loom_contract import (
    ColourReport,
    LoomSettings,
    LoomState,
    LoomStatus,
)
from chromaloop.drivers.machines.plc import MAX_WORD, Plc, PlcMachine, StateCodes, Step, Word

LAB = ("lab_l", "lab_a", "lab_b")
NO_TARGET = 0x7FFF  # counts: a PLC that compares it with a tolerance will not find it small


class LoomStateCodes(StateCodes):
    stopped: tuple[Word, ...] = (0,)
    weaving: tuple[Word, ...] = Field((1,), min_length=1)
    fault: tuple[Word, ...] = (2,)


class LoomScales(Table):
    """The keys of `[loom.map]` that say what a count means."""

    first_selector_code: int = Field(1, ge=0, le=1000)
    density_step_per_cm: float = Field(0.1, ge=0.005, le=1)  # any job's picks must fit a register
    lab_step: Step = 0.01
    de_step: Step = 0.01

    states: LoomStateCodes = LoomStateCodes()


class LinkedLoom(PlcMachine):
    def __init__(self, section: LoomSection, plc: Plc, scales: LoomScales) -> None:
        super().__init__(plc)
        self._scales = scales
        self.is_scale_assumed = "density_step_per_cm" not in scales.model_fields_set
        self._selectors = range(1, section.selectors + 1)

    @property
    def density_step_per_cm(self) -> float:
        return self._scales.density_step_per_cm

    def read_status(self) -> LoomStatus:
        state, allowed, pick_count = self._read_each("state", "remote_allowed", "pick_count")
        meaning = cast(LoomState, self._scales.states.meaning(state))
        return LoomStatus(meaning, remote_allowed=allowed == 1, pick_count=pick_count)

    def read_settings(self) -> LoomSettings:
        selector_code, counts = self._read_each("weft_selector", "picks_per_cm")
        return LoomSettings(
            weft_selector=selector_code - self._scales.first_selector_code + 1,
            picks_per_cm=round(counts * self.density_step_per_cm, 6),
        )

    def write_settings(self, settings: LoomSettings) -> None:
        counts = settings.picks_per_cm / self.density_step_per_cm
        most = min(self._plc.span("picks_per_cm")[-1], MAX_WORD)
        if settings.weft_selector not in self._selectors or not 0 < counts <= most:
            raise ValueError(f"cannot write {settings}")
        code = settings.weft_selector - 1 + self._scales.first_selector_code
        self._plc.write({"weft_selector": {0: code}, "picks_per_cm": {0: max(round(counts), 1)}})

    def write_report(self, report: ColourReport | None) -> None:
        self._write_flagged(self._report_counts(report) if report else {}, "report_valid")

    def _report_counts(self, report: ColourReport) -> dict[str, float]:
        """Nothing if a value could be taken for `NO_TARGET`, or lies beyond it."""
        lab = zip(LAB, report.lab, strict=True)
        counts = {name: value / self._scales.lab_step for name, value in lab}
        if report.difference is not None:
            counts["difference"] = report.difference / self._scales.de_step
        if not all(abs(count) <= NO_TARGET - 1 for count in counts.values()):
            return {}
        passed = report.passed and report.difference is not None
        return {"difference": NO_TARGET, **counts, "passed": int(passed)}
