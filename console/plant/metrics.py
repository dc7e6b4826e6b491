"""A station's status as Prometheus metrics. A figure that is not known has no series."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, get_args

from prometheus_client import Metric, generate_latest

from chromaloop.console.plant.status import Status
from chromaloop.firmware_bridge.station.engagement import Mode

if TYPE_CHECKING:
    from chromaloop.console.plant.outbox import Outbox

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_DAY_S = 86_400
HELP = {
    "station_info": "Always 1. Its labels describe the station.",
    "loop_up": "Whether the station answered this scrape within 3 s.",
    "waiting": "Whether the station cannot start yet, for lack of a job, a file or its press.",
    "held": "Whether an operator or a fault holds the machine.",
    "mode": "Which mode a press is in.",
    "alarms": "How many alarms the page shows.",
    "link_up": "Whether the station can reach this device.",
    "running": "Whether the machine is printing or weaving.",
    "disk_left_seconds": "How long the disk will last, if the journal is on course to fill it.",
    "side_info": "Always 1, for each side of the sheet that the job controls.",
    "in_colour": "Whether every ink of this side was in colour on its last scan.",
    "scan_age_seconds": "Time since this side's last scan that counted.",
    "ink_in_colour": "Whether this ink was in colour on its last scan.",
    "ink_delta_e00": "The CIEDE2000 difference of this ink's solids from their aim.",
    "ink_density_error": "The density of this ink less its target, in the mean of the zones.",
    "ink_worst_density_error": "The density of this ink less its target, in the worst zone.",
    "cloth_passed": "Whether the last cloth passed, while its grade applies.",
    "cloth_difference": "The difference of that cloth from its target.",
    "cloth_limit": "The largest difference that passes.",
    "cloth_age_seconds": "Time since a cloth was last graded.",
    "scans_total": "Scans that counted.",
    "ignored_scans_total": "Scans that did not count.",
    "moves_total": "Moves sent to the machine, or confirmed as made on a manual press.",
    "overrides_total": "Holds, rejections, locks, nudges and moves at the console.",
    "sheets_total": "Sheets that the press has counted.",
    "passed_cloths_total": "Cloths that were graded and passed.",
    "failed_cloths_total": "Cloths that were graded and failed.",
    "mqtt_queued_events": "Events that wait for the broker.",
    "mqtt_dropped_events_total": "Events lost to a full queue, or refused by the broker.",
}


class _Scrape:
    def __init__(self) -> None:
        self._families: dict[str, Metric] = {}

    def add(self, name: str, value: float | None, /, **labels: str) -> None:
        if value is not None:
            family = name.removesuffix("_total")
            kind = "gauge" if family == name else "counter"
            metric = self._families.setdefault(
                name, Metric(f"chromaloop_{family}", HELP[name], kind)
            )
            metric.add_sample(f"chromaloop_{name}", labels, value)

    def collect(self) -> Iterable[Metric]:
        return self._families.values()


def exposition(about: dict[str, str], status: Status | None, outbox: "Outbox | None") -> bytes:
    """The text of a scrape. `status` is None if the loop did not answer."""
    scrape = _Scrape()
    scrape.add("station_info", 1, **about)
    scrape.add("loop_up", status is not None)
    if outbox:
        scrape.add("link_up", outbox.is_connected, device="broker")
        scrape.add("mqtt_queued_events", outbox.queued)
        scrape.add("mqtt_dropped_events_total", outbox.dropped)
    if status:
        _add_station(scrape, status)
        _add_colour(scrape, status)
    return generate_latest(scrape)


def _add_station(scrape: _Scrape, status: Status) -> None:
    scrape.add("waiting", bool(status.waiting))
    scrape.add("held", status.held)
    scrape.add("alarms", None if status.waiting else len(status.alarms))
    scrape.add("running", status.running)
    scrape.add("disk_left_seconds", status.disk_days_left and status.disk_days_left * _DAY_S)
    for mode in get_args(Mode) if status.mode else ():
        scrape.add("mode", mode == status.mode, mode=mode)
    for device, is_up in status.links.items():
        scrape.add("link_up", is_up, device=device)
    for counted, count in status.counts.items():
        scrape.add(f"{counted}_total", count)


def _add_colour(scrape: _Scrape, status: Status) -> None:
    for side in status.sides:
        scrape.add("side_info", 1, side=side.side)
        scrape.add("in_colour", side.in_colour, side=side.side)
        scrape.add("scan_age_seconds", _age_s(side.scanned_at), side=side.side)
        for ink in side.inks:
            labels = {"unit": str(ink.unit), "ink": ink.ink, "side": side.side}
            scrape.add("ink_in_colour", ink.in_colour, **labels)
            scrape.add("ink_delta_e00", ink.de00, **labels)
            scrape.add("ink_density_error", ink.density_error, **labels)
            scrape.add("ink_worst_density_error", ink.worst_density_error, **labels)
    if cloth := status.cloth:
        scrape.add("cloth_passed", cloth.passed)
        scrape.add("cloth_difference", cloth.difference, formula=cloth.formula)
        scrape.add("cloth_limit", cloth.limit, formula=cloth.formula)
    scrape.add("cloth_age_seconds", _age_s(status.graded_at))


def _age_s(at: datetime | None) -> float | None:
    return None if at is None else max((datetime.now(UTC) - at).total_seconds(), 0)
