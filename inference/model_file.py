"""Opens a model file. It may have come from anywhere, so it is checked before it is run."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar, get_args

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, ValidationError

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.errors import InputError

FORMAT_VERSION = 1
MAX_MODEL_BYTES = 64 * 2**20
FORMAT_KEY, CARD_KEY, CHECKSUM_KEY = "chromaloop.format", "chromaloop.card", "chromaloop.sha256"
BLANK_CHECKSUM = "-" * 64  # stands in the file while its checksum is taken
BATCH_ROWS = 128

_RETRAIN = "Copy it again, or make a new one with `chromaloop train`."


class Record(BaseModel):
    """Part of a card. Keys added by a later release of the same format are ignored."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Card(Record):
    """What a model says of itself. Each recipe adds its training range and validated error."""

    recipe: str
    method: str
    seed: int
    input_columns: tuple[str, ...]
    output_columns: tuple[str, ...]
    conditions: Conditions
    assumed: tuple[str, ...] = ()  # keys of `conditions` that are known to be mere defaults


CardT = TypeVar("CardT", bound=Card)


class Graph:
    """An ONNX graph in onnxruntime, on one thread. Optimising it pays only over many runs."""

    def __init__(self, content: bytes, *, optimise: bool = True) -> None:
        import onnxruntime  # only now: an operator's commands name models, but run none

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # its errors are raised as well
        if not optimise:
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        self._session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        self._outputs = [output.name for output in self._session.get_outputs()]

    def run(self, inputs: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
        return dict(zip(self._outputs, self.run_in_order(inputs), strict=True))

    def run_in_order(self, inputs: Mapping[str, NDArray[Any]]) -> list[NDArray[Any]]:
        outputs: list[NDArray[Any]] = self._session.run(self._outputs, inputs)
        return outputs

    def run_in_batches(
        self, inputs: Mapping[str, NDArray[Any]], batch_rows: int = BATCH_ROWS
    ) -> dict[str, NDArray[Any]]:
        """Runs inputs that have one entry per row in batches, so that memory stays flat."""
        rows = len(next(iter(inputs.values())))
        batches = [
            self.run({name: each[start : start + batch_rows] for name, each in inputs.items()})
            for start in range(0, max(rows, 1), batch_rows)
        ]
        return {name: np.concatenate([batch[name] for batch in batches]) for name in self._outputs}


@dataclass(frozen=True)
class ModelFile(Generic[CardT]):
    name: str
    card: CardT
    graph: Graph

    @classmethod
    def load(cls, path: Path, card_type: type[CardT], conditions: Conditions | None = None) -> Self:
        return cls.from_bytes(_content(path), path, card_type, conditions)

    @classmethod
    def from_bytes(
        cls,
        content: bytes,
        path: Path,
        card_type: type[CardT],
        conditions: Conditions | None = None,
    ) -> Self:
        card = _read_card(_checked_metadata(content, path), path, card_type)
        if conditions is not None:
            _require_conditions(card, conditions, path)
        try:
            graph = Graph(content)
        except Exception as error:  # onnxruntime's errors have no narrower base class
            raise InputError(f"{path}: onnxruntime cannot load it ({error}). {_RETRAIN}") from error
        return cls(content_name(path.name, content), card, graph)


def card_recipe(path: Path) -> str:
    """Tells an `ink` model, which `InkModel` opens, from those that `Model` does."""
    return _read_card(_checked_metadata(_content(path), path), path, Card).recipe


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def content_name(file_name: str, content: bytes) -> str:
    """A name for the journal that tells two models with one file name apart."""
    return f"{file_name}@{checksum(content)[:12]}"


def _content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(MAX_MODEL_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"{path}: cannot read the model ({error.strerror}). Check the path, or make one "
            "with `chromaloop train`."
        ) from error


def _checked_metadata(content: bytes, path: Path) -> dict[str, str]:
    from google.protobuf.message import DecodeError

    from chromaloop.inference.inspection import inspect_graph

    if len(content) > MAX_MODEL_BYTES:
        raise InputError(
            f"{path}: is larger than the {MAX_MODEL_BYTES // 2**20} MB that a model may be. "
            "Check that this is the file that `chromaloop train` wrote."
        )
    try:
        found = inspect_graph(content)
    except DecodeError as error:
        raise InputError(f"{path}: is damaged, or is not an ONNX file. {_RETRAIN}") from error
    if found.outside_data:
        raise InputError(
            f"{path}: refers to data outside the file, which is never read. Use the one "
            "self-contained file that `chromaloop train` writes."
        )
    version = found.metadata.get(FORMAT_KEY, "")
    if not (version.isdecimal() and len(version) < 10):
        raise InputError(f"{path}: is damaged, or is not a Chromaloop model. {_RETRAIN}")
    if int(version) > FORMAT_VERSION:
        raise InputError(
            f"{path}: has model format {version}, newer than the {FORMAT_VERSION} that this "
            "release reads. Upgrade Chromaloop, or train the model again with this release."
        )
    stated = found.metadata.get(CHECKSUM_KEY, BLANK_CHECKSUM)
    if checksum(content.replace(stated.encode(), BLANK_CHECKSUM.encode(), 1)) != stated:
        raise InputError(f"{path}: is damaged: its checksum does not match. {_RETRAIN}")
    if found.forbidden:
        raise InputError(
            f"{path}: uses {', '.join(sorted(found.forbidden)[:5])}, which a model may not. "
            "Make a new one with `chromaloop train`."
        )
    return found.metadata


def _read_card(metadata: Mapping[str, str], path: Path, card_type: type[CardT]) -> CardT:
    try:
        text = metadata.get(CARD_KEY, "")
        recipe = Card.model_validate_json(text).recipe
        wanted = get_args(card_type.model_fields["recipe"].annotation)  # none: any will do
        if wanted and recipe not in wanted:
            raise InputError(
                f"{path}: is a model of the recipe {recipe!r}, but "
                f"{' or '.join(map(repr, wanted))} is needed here. "
                f"Make one with `chromaloop train {'|'.join(wanted)}`."
            )
        return card_type.model_validate_json(text)
    except ValidationError as error:
        raise InputError(f"{path}: its description is damaged. {_RETRAIN}") from error


def _require_conditions(card: Card, wanted: Conditions, path: Path) -> None:
    """A machine acts on the answers, so even an assumed condition must agree."""
    differences = [
        f"{key} {value}{' (assumed)' if key in card.assumed else ''}, not {getattr(wanted, key)}"
        for key, value in asdict(card.conditions).items()
        if value != getattr(wanted, key)
    ]
    if differences:
        raise InputError(
            f"{path}: was trained for other measurement conditions ({'; '.join(differences)}). "
            "Train a model from readings taken under the conditions in use, and state them."
        )
