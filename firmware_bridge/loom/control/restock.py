"""Gives the yarns that were picked from the stock the colours that its table has now."""

from collections.abc import Callable, Sequence

from chromaloop.firmware_bridge.loom.colour.lot import Swatch
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.firmware_bridge.loom.records import Plan


def recoloured(plan: Plan, stock: Sequence[Yarn]) -> tuple[Plan, str | None]:
    """The plan, and what to say if it changed. A yarn that has left the stock keeps its colour."""
    colours = {y.id.casefold(): y.colour for y in stock} | {y.id: y.colour for y in stock}
    changes: dict[str, str] = {}

    def corrected(yarn: Yarn) -> Yarn:
        colour = colours.get(yarn.id) or colours.get(yarn.id.casefold(), yarn.colour)
        if not yarn.from_stock or colour == yarn.colour:
            return yarn
        changes[yarn.id] = f"{yarn.id} is now Lab {_figures(colour)} (was {_figures(yarn.colour)})"
        return yarn.model_copy(update={"colour": colour})

    new = _with_each_yarn(plan, corrected)
    if not changes:
        return plan, None
    news = f"The stock table has changed: {'; '.join(changes.values())}. Predictions follow it."
    if new.swatches != plan.swatches:
        news += (
            " So does what is learnt from this lot's swatches. Their rows in the training table "
            "keep the old colour: correct them before you train."
        )
    return new, news


def marked_from_stock(plan: Plan, rows: set[Yarn]) -> Plan:
    """Marks the yarns that equal a stock row, in a plan stored before `from_stock` existed."""
    return _with_each_yarn(
        plan, lambda yarn: yarn.model_copy(update={"from_stock": True}) if yarn in rows else yarn
    )


def _with_each_yarn(plan: Plan, change: Callable[[Yarn], Yarn]) -> Plan:
    def changed(swatch: Swatch) -> Swatch:
        cloth = swatch.construction
        cloth = cloth.model_copy(update={"warp": change(cloth.warp), "weft": change(cloth.weft)})
        return swatch.model_copy(update={"construction": cloth})

    return plan.model_copy(
        update={
            "warp": plan.warp and change(plan.warp),
            "weft": plan.weft and change(plan.weft),
            "yarns": {number: change(yarn) for number, yarn in plan.yarns.items()},
            "swatches": tuple(map(changed, plan.swatches)),
            "doubted": plan.doubted and changed(plan.doubted),
        }
    )


def _figures(colour: Colour) -> str:
    return ", ".join(f"{value:z.2f}" for value in colour.lab)
