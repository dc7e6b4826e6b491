"""Writes inference/ink/law.onnx. Run it after changing the law or the colour mathematics.

python -m scripts.generate_ink_law
"""

from pathlib import Path

import ndonnx as ndx

from chromaloop.inference.export import build_graph, void_unless_finite
from chromaloop.inference.ink.law import Ink, Viewing, nearest


def trace_law() -> bytes:
    def argument(*shape: int | str) -> ndx.Array:
        return ndx.argument(shape=shape, dtype=ndx.float64)

    ink = Ink(
        paper=argument("inks", "bands"),
        solid=argument("inks", "bands"),
        surface=argument("inks", 1),
        inner=argument("inks", 1),
        density_weights=argument("inks", "bands"),
    )
    viewing = Viewing(xyz_weights=argument("bands", 3), white=argument(3))
    asked = {
        "aim": argument("rows", 3),
        "window": argument("rows", 2),
        "shift": argument("rows", 3),
    }
    which = ndx.argument(shape=("rows",), dtype=ndx.int64)
    ink_sums = ndx.sum(ndx.concat(list(ink), axis=1), axis=1, keepdims=True)
    answer = void_unless_finite(
        nearest(ink, viewing, which, **asked)._asdict(),
        ndx.take(ink_sums, which, axis=0),
        *asked.values(),
    )
    model = build_graph({**ink._asdict(), **viewing._asdict(), "which": which, **asked}, answer)
    return bytes(model.SerializeToString())


if __name__ == "__main__":
    (Path(__file__).parents[1] / "inference" / "ink" / "law.onnx").write_bytes(trace_law())
