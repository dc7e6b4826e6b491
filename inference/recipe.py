"""How a table recipe reads its columns and fits its law."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Protocol, cast
from weakref import WeakKeyDictionary

from chromaloop.colorimetry.arrays import Array
from chromaloop.colorimetry.readings import Floats
from chromaloop.inference.card import ModelCard
from chromaloop.inference.dataset import Columns, Dataset, TableOptions

if TYPE_CHECKING:
    import ndonnx as ndx


class Fitted(Protocol):
    """A fitted model, from float64 inputs (rows, n) to float64 outputs (rows, m)."""

    def predict(self, inputs: Floats) -> Floats: ...

    def trace(self, inputs: "ndx.Array") -> "ndx.Array":
        """The same sums as `predict`, for export."""


class Law(Fitted, Protocol):
    def features(self, inputs: Array, predicted: Array) -> Array:
        """What the forest on the law's misses may look at."""


class Limits(Protocol):
    """What a recipe's training rows never went beyond, apart from each input's range."""

    def excess(self, inputs: "ndx.Array") -> Any:
        """(rows, 1): 0 within the limits; else the share by which the error bound widens."""


class Reader(Protocol):
    """Reads a recipe's tables, with numpy alone."""

    def read_training(self, columns: Columns, options: TableOptions) -> Dataset: ...

    def read_inputs(self, columns: Columns, card: ModelCard) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Fitting:
    """A recipe's methods. Each has its law, the hybrid of that law, and the published forest."""

    fit_law: Callable[[Dataset, int], Law]  # from rows and a seed
    forest_grid: Mapping[str, Sequence[Any]]  # the published search, by scikit-learn's names
    random_folds: Sequence[int]  # the number of folds in each random split of a comparison
    published_features: Callable[[Any], Any] = lambda inputs: inputs
    lab_inputs: Sequence[str] = ()  # the inputs that are in CIELAB units
    other_methods: Mapping[str, Callable[[Dataset, int], Fitted]] = field(default_factory=dict)
    limits: Callable[[Dataset], Limits] | None = None
    can_test_forest: Callable[[Dataset], bool] = lambda data: True  # on rows like those to come
    # A shorter fit, if one is near enough for the trials that choose the forest's shape.
    fit_rough_law: Callable[[Dataset, int], Law] | None = None

    @property
    def methods(self) -> tuple[str, ...]:
        return ("hybrid", "law", "forest", *self.other_methods)


def reader(recipe: str) -> Reader:
    return cast(Reader, resolve_name(f"chromaloop.inference.{recipe}.table"))


def fitting(recipe: str) -> Fitting:
    """Imported only now, because it brings scipy and scikit-learn."""
    return cast(Fitting, resolve_name(f"chromaloop.inference.{recipe}.fitting:FITTING"))


_LAWS: WeakKeyDictionary[Dataset, dict[object, Law]] = WeakKeyDictionary()


def fitted_law(recipe: Fitting, data: Dataset, seed: int) -> Law:
    """Fits the law once for a table, since the search for odd rows and training both need it."""
    laws, key = _LAWS.setdefault(data, {}), (recipe.fit_law, seed)
    if key not in laws:
        laws[key] = recipe.fit_law(data, seed)
    return laws[key]
