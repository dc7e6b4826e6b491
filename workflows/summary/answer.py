"""Says whether waste is falling, in a manager's words."""

from collections.abc import Iterable, Sequence

from chromaloop.firmware_bridge.station.journal.tallies import share_pct
from chromaloop.workflows.reports.job import counted
from chromaloop.workflows.summary.stations import PastJob, by_press
from chromaloop.workflows.summary.trend import LEAST_JOBS, Trend, trend

METHOD = (
    "Waste is make-ready: the sheets from a job's start to its first scan with every ink in "
    "colour. The later half of each press's jobs is compared with the earlier half, and the likely "
    "range is a 95 % interval. It does not allow for a change in the kind of work."
)
_OPENINGS = {
    "falling": "Waste is falling",
    "rising": "Waste is rising",
    "unclear": "Waste shows no clear change",
}


def trend_of(jobs: Iterable[PastJob]) -> Trend:
    return trend([job.make_ready or 0 for job in own] for own in by_press(jobs))


def answer(found: Trend, jobs: Sequence[PastJob]) -> str:
    """For the press jobs that the trend is of."""
    judged = [job for job in jobs if job.make_ready is not None]
    is_simulated = bool(jobs) and all(job.is_simulated for job in jobs)
    presses = "presses" if len({job.station for job in jobs}) > 1 else "press"
    where = f" on the simulated {presses}" * is_simulated
    if found.verdict == "too few":
        return (
            f"There are too few jobs to tell whether waste is falling{where}: {len(judged)} with a "
            f"make-ready, where it takes {LEAST_JOBS} on a press."
        )
    units = sorted({"scans" if job.figures.is_manual else "sheets" for job in judged})
    opening, what = _OPENINGS[found.verdict] + where, " or ".join(units[::-1])
    if found.verdict == "unclear" and found.fails_more:
        opening = f"Waste cannot be said to be falling{where}, as more jobs never come into colour"
    said = f"{opening}, over {counted(found.jobs, 'job')}."
    if found.change_pct is not None:
        said = (
            f"{opening}: later jobs took {_change(found.change_pct)} {what} to come into colour "
            f"(likely range: {_change(found.low_pct)} to {_change(found.high_pct)}, "
            f"from {counted(found.jobs, 'job')})."
        )
    earlier, later = found.never_in_colour
    if earlier or later:
        said += (
            f" {earlier:,} of the earlier jobs and {later:,} of the later never came into colour, "
            "and count as the worst."
        )
    return said + _production(jobs)


def _production(jobs: Sequence[PastJob]) -> str:
    """A quicker make-ready saves nothing if more of the run is then printed out of colour."""
    presses = [own for own in by_press(jobs) if len(own) > 1]
    earlier = _in_colour_pct([job for own in presses for job in own[: len(own) // 2]])
    later = _in_colour_pct([job for own in presses for job in own[len(own) // 2 :]])
    if earlier is None or later is None:
        return ""
    return (
        f" In production, {earlier:.1f} % of the earlier jobs' scans were in colour, "
        f"and {later:.1f} % of the later."
    )


def _in_colour_pct(jobs: Sequence[PastJob]) -> float | None:
    passes = [job.figures.passes for job in jobs]
    return share_pct(sum(map(sum, passes)), sum(map(len, passes)))


def _change(pct: float | None) -> str:
    if pct is None:
        return "unknown"
    return f"{abs(pct):.0f} % {'more' if pct > 0 else 'fewer'}" if round(pct) else "as many"
