"""What a press station advises or proposes, on a terminal."""

from rich import box
from rich.console import RenderableType
from rich.table import Column, Table
from rich.text import Text

from chromaloop.firmware_bridge.press.hand_move import numbered
from chromaloop.firmware_bridge.press.view import View


def advice_view(view: View, *, full: bool = False) -> list[RenderableType]:
    """Shows the waiting preset, moves by hand or proposal, and what to do next."""
    if view.preset:
        heading = Text("Preset, in the console's numbers:", "bold")
        return [heading, _preset_table(view), *_how_to_answer(view, "When it is set", "")]
    if view.advice:
        moves = view.full_advice if full else view.advice
        title = "Advice for every key:" if full else "Advice, the most useful first:"
        parts = [Text(title, "bold"), *map(Text, numbered(moves, view.console))]
        if not full:
            parts.append(Text("`status --full` lists the moves for every key.", "dim"))
        parts += _how_to_answer(view, "When they are made", " --full" * full)
        if view.is_manual:
            parts.append(Text("Add --skip 2 if you left out move 2, or --amount 2=5 if it was 5."))
        return [*parts]
    if view.approval_refusal:
        return [Text(f"Proposal {view.proposal} cannot be approved. {view.approval_refusal}")]
    if view.pull_in_sheets:
        since = "after the moves" if view.is_manual else "from now"
        return [Text(f"Pull the next sheet about {view.pull_in_sheets} sheets {since}.")]
    return [Text(line) for line in _key_moves(view)]


def _preset_table(view: View) -> Table:
    presets, console = view.preset.values(), view.console
    headings = ("Zone", *(view.inks[unit] for unit in view.preset))
    columns = (Column(Text(heading), justify="right", overflow="fold") for heading in headings)
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    for zone, keys in enumerate(zip(*(each.keys_pct for each in presets), strict=True), 1):
        table.add_row(str(zone), *(f"{console.keys.reading(pct):g}" for pct in keys))
    sweeps = [each.sweep_pct for each in presets]
    if any(sweeps):
        table.add_row("Sweep", *(f"{console.sweep.reading(p):g}" if p else "" for p in sweeps))
    return table


def _how_to_answer(view: View, when: str, option: str) -> list[Text]:
    command = f"chromaloop approve STATION --proposal {view.proposal}{option}"
    return [Text(f"{when}: {command}")] if view.is_manual else []


def _key_moves(view: View) -> list[str]:
    heading = "Advice" if view.proposal is None else f"Proposal {view.proposal}"
    return [
        f"{heading}, {view.inks[unit]}: "
        + "  ".join(
            f"{zone + 1}:{view.keys_pct[unit][zone]:g}→{pct:g}" for zone, pct in keys.items()
        )
        for unit, keys in view.proposed_pct.items()
    ] + [
        f"{heading}, {view.inks[unit]} sweep: {view.sweeps_pct[unit]:g}→{pct:g}"
        for unit, pct in view.proposed_sweeps_pct.items()
    ]
