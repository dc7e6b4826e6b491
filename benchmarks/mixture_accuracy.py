"""Each method's error on mixtures whose set of ingredients it has never seen.

    python -m benchmarks.mixture_accuracy [REFERENCE_DATA] [--splits 1]

REFERENCE_DATA is the folder that holds mixtures/ntu_watercolour_*.csv (Chen, Huang, Chang and
Ouhyoung, arXiv:1904.00275). Without it, only the simulated table is scored.

Each of five folds trains a whole model, bound included, without the rows that it is scored on.
Swatches of one pigment are always in training, and never scored.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import nnls
from sklearn.ensemble import RandomForestRegressor

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.tristimulus import spectra_to_lab
from chromaloop.drivers.files.read import read_table
from chromaloop.inference.dataset import Dataset, TableOptions
from chromaloop.inference.folds import group_folds
from chromaloop.inference.mixture.table import read_training
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import fit, train
from chromaloop.simulators.tables import mixture
from chromaloop.workflows.models.tables import open_table

BANDS = [f"R{nm}" for nm in range(400, 701, 10)]


def watercolours(folder: Path) -> Dataset:
    """780 mixtures of 78 pairs, and 156 singles, at 400-700 nm under D65/10."""
    singles = read_table(folder / "mixtures" / "ntu_watercolour_singles.csv")
    mixed = read_table(folder / "mixtures" / "ntu_watercolour_mixtures.csv")
    singles = singles.take(np.flatnonzero(singles.numbers("ml")).tolist())  # all but bare paper
    columns = {
        "pigment_a": singles.texts("pigment") + mixed.texts("pigment_a"),
        "ml_a": singles.texts("ml") + mixed.texts("ml_a"),
        "pigment_b": [""] * len(singles) + mixed.texts("pigment_b"),
        "ml_b": [""] * len(singles) + mixed.texts("ml_b"),
    }
    columns |= {band: np.append(singles.numbers(band), mixed.numbers(band)) for band in BANDS}
    return read_training(open_table(columns), TableOptions(conditions=Conditions("D65", 10)))


def plain_forest(seen: Dataset, inputs: np.ndarray):
    forest = RandomForestRegressor(100, random_state=0).fit(seen.inputs, seen.outputs)
    return forest.predict(inputs), None


def law(seen: Dataset, inputs: np.ndarray):
    return fit("mixture", seen, "law").predict(inputs), None


def hybrid(seen: Dataset, inputs: np.ndarray):
    answer = Model.from_bytes(train("mixture", seen).onnx).predict(inputs)
    return answer.outputs, answer.error_bound


def hybrid_from_lab(seen: Dataset, inputs: np.ndarray):
    return fit("mixture", replace(seen, spectra=None)).predict(inputs), None


def single_constant(seen: Dataset, inputs: np.ndarray):
    """Textbook Kubelka-Munk: K/S is the base's, plus each colorant's in proportion to its dose."""
    reflectance = seen.spectra.reflectance.clip(0.003, 0.99)
    ratios = (1 - reflectance) ** 2 / (2 * reflectance)
    doses, new_doses = (np.column_stack([x, np.ones(len(x))]) for x in (seen.inputs, inputs))
    # Least relative error, which serves this law better than least squares of K/S.
    fits = [nnls(doses / (band[:, None] + 0.01), band / (band + 0.01))[0] for band in ratios.T]
    ratios = new_doses @ np.transpose(fits)
    spectra = replace(seen.spectra, reflectance=1 + ratios - np.sqrt(ratios**2 + 2 * ratios))
    return spectra_to_lab(spectra, seen.conditions.illuminant, seen.conditions.observer), None


def show_ladders(data: Dataset) -> None:
    is_mixed = (data.inputs > 0).sum(axis=1) > 1
    mixed, doses = data.take(is_mixed), data.inputs.sum(axis=1)
    print("\nReal watercolours, every mixture from swatches of one pigment: mean dE00")
    for title, rows in ("12 doses", ~is_mixed), ("1 dose", ~is_mixed & (doses == 0.04)):
        cells = np.hstack([data.inputs, data.spectra.reflectance])[rows].T
        columns = open_table(dict(zip([*data.input_names, *BANDS], cells, strict=True)))
        ladders = read_training(columns, TableOptions(conditions=data.conditions))
        for method in single_constant, law, hybrid:
            error = mixed.errors(method(ladders, mixed.inputs)[0]).mean()
            print(f"{title:10}{method.__name__.replace('_', ' '):18}{error:7.2f}", flush=True)


def show(title: str, data: Dataset, methods, splits: int) -> None:
    print(f"\n{title}\n{'dE00':18}{'mean':>7}{'median':>8}{'95 %':>7}{'in bound':>10}  by split")
    for method in methods:
        errors, covered = [[] for _ in range(splits)], []
        for split in range(splits):
            for seen, held_out in group_folds(data, 5, seed=split):
                predicted, bound = method(data.take(seen), data.inputs[held_out])
                error = data.take(held_out).errors(predicted)
                errors[split].extend(error[:, 0])
                covered.extend([] if bound is None else error <= bound)
        print(
            f"{method.__name__.replace('_', ' '):18}{np.mean(errors):7.2f}{np.median(errors):8.2f}"
            f"{np.percentile(errors, 95):7.2f}{f'{np.mean(covered):.1%}' if covered else '':>10}  "
            + " ".join(f"{mean:.2f}" for mean in np.mean(errors, axis=1)),
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path, nargs="?")
    parser.add_argument("--splits", type=int, default=1, help="ways to deal the pairs into folds")
    arguments = parser.parse_args()
    methods = [plain_forest, law, hybrid]
    if arguments.reference_data:
        data = watercolours(arguments.reference_data)
        show_ladders(data)
        title = "Real watercolours, whole pairs held out"
        show(title, data, [*methods, hybrid_from_lab], arguments.splits)
    columns = open_table(mixture.table(seed=0))
    data = read_training(columns, TableOptions(settings=mixture.SETTINGS))
    show("Simulated hair colour from hex, whole ingredient sets held out", data, methods, 1)


if __name__ == "__main__":
    main()
