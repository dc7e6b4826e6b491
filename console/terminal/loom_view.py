"""A loom station on a terminal. Names and reasons are `Text`, so they never act as markup."""

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.aims import Lab
from chromaloop.console.cloth_picture import cloth_text
from chromaloop.console.terminal.swatch import swatch
from chromaloop.firmware_bridge.loom.cloth import describe, name_settings
from chromaloop.firmware_bridge.loom.forecast import Prediction
from chromaloop.firmware_bridge.loom.records import Decision
from chromaloop.firmware_bridge.loom.view import View
from chromaloop.workflows.models.summary import printable

_PICTURE_WIDTH = 32


def loom_view(view: View, conditions: Conditions) -> Group:
    lines: list[RenderableType] = [Text(printable([view.job]), "bold")]
    lines += [Text(printable([f"! {alarm}"]), "bold red") for alarm in view.alarms]
    if view.latched:
        lines.append(Text("To resume: chromaloop loom resume STATION"))
    if view.pick_unconfirmed:
        lines.append(Text("To confirm or jump: chromaloop loom pick STATION [N]"))
    plan, table = view.plan, Table(box=None, show_header=False, pad_edge=False)
    for role, yarn in (("Warp", plan.warp), ("Weft", plan.weft)):
        if yarn:
            table.add_row(role, _colour(yarn.colour.lab, conditions), Text(yarn.id))
    for each in view.areas:
        area = each.area
        name = "Cloth" if len(view.areas) == 1 else f"{area.cloth_share:.0%} of it"
        if each.construction and each.prediction:
            about = f"{describe(each.construction)}; {_doubt(each.prediction)}"
            table.add_row(name, _colour(each.prediction.lab, conditions), Text(about))
        else:
            table.add_row(
                name, "", f"no prediction for colours {area.warp_colour} and {area.weft_colour}"
            )
    if plan.target:
        miss = view.report.difference if view.report else None
        about = "" if miss is None else f"predicted {miss:.2f} {view.formula} away"
        table.add_row("Target", _colour(plan.target.lab, conditions), about)
    lines.append(table)
    if plan.draft and any(each.prediction for each in view.areas):
        lines.append(cloth_text(plan.draft, lab_by_colour(view), conditions, _PICTURE_WIDTH))
    if view.last_pick is not None:
        lines.append(Text(f"Last pick: {view.last_pick} of {len(plan.sent_lifts)}"))
    if view.loom:
        lines.append(Text(f"Loom: {view.loom.status.state}, {name_settings(view.loom.settings)}"))
    if view.proposed and view.is_manual:
        lines.append(Text(f"Proposal {view.proposal}: {describe(view.proposed)}"))
        lines.append(
            Text("Once you have made this change, approve it. If you will not, reject it.")
        )
    elif view.approval_refusal:
        lines.append(Text(f"Proposal {view.proposal} cannot be approved. {view.approval_refusal}"))
    elif view.proposed:
        lines.append(Text(f"Proposal {view.proposal} awaits approval: {describe(view.proposed)}"))
    return Group(*lines)


def decision_view(decision: Decision, conditions: Conditions) -> Group:
    lines: list[RenderableType] = [Text(decision.reason)]
    if grade := decision.grade:
        metamerism = "" if grade.metamerism is None else f", metamerism {grade.metamerism:.2f}"
        lines.append(
            Text(f"Difference {grade.difference:.2f}, shade {grade.shade_code}{metamerism}")
        )
    table = Table(box=None, show_header=False, pad_edge=False)
    for number, option in enumerate(decision.options, start=1):
        colour = _colour(option.prediction.lab, conditions)
        table.add_row(
            str(number), f"{option.difference:.2f}", colour, Text(describe(option.construction))
        )
    for name, difference in decision.nearest.items():
        table.add_row(Text(name), f"{difference:.2f}")
    return Group(*lines, table)


def ticket_view(view: View) -> Table:
    table = Table(box=None, show_header=False, pad_edge=False)
    for label, text in view.ticket:
        table.add_row(Text(label, "bold"), Text(printable([text])))
    return table


def lab_by_colour(view: View) -> dict[int, Lab]:
    """The measured colour of each of the draft's colour numbers."""
    return {
        number: yarn.colour.lab
        for each in view.areas
        if each.construction
        for number, yarn in (
            (each.area.warp_colour, each.construction.warp),
            (each.area.weft_colour, each.construction.weft),
        )
    }


def _colour(lab: Lab, conditions: Conditions) -> Text:
    figures = " ".join(f"{value:z6.2f}" for value in lab)
    return Text.assemble(swatch(lab, conditions.illuminant, conditions.observer, 4), " ", figures)


def _doubt(prediction: Prediction) -> str:
    if not prediction.calibrated or prediction.error_bound is None:
        return "uncalibrated"
    return f"within {prediction.error_bound:.1f} dE00" + ", outside its training" * (
        not prediction.in_domain
    )
