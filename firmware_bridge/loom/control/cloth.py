"""The cloth that a plan describes: one construction for each area of its draft."""

from dataclasses import replace
from operator import attrgetter

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import Area, Draft, areas, named_weave
from chromaloop.drivers.machines.loom_contract import LoomSettings
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.loom.records import Plan
from chromaloop.firmware_bridge.station.commands import RefusedError

planned_cloth = attrgetter("warp", "weft", "yarns", "draft", "weave", "picks_per_cm")


def constructions(plan: Plan, reed: float) -> list[tuple[Area, Construction | None]]:
    """Largest first. None where a yarn is not known."""
    if not plan.draft:
        return []
    found, (main, *others) = [], areas(plan.draft)
    # A draft's screen colours are never taken for measurements.
    measured = plan.draft.measured_lab.items()
    known = {n: Yarn(id=f"colour {n}", colour=Colour(lab=lab)) for n, lab in measured} | plan.yarns
    warps = known | ({main.warp_colour: plan.warp} if plan.warp else {})
    wefts = known | ({main.weft_colour: plan.weft} if plan.weft else {})
    for area in (main, *others):
        warp, weft = warps.get(area.warp_colour), wefts.get(area.weft_colour)
        construction = None
        if warp and weft:
            construction = Construction(
                warp=warp,
                weft=weft,
                weave=plan.weave,
                warp_share=area.warp_share,
                reed=reed,
                picks=plan.picks_per_cm,
            )
        found.append((area, construction))
    return found


def main_construction(plan: Plan, reed: float) -> Construction:
    """The construction of the largest area, which is matched, measured and graded."""
    if not plan.draft:
        raise RefusedError("There is no weave yet. Load a draft, or name a weave.")
    if not (construction := constructions(plan, reed)[0][1]):
        role = "weft" if plan.warp else "warp"
        raise RefusedError(f"There is no {role} yet. Measure it, or pick it from the stock.")
    return construction


def describe(construction: Construction) -> str:
    weave = (construction.weave or "the draft").replace("_", " ")
    return (
        f"{construction.weft.id} on {construction.warp.id}, {weave}, "
        f"{construction.picks:g} picks per cm"
    )


def name_swatch(swatch: Swatch) -> str:
    name = f" ({swatch.name})" if swatch.name else ""
    lab = "Lab {:z.1f}, {:z.1f}, {:z.1f}".format(*swatch.colour.lab)
    return f"cloth {swatch.number}{name}, {describe(swatch.construction)}, {lab}"


def stocked(stock: tuple[Yarn, ...], name: str) -> Yarn:
    alike = [yarn for yarn in stock if yarn.id.casefold() == name.casefold()]
    if not alike:
        raise RefusedError(f"The stock has no yarn {name!r}. Add it to the stock, or measure it.")
    return next((yarn for yarn in alike if yarn.id == name), alike[0])


def draft_of_weave(name: str, shafts: int | None) -> Draft:
    try:
        return named_weave(name, shafts)
    except ValueError as error:
        raise RefusedError(str(error)) from None


def name_settings(settings: LoomSettings) -> str:
    return f"selector {settings.weft_selector}, {settings.picks_per_cm:g} picks per cm"


def seen_under(draft: Draft, conditions: Conditions) -> Draft:
    """Colours that were measured under another light are no use here."""
    view = conditions.illuminant, conditions.observer
    measured = draft.measured_lab if (draft.illuminant, draft.observer) == view else {}
    return replace(draft, measured_lab=measured, illuminant=view[0], observer=view[1])
