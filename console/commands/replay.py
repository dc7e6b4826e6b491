"""`chromaloop replay`"""

from dataclasses import asdict

import typer

from chromaloop.console.options import JobName, SinceOption, StationFile, UntilOption
from chromaloop.console.output import JsonFlag, show_result

_MOST_SHOWN = 20


def replay(
    station: StationFile,
    job: JobName = None,
    since: SinceOption = None,
    until: UntilOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Decide again from the journal's inputs, and compare. It touches no device."""
    from chromaloop.firmware_bridge.station.journal.selection import Selection
    from chromaloop.workflows.machines import load_machine

    result = load_machine(station).replay(Selection.typed(job, since, until))
    count, shown = len(result.differences), result.differences[:_MOST_SHOWN]
    runs = "1 run" if result.runs == 1 else f"{result.runs} runs"
    lines = [f"Replayed {result.decisions} decisions of {runs}: {count or 'none'} differ."]
    lines += [
        f"Entry {each.entry}, {each.at}\n  stored    {each.stored}\n  replayed  {each.replayed}"
        for each in shown
    ]
    if result.partial:
        lines.append(f"This is a partial backup, with only the {result.partial}.")
    if result.damage:
        lines.append(result.damage)
    if result.unchecked:
        lines.append(f"{result.unchecked} more cannot be replayed: records before them are gone.")
    if count:
        lines.append(f"The journal was written by release {', '.join(sorted(result.releases))}.")
    fields = {"runs": result.runs, "decisions": result.decisions, "differences": count}
    extra = {"unchecked": result.unchecked, "damage": result.damage, "partial": result.partial}
    first = [asdict(each) for each in shown]
    show_result("\n".join(lines), {**fields, **extra, "first": first}, as_json)
    if count or result.damage:
        raise typer.Exit(1)
