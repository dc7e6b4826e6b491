"""How much the first cloths measured on a new warp improve the prediction for its later ones.

    python -m benchmarks.lot_correction REFERENCE_DATA [--method law]

REFERENCE_DATA is as for benchmarks.cloth_accuracy. The Buriram colours are real, but only their Lab
is published: each becomes a smooth spectrum that the CM-700d driver reads from its simulator. The
model never saw the warp's yarn, as warp or as weft. Cloths come in the file's order, and the same
later ones are scored throughout.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.cloth_accuracy import buriram, dataset
from chromaloop.colorimetry.cielab import lab_to_xyz
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.difference import ciede2000
from chromaloop.colorimetry.readings import Floats, Spectra
from chromaloop.colorimetry.tristimulus import xyz_weights
from chromaloop.config.loom import Tolerance
from chromaloop.config.station import DriverSection
from chromaloop.drivers.instruments.contract import SpotReader
from chromaloop.drivers.registry import make_instrument
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.shade import ShadeModel
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.inference.dataset import Dataset
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import train
from chromaloop.simulators.instruments.cm700d import SimulatedCm700d
from chromaloop.simulators.looms.cloth import WAVELENGTHS_NM
from chromaloop.simulators.serial_link import SerialLink

CONDITIONS = Conditions("D65", 10, geometry="di:8")
MEASURED = (0, 1, 2, 4, 8, 12)  # of a warp's 25 cloths; the other 13 are scored
_PER_CM = 20  # not published, and so not used by the model


class Instrument(NamedTuple):
    device: SimulatedCm700d
    reader: SpotReader

    def measure(self, lab: Floats) -> Colour:
        self.device.place(smooth_spectrum(lab))
        return Colour.of(self.reader.measure(), CONDITIONS)


@contextmanager
def instrument() -> Iterator[Instrument]:
    device = SimulatedCm700d()
    with (
        SerialLink(device) as link,
        closing(make_instrument(DriverSection(driver="cm700d", port=link.port))) as reader,
    ):
        assert isinstance(reader, SpotReader)
        reader.open()
        yield Instrument(device, reader)


def smooth_spectrum(lab: Floats) -> Spectra:
    """The exponential of a weighted sum of three broad humps, by Newton's method."""
    weights = xyz_weights(WAVELENGTHS_NM, CONDITIONS.illuminant, CONDITIONS.observer)
    humps = np.exp(-0.5 * ((np.array(WAVELENGTHS_NM)[:, None] - (450, 540, 610)) / 45) ** 2)
    humps /= humps.sum(axis=1, keepdims=True)
    wanted, heights = np.log(lab_to_xyz(lab, weights.sum(axis=0))), np.zeros(3)
    for _ in range(30):
        reflectance = np.exp(humps @ heights)
        xyz = reflectance @ weights
        slopes = (weights.T * reflectance) @ humps / xyz[:, None]
        heights += np.linalg.solve(slopes, wanted - np.log(xyz)).clip(-1, 1)
    return Spectra(WAVELENGTHS_NM, reflectance[None])


def replay(data: Dataset, warp: int, bench: Instrument, method: str = "law") -> Floats:
    """The mean CIEDE2000 of the later cloths, for each count in `MEASURED`."""
    unseen = train("fabric", data.take((data.groups != warp).all(axis=1)), method)
    shade_model = ShadeModel(Model.from_bytes(unseen.onnx), None, CONDITIONS, Tolerance())
    woven = data.take(data.groups[:, 0] == warp)
    on_loom = Yarn(id="warp", colour=bench.measure(woven.inputs[0, :3]))
    swatches = [
        Swatch(
            construction=Construction(
                warp=on_loom,
                weft=Yarn(id=str(row), colour=bench.measure(weft)),
                weave="plain",
                warp_share=0.5,
                reed=_PER_CM,
                picks=_PER_CM,
            ),
            colour=bench.measure(cloth),
        )
        for row, (weft, cloth) in enumerate(zip(woven.inputs[:, 3:6], woven.outputs, strict=True))
    ]
    later = slice(MEASURED[-1], None)
    predicted = [
        [
            shade_model.predict(swatch.construction, swatches[:count]).lab
            for swatch in swatches[later]
        ]
        for count in MEASURED
    ]
    return np.asarray(ciede2000(woven.outputs[later], np.array(predicted)).mean(axis=1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference_data", type=Path)
    parser.add_argument("--method", choices=("law", "hybrid"), default="law")
    arguments = parser.parse_args()
    data = dataset("fabric", buriram(arguments.reference_data))
    with instrument() as bench:
        warps = np.unique(data.groups)
        errors = np.array([replay(data, warp, bench, arguments.method) for warp in warps])
    print(f"Cloths measured   Mean dE00 of later cloths   Warps improved, of {len(errors)}")
    for count, column in zip(MEASURED, errors.T, strict=True):
        print(f"{count:15} {column.mean():27.2f} {(column < errors[:, 0]).sum():23}")


if __name__ == "__main__":
    main()
