"""How far each method's colour lies from the measured one, on cloths that it has not seen.

    python -m benchmarks.cloth_accuracy [REFERENCE_DATA] [--methods hybrid law forest] [--bounds]

REFERENCE_DATA is the folder that holds woven/buriram_handwoven_lab.csv (Vongpramate, Boonket,
Hobanthad, Khuntong, Siapthaisong and Saenkham, doi:10.5281/zenodo.23205538, CC BY 4.0). Without it,
only the simulated table is scored. Every row counts, also those that the authors doubt.

--bounds trains and exports a whole model in every fold, and scores what its file answers.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chromaloop.inference.cloth.layout import CLOTH, WARP, WEFT
from chromaloop.inference.dataset import Columns, Dataset, TableOptions, group_ids
from chromaloop.inference.folds import Fold, group_folds, random_folds
from chromaloop.inference.recipe import reader
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import fit, train
from chromaloop.simulators.tables.fabric import table
from chromaloop.workflows.models.choices import Choices
from chromaloop.workflows.models.tables import open_table
from chromaloop.workflows.progress import quietly
from chromaloop.workflows.recipes.cloth import ClothRecipe
from chromaloop.workflows.recipes.fabric import FabricRecipe

WARPS_PER_LOOM = 5  # in the order of their codes


class Case(NamedTuple):
    title: str
    recipe: str
    data: Dataset
    folds: Sequence[Fold]


def buriram(folder: Path) -> Columns:
    """The cloths as `train --stock` reads them, and the loom of each. The file is its own stock."""
    path = folder / "woven" / "buriram_handwoven_lab.csv"
    cloths = FabricRecipe().read_table(path, Choices(stock=path), quietly)
    looms = group_ids(cloths.texts("warp")) // WARPS_PER_LOOM
    return open_table(
        {name: cloths.numbers(name) for name in WARP + WEFT + CLOTH} | {"loom": looms}
    )


def dataset(recipe: str, columns: Columns, group: str | None = None) -> Dataset:
    options = TableOptions(group=group, conditions=ClothRecipe.default_conditions)
    return reader(recipe).read_training(columns, options)


def each_group(data: Dataset) -> list[Fold]:
    return group_folds(data, len(np.unique(data.groups)))


def new_wefts(data: Dataset, folds: Sequence[Fold]) -> list[Fold]:
    """The held-out cloths whose weft is not in training, as a warp either."""
    return [
        Fold(seen, rows[~np.isin(data.groups[rows, 1], data.groups[seen])]) for seen, rows in folds
    ]


def real_cases(folder: Path) -> Iterator[Case]:
    columns = buriram(folder)
    forward, backward = dataset("fabric", columns), dataset("yarn", columns)
    by_loom = dataset("fabric", columns, "loom")
    each_yarn, by_fives = each_group(forward), group_folds(forward, 5, seed=7)
    yield Case("Buriram, random 5-fold", "fabric", forward, random_folds(forward))
    yield Case("Buriram, unseen yarn", "fabric", forward, each_yarn)
    yield Case("Buriram, 5 yarns at once", "fabric", forward, by_fives)
    yield Case("Buriram, unseen loom", "fabric", by_loom, each_group(by_loom))
    yield Case("Buriram backward, random 5-fold", "yarn", backward, random_folds(backward))
    yield Case("Buriram backward, unseen weft", "yarn", backward, new_wefts(forward, each_yarn))
    yield Case("Buriram backward, 5 yarns at once", "yarn", backward, new_wefts(forward, by_fives))


def simulated_cases() -> Iterator[Case]:
    for recipe, title in (("fabric", "Simulated"), ("yarn", "Simulated backward")):
        data = dataset(recipe, open_table(table(seed=0)))
        yield Case(f"{title}, random 5-fold", recipe, data, random_folds(data))
        yield Case(f"{title}, unseen yarn", recipe, data, each_group(data))


def score(case: Case, method: str, with_bounds: bool) -> str:
    errors, bounds = [], []
    for seen, rows in case.folds:
        training, held_out = case.data.take(seen), case.data.take(rows)
        if with_bounds:
            model = Model.from_bytes(train(case.recipe, training, method).onnx)
            predicted, bound, _ = model.predict(held_out.inputs)
            bounds.append(bound)
        else:
            predicted = fit(case.recipe, training, method).predict(held_out.inputs)
        errors.append(held_out.errors(predicted))
    error = np.concatenate(errors)
    line = (
        f"{len(error):6}{error.mean():8.2f}{np.median(error):8.2f}{np.percentile(error, 95):8.2f}"
    )
    if with_bounds:
        bound = np.concatenate(bounds)
        line += f"{bound.mean():8.2f}{np.mean(error <= bound):10.1%}"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("reference_data", nargs="?", type=Path)
    parser.add_argument("--methods", nargs="+", default=["hybrid", "law", "forest"])
    parser.add_argument("--bounds", action="store_true")
    parser.add_argument("--only", default="", help="the cases whose title holds this text")
    args = parser.parse_args()
    cases = [*(real_cases(args.reference_data) if args.reference_data else ()), *simulated_cases()]
    bounds = f"{'bound':>8}{'in bound':>10}" if args.bounds else ""
    print(f"{'CIEDE2000':36}{'method':8}{'rows':>6}{'mean':>8}{'median':>8}{'95 %':>8}{bounds}")
    for case in (each for each in cases if args.only in each.title):
        for method in args.methods:
            print(f"{case.title:36}{method:8}{score(case, method, args.bounds)}", flush=True)


if __name__ == "__main__":
    main()
