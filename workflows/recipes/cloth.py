"""What the fabric and yarn recipes share: a stock of yarns, and a cloth's construction."""

from collections.abc import Iterator, Sequence

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError
from chromaloop.config.messages import named
from chromaloop.config.text import folded
from chromaloop.drivers.files.options import ReadOptions
from chromaloop.drivers.files.table import Table
from chromaloop.inference.card import ModelCard
from chromaloop.inference.cloth.layout import DENSITIES, WEAVES
from chromaloop.inference.runtime import Model
from chromaloop.simulators.tables import fabric
from chromaloop.workflows.models.choices import Choices, Wishes
from chromaloop.workflows.models.prediction import Arrays, Part, own_columns
from chromaloop.workflows.models.stock import Stock, read_stock, stock_options, stocked_cloths
from chromaloop.workflows.models.table_conditions import tolerated_differences
from chromaloop.workflows.models.tables import TableSource, table_parts
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes.table import TableRecipe


class ClothRecipe(TableRecipe):
    table_options = ("group", "stock")
    match_options = ("stock", "warp", "weave", "reed", "picks")
    default_conditions = Conditions(illuminant="D65", observer=10)
    example = staticmethod(fabric.table)
    seeks_weft = False

    def read_table(self, source: TableSource, choices: Choices, tell: Progress) -> Table:
        """Reads the table, with the colours of any yarns that it names from a stock."""
        table = super().read_table(source, choices, tell)
        if choices.stock is None:
            return table
        conditions, assumed = self.conditions(table, choices)
        options = stock_options(choices.stock, source, choices.reading())
        stock = read_stock(choices.stock, conditions, assumed, options, tell)
        cloths = stocked_cloths(table, stock, conditions).table
        if yarns := len(table) - len(cloths):
            tell(f"{yarns} rows are the yarns' own readings; the other {len(cloths)} are cloths.")
        return cloths

    def predict(
        self, model: Model, source: TableSource, choices: Choices, tell: Progress
    ) -> Iterator[Part]:
        if choices.stock is None:
            yield from super().predict(model, source, choices, tell)
            return
        card, tables = model.card, table_parts(source, choices.reading())
        reading = stock_options(choices.stock, source, choices.reading())
        stock = read_stock(choices.stock, card.conditions, card.assumed, reading, tell)
        for table in tables:
            cloths, rows = stocked_cloths(table, stock, card.conditions, seeks_weft=self.seeks_weft)
            added: Arrays = {}
            for name, values in self.added_columns(model, cloths, tell).items():
                added[name] = np.full(len(table), False if values.dtype == bool else np.nan)
                added[name][rows] = values
            yield Part(own_columns(table), added, len(rows))

    def added_columns(self, model: Model, table: Table, tell: Progress) -> Arrays:
        """Checks the table's conditions too, since its inputs are measured colours."""
        card = model.card
        for note in tolerated_differences(
            table.declared(), card.conditions, card.assumed, table.error
        ):
            tell(f"{table.source}: {note}")
        for name in DENSITIES:
            if name in table and name not in card.input_columns:
                tell(f"{table.source}: {name} has no effect: the model was trained without it.")
        return super().added_columns(model, table, tell)


def wished_stock(card: ModelCard, wishes: Wishes, tell: Progress) -> Stock:
    """Reads the stock that a match chooses its yarns from."""
    if wishes.stock is None:
        raise InputError(
            named("stock")
            + ": is needed, to choose yarns from. Name a table of id, L, a and b, or the "
            "table that the model was trained on."
        )
    reading = ReadOptions(
        wishes.scale, wishes.decimal, sheet=wishes.sheet, encoding=wishes.encoding
    )
    stock = read_stock(wishes.stock, card.conditions, card.assumed, reading, tell)
    if wishes.warp is not None and wishes.warp not in stock:
        raise InputError(named("warp", wishes.warp) + ": is not in the stock. Give a yarn's id.")
    return stock


def warp_shares(given: str | Sequence[str] | None) -> dict[str, float]:
    text = given if isinstance(given, str) else ",".join(given or ())
    names = [folded(name) for name in text.split(",") if name.strip()]
    if unknown := [name for name in names if name not in WEAVES]:
        raise InputError(
            named("weave", unknown[0]) + f": is not known. Choose from {', '.join(WEAVES)}."
        )
    return {name: WEAVES[name] for name in names}


def numbers(given: float | Sequence[float] | None) -> list[float]:
    return [] if given is None else [float(each) for each in np.atleast_1d(given)]
