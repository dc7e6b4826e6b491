"""A loom station on a terminal. Names and reasons are `Text`, so they never act as markup."""

from dataclasses import replace

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import Draft
from chromaloop.config.aims import Lab
from chromaloop.console.cloth_picture import cloth_text
from chromaloop.console.terminal.swatch import swatch
from chromaloop.firmware_bridge.loom.colour.forecast import Prediction
from chromaloop.firmware_bridge.loom.control.cloth import describe, name_settings
from chromaloop.firmware_bridge.loom.records import Decision
from chromaloop.firmware_bridge.loom.view import View
from chromaloop.workflows.models.summary import printable

_PICTURE_WIDTH = 32
_CLOTHS_LISTED = 5


def loom_view(view: View, conditions: Conditions) -> Group:
    lines: list[RenderableType] = [Text(printable([view.job]), "bold")]
    lines += [Text(printable([f"! {alarm}"]), "bold red") for alarm in view.alarms]
    if view.latched:
        lines.append(Text("To resume: chromaloop loom resume STATION"))
    if view.pick_unconfirmed:
        lines.append(Text("To confirm or jump: chromaloop loom pick STATION [N]"))
    plan, table = view.plan, Table(box=None, show_header=False, pad_edge=False)
    if plan.draft_file:
        table.add_row("Draft", "", Text(printable([plan.draft_file])))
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
    if (draft := measured_draft(view)) and any(each.prediction for each in view.areas):
        lines.append(cloth_text(draft, draft.measured_lab, conditions, _PICTURE_WIDTH))
    if view.last_pick is not None:
        lines.append(Text(f"Last pick: {view.last_pick} of {len(plan.sent_lifts)}"))
    if wefts := pick_wefts(view):
        lines.append(Text(wefts))
    if view.loom:
        lines.append(Text(f"Loom: {view.loom.status.state}, {name_settings(view.loom.settings)}"))
    lines += [Text(printable([f"Measured: {line}"])) for _, line in view.cloths[-_CLOTHS_LISTED:]]
    if view.last.grade and (grade := view.last.grade.grade):
        verdict = "passed" if grade.passed else "FAILED"
        lines.append(Text(f"Last grade: {verdict}, {grade.difference:.2f} {view.formula}"))
    if view.by_hand:
        lines.append(Text(printable([f"Change by hand: {view.by_hand}"]), "bold"))
        lines.append(Text("When that is done: chromaloop loom confirm STATION"))
    if plan.doubted:
        lines.append(Text("A doubtful reading is not learnt from yet.", "bold"))
        lines.append(Text("If it is right: chromaloop loom keep STATION"))
        lines.append(Text("If it is not: chromaloop loom withdraw STATION"))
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
        about = Text(describe(option.construction))
        if option.prediction.calibrated:
            about.append(f"; {_doubt(option.prediction)}", "bold" * option.outside_training)
        table.add_row(str(number), f"{option.difference:.2f}", colour, about)
    for name, difference in decision.nearest.items():
        table.add_row(Text(name), f"{difference:.2f}")
    return Group(*lines, table)


def ticket_view(view: View) -> Table:
    table = Table(box=None, show_header=False, pad_edge=False)
    for label, text in view.ticket:
        table.add_row(Text(label, "bold"), Text(printable([text])))
    return table


def measured_draft(view: View) -> Draft | None:
    """The plan's draft, with the measured colour of each yarn.

    Where one colour number stands for a warp and for another yarn as weft, the weft gets a new one.
    """
    if not (draft := view.plan.draft):
        return None
    cloths = [(each.area, each.construction) for each in view.areas if each.construction]
    warps = {area.warp_colour: cloth.warp.colour.lab for area, cloth in cloths}
    wefts = {area.weft_colour: cloth.weft.colour.lab for area, cloth in cloths}
    shared = [number for number, lab in wefts.items() if warps.get(number, lab) != lab]
    first_free = max(*draft.palette, *draft.warp_colours, *draft.weft_colours) + 1
    moved = {number: new for new, number in enumerate(shared, first_free)}
    return replace(
        draft,
        weft_colours=tuple(moved.get(number, number) for number in draft.weft_colours),
        palette=draft.palette | {new: draft.palette[number] for number, new in moved.items()},
        measured_lab=draft.measured_lab | warps | {moved.get(n, n): x for n, x in wefts.items()},
    )


def pick_wefts(view: View) -> str | None:
    """Names the wefts of a dobby's open shed and of its next, while it weaves the plan's draft."""
    draft, last = view.plan.draft, view.last_pick
    if last is None or not draft or draft.lifts != view.plan.sent_lifts or last > len(draft.lifts):
        return None
    yarns = {each.area.weft_colour: each.construction for each in view.areas if each.construction}

    def takes(pick: int) -> str:
        number = draft.weft_colours[pick - 1]
        yarn = yarns[number].weft if number in yarns else view.plan.yarns.get(number)
        name = f"{yarn.id} (colour {number})" if yarn else f"colour {number}"
        return f"Pick {pick} takes {name}."

    return " ".join(takes(pick) for pick in (last, last % len(draft.lifts) + 1) if pick)


def _colour(lab: Lab, conditions: Conditions) -> Text:
    figures = " ".join(f"{value:z6.2f}" for value in lab)
    return Text.assemble(swatch(lab, conditions.illuminant, conditions.observer, 4), " ", figures)


def _doubt(prediction: Prediction) -> str:
    if not prediction.calibrated or prediction.error_bound is None:
        return "uncalibrated"
    return f"within {prediction.error_bound:.1f} dE00" + ", outside its training" * (
        not prediction.in_domain
    )
