"""The process recipe: predicts properties from settings, and finds the settings for them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from chromaloop.config.errors import InputError
from chromaloop.config.messages import named
from chromaloop.drivers.files.delimited import refuse_other_summaries
from chromaloop.drivers.files.table import Table
from chromaloop.inference.card import ModelCard
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.runtime import Model
from chromaloop.inference.summary_rows import summary_rows
from chromaloop.simulators.tables import process
from chromaloop.workflows.models.choices import Choices, Wishes, listed
from chromaloop.workflows.models.summary import aligned, domain_caution, named_values
from chromaloop.workflows.models.tables import TableSource, open_table
from chromaloop.workflows.models.target_colour import target_colour
from chromaloop.workflows.models.targets import Target, names_properties, spans
from chromaloop.workflows.progress import Progress
from chromaloop.workflows.recipes.table import TableRecipe

if TYPE_CHECKING:
    from chromaloop.inference.process.matching import ProcessMatch


class ProcessRecipe(TableRecipe):
    name = "process"
    table_options = ("group", "inputs", "outputs")
    match_options = ("limit",)
    measures = ("RMSE", "MAE", "r", "R²", "ANOVA F", "ANOVA p")
    example = staticmethod(process.table)

    def __init__(self) -> None:
        self.example_options = {"inputs": process.SETTINGS, "outputs": process.PROPERTIES}

    def read_table(self, source: TableSource, choices: Choices, tell: Progress) -> Table:
        return open_table(source, choices.reading(), keep_summaries=True)

    def declared(self, table: Table) -> tuple[Mapping[str, Any], bool]:
        return table.declared() if table.has_colour_columns() else {}, False

    def summary_rows(self, table: Table, choices: Choices) -> Mapping[int, str]:
        found = summary_rows(table, listed(choices.inputs, table), listed(choices.outputs, table))
        refuse_other_summaries(table, found)  # other recipes' tables are checked as they are read
        return found

    def match(self, model: Model, target: Target, wishes: Wishes, tell: Progress) -> "ProcessMatch":
        from chromaloop.inference.process.matching import match_settings

        names = model.card.output_columns
        if model.card.is_colour and not names_properties(target):
            lab = target_colour(target, model.card.conditions, wishes).lab
            target = dict(zip(names, lab.tolist(), strict=True))
        if not (isinstance(target, str | Mapping) and target and names_properties(target)):
            raise InputError(
                named("target")
                + f": name the properties, like {names[0]}=4.5, or {names[0]}=4: for at "
                f"least 4, or {names[0]}=max. The model has {', '.join(names)}."
            )
        wanted = spans(target, "target", extremes=True)
        limits = spans(wishes.limit or {}, "limit")
        return match_settings(model, wanted, limits, wishes.tolerance, wishes.seed)

    def match_lines(self, found: "ProcessMatch") -> list[str]:
        columns = found.predicted, found.error_bound, found.missed_by
        rows = [
            [name, *(f"{column[name]:.4g}" if name in column else "" for column in columns)]
            for name in found.predicted | found.error_bound
        ]
        return [
            f"Settings: {named_values(found.settings)}",
            *aligned([["output", "predicted", "90 % bound", "missed by"], *rows]),
            *domain_caution(found.in_domain),
        ]

    def study_notes(self, data: Dataset) -> list[str]:
        return [
            *super().study_notes(data),
            "The one-way ANOVA asks only whether predicted and measured values have the same mean. "
            "A p above 0.05 shows no bias; it does not show accuracy.",
        ]

    def as_trained(self, card: ModelCard, table: Table, choices: Choices) -> Choices:
        choices = replace(choices, inputs=card.input_columns, outputs=card.output_columns)
        return super().as_trained(card, table, choices)


RECIPE = ProcessRecipe()
