"""How much one correction helps a simulated batch whose colorant has the wrong strength.

    python -m benchmarks.batch_correction [--batches 40] [--method law]

Each target is the true colour of a formula that training never saw. Its batch is made to that
formula, but one colorant is 15-35 % weak or strong, in the addition too. Weighing and readings are
noisy. The first advice is followed, with the default tolerance. Every batch counts, even one that
needs no addition or that none can help. Neither simulator uses the model's law.
The floor is the best addition that a search finds with the simulator and the true strengths.
"""

import argparse
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats
from chromaloop.console import api
from chromaloop.simulators.tables import mixture

_SETTINGS = np.array([[9.5, 20, 1.5]])
_WEIGHING_ERROR, _READING_NOISE_LAB = 0.005, 0.1
_ROWS = 300


class Product(NamedTuple):
    title: str
    has_base: bool  # it fills each formula to 100 g, and dilutes the colorants
    true_lab: Callable[[Floats], Floats]

    @property
    def names(self) -> tuple[str, ...]:
        return mixture.PIGMENTS + ("base",) * self.has_base

    def formulas(self, rng: np.random.Generator, rows: int, counts, most_g: float) -> Floats:
        shape = rows, len(mixture.PIGMENTS)
        chosen = rng.random(shape).argsort(axis=1) < rng.choice(counts, (rows, 1))
        grams = (chosen * most_g * np.exp(rng.uniform(-np.log(most_g) * 1.3, 0, shape))).round(2)
        return np.column_stack([grams, 100 - grams.sum(axis=1)]) if self.has_base else grams

    def measure(self, grams: Floats, rng: np.random.Generator) -> Floats:
        return self.true_lab(grams) + rng.normal(0, _READING_NOISE_LAB, (len(grams), 3))


PRODUCTS = (
    Product(
        "Colorants in a base",
        True,
        lambda grams: mixture.lab(100 * grams[:, :-1] / grams.sum(axis=1)[:, None], _SETTINGS),
    ),
    Product("Dyes with no base", False, lambda grams: mixture.lab(grams, _SETTINGS)),
)


def floor(product: Product, made: Floats, target: Floats) -> float:
    def miss(added: Floats) -> float:
        return float(ciede2000(target, product.true_lab((made + added)[None]))[0] ** 2)

    bounds = [(0, made.sum())] * len(made)
    return float(np.sqrt(minimize(miss, np.zeros(len(made)), bounds=bounds, method="SLSQP").fun))


def errors(product: Product, batches: int, method: str) -> Floats:
    """Gives each batch's strength, and its true CIEDE2000 before, after and at the floor."""
    rng = np.random.default_rng(0)
    grams = product.formulas(rng, _ROWS, [1, 2, 3, 4], 20)
    table = zip([*product.names, *"Lab"], [*grams.T, *product.measure(grams, rng).T], strict=True)
    model = api.train("mixture", dict(table), method=method)
    rows = []
    for number, formula in enumerate(product.formulas(rng, batches, [2, 3], 12)):
        strength = 1 + (-1) ** number * rng.uniform(0.15, 0.35)
        strengths = np.ones(len(formula))
        strengths[formula[: len(mixture.PIGMENTS)].argmax()] = strength
        target = product.true_lab(formula[None])[0]
        made = formula * strengths * rng.normal(1, _WEIGHING_ERROR, len(formula))
        found = api.match(
            model,
            target,
            batch=dict(zip(product.names, formula.tolist(), strict=True)),
            measured=product.measure(made[None], rng)[0],
        )
        advice = found.additions[0].amounts if found.additions else {}
        added = np.array([advice.get(name, 0) for name in product.names])
        mended = made + added * strengths * rng.normal(1, _WEIGHING_ERROR, len(formula))
        misses = ciede2000(target, product.true_lab(np.array([made, mended])))
        rows.append([strength, *misses, floor(product, made, target)])
    return np.array(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=40)
    parser.add_argument("--method", choices=("law", "hybrid"), default="law")
    arguments = parser.parse_args()
    print(f"{'Mean dE00':30}{'before':>8}{'after':>8}{'floor':>8}{'made worse':>12}")
    for product in PRODUCTS:
        strength, before, after, best = errors(product, arguments.batches, arguments.method).T
        for name, rows in (("all", strength > 0), ("weak", strength < 1), ("strong", strength > 1)):
            title = f"{product.title}, {name}"
            print(
                f"{title:30}{before[rows].mean():8.2f}{after[rows].mean():8.2f}{best[rows].mean():8.2f}"
                f"{f'{(after > before)[rows].sum()} of {rows.sum()}':>12}",
                flush=True,
            )


if __name__ == "__main__":
    main()
