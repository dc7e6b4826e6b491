"""The fabric recipe: predicts a cloth's colour, and finds the yarns and weave for one."""

from chromaloop.inference.cloth.matching import ClothMatch, match_cloth
from chromaloop.inference.runtime import Model
from chromaloop.workflows.models.choices import Wishes
from chromaloop.workflows.models.summary import TRUST_HEADINGS, aligned, trust_cells
from chromaloop.workflows.models.target_colour import target_colour
from chromaloop.workflows.models.targets import Target
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes.cloth import ClothRecipe, numbers, warp_shares, wished_stock


class FabricRecipe(ClothRecipe):
    name = "fabric"

    def match(self, model: Model, target: Target, wishes: Wishes, tell: Progress) -> ClothMatch:
        lab = target_colour(target, model.card.conditions, wishes).lab
        stock = wished_stock(model.card, wishes, tell)
        return match_cloth(
            model,
            lab,
            stock,
            warps={wishes.warp: stock[wishes.warp]} if wishes.warp else None,
            weaves=warp_shares(wishes.weave),
            reeds=numbers(wishes.reed),
            picks=numbers(wishes.picks),
            tolerance=wishes.tolerance,
            count=wishes.top,
        )

    def match_lines(self, found: ClothMatch) -> list[str]:
        rows = [
            [
                *(c.warp, c.weft, c.weave),
                *("-" if per_cm is None else f"{per_cm:g}" for per_cm in (c.reed, c.picks)),
                *(f"{c.difference:.2f}", *trust_cells(c.error_bound, c.in_domain)),
            ]
            for c in found.choices
        ]
        return aligned(
            [["warp", "weft", "weave", "reed", "picks", "dE00", *TRUST_HEADINGS], *rows], labels=3
        )


RECIPE = FabricRecipe()
