"""Journals of simulated jobs, in which the real controller makes every decision."""

import numpy as np

from chromaloop.config.setup import PressSetup, UnitSetup
from chromaloop.drivers.files.read import parse_table
from chromaloop.drivers.files.scans import scan_from_table
from chromaloop.drivers.machines.contract import PressStatus
from chromaloop.firmware_bridge.press.control.controller import PressControl
from chromaloop.firmware_bridge.press.records import Command, Scanned, Seen, Started
from chromaloop.firmware_bridge.station.journal.opening import open_journal
from chromaloop.firmware_bridge.station.journal.recorder import Recorder
from chromaloop.inference.ink.runtime import InkLaw
from chromaloop.simulators.press.machine import SimulatedPress
from chromaloop.simulators.press.scanner import Scanner, colour_bar
from tests.firmware_bridge.press.manual_rig import follow
from tests.firmware_bridge.press.rig import AIM, best_films_um

LAW = InkLaw()


def setup_for(inks, zones=8):
    units = [UnitSetup(index=i, ink=ink.name, aim_lab=AIM[ink.name]) for i, ink in enumerate(inks)]
    return PressSetup(aim_name="FOGRA51", units=units, zones=zones)


def print_job(data_dir, inks, seed, scans=12, zones=8, marks=(), **started):
    """`marks` are fields of every scan, and `started` are fields of the run."""
    rng = np.random.default_rng(seed)
    press = SimulatedPress(inks, rng.uniform(10, 40, (len(inks), zones)), seed=seed)
    off = 1 + rng.choice([-1, 1], (len(inks), 1)) * rng.uniform(0.1, 0.3, (len(inks), 1))
    press.make_ready(best_films_um(inks), off * rng.normal(1, 0.06, (len(inks), zones)))
    scanner, bar = Scanner(inks, seed=seed), colour_bar([ink.name for ink in inks], zones)

    setup = started.pop("setup", None) or setup_for(inks, zones)

    def look():
        if setup.is_manual:
            status = PressStatus("printing", False, 0, 0, len(inks), zones, None)
            return Seen(status=status, setpoints_pct={})
        status = PressStatus("printing", True, press.impression, 12_000, len(inks), zones, None)
        return Seen(
            status=status, setpoints_pct=dict(enumerate(press.ducts.setpoints_pct.tolist()))
        )

    start = Started(**{"setup": setup, "mode": "auto"} | started)
    control = PressControl(start, look(), LAW, None)
    with open_journal(data_dir, writable=True) as journal:
        recorder = Recorder(journal)
        recorder.begin(start, look())

        def apply(event):
            recorder.add(event)
            if decision := control.handle(event):
                recorder.add(decision)
            return decision

        for _ in range(scans):
            text = scanner.cgats(press.print_sheets(75)[-1], bar)
            if not setup.is_manual:
                apply(look())
            scan = Scanned.of(scan_from_table(parse_table("scan.txt", text.encode())))
            decision = apply(scan.model_copy(update=dict(marks)))
            if decision.outcome == "sent":
                for unit, keys in decision.keys_pct.items():
                    press.ducts.setpoints_pct[unit, list(keys)] = list(keys.values())
                apply(look())
            elif setup.is_manual and decision.advice:
                follow(decision.advice, press)
                apply(Command(action="approve"))
        assert recorder.commit()
