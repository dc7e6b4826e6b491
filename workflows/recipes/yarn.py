"""The yarn recipe: infers a yarn's colour from a cloth, and finds that yarn in a stock."""

from chromaloop.config.errors import InputError
from chromaloop.config.messages import phrase
from chromaloop.drivers.files.table import Table
from chromaloop.inference.cloth.matching import YarnMatch, match_yarn
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.runtime import Model
from chromaloop.workflows.models.choices import Choices, Wishes
from chromaloop.workflows.models.summary import aligned, domain_caution
from chromaloop.workflows.models.target_colour import target_colour
from chromaloop.workflows.models.targets import Target
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes import fabric
from chromaloop.workflows.recipes.cloth import ClothRecipe, numbers, warp_shares, wished_stock


class YarnRecipe(ClothRecipe):
    name = "yarn"
    seeks_weft = True

    def forward_rows(self, table: Table, choices: Choices, data: Dataset) -> tuple[str, Dataset]:
        """Reads the table from yarns to cloth, since unlike wefts can truly give like cloths."""
        return fabric.RECIPE.name, fabric.RECIPE.dataset(table, choices)

    def match(self, model: Model, target: Target, wishes: Wishes, tell: Progress) -> YarnMatch:
        lab = target_colour(target, model.card.conditions, wishes).lab
        stock, weaves = wished_stock(model.card, wishes, tell), warp_shares(wishes.weave)
        reeds, picks = numbers(wishes.reed), numbers(wishes.picks)
        if max(len(weaves), len(reeds), len(picks)) > 1:
            raise InputError(
                phrase("a yarn model looks at one cloth. Give one {weave}, {reed} and {picks}.")
            )
        return match_yarn(
            model,
            lab,
            stock,
            warp=stock[wishes.warp] if wishes.warp else None,
            warp_share=next(iter(weaves.values()), None),
            reed=next(iter(reeds), None),
            picks=next(iter(picks), None),
            count=wishes.top,
        )

    def match_lines(self, found: YarnMatch) -> list[str]:
        lab = ", ".join(f"{value:.2f}" for value in found.lab)
        rows = [[name, f"{de00:.2f}"] for name, de00 in found.differences.items()]
        return [
            f"The cloth implies a yarn of Lab {lab}, within {found.error_bound:.2f} dE00",
            *aligned([["yarn", "dE00"], *rows]),
            *domain_caution(found.in_domain),
        ]


RECIPE = YarnRecipe()
