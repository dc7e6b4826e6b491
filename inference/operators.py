"""Sums that run on numpy and export as one operator each.

ndonnx guards its own against empty arrays, which is slow to trace and to run.
"""

from typing import Any

import numpy as np

from chromaloop.colorimetry.arrays import Array, namespace
from chromaloop.colorimetry.readings import Floats


def product(rows: Array, matrix: Floats) -> Any:
    """Computes `rows @ matrix`."""
    return rows @ matrix if isinstance(rows, np.ndarray) else _traced("matmul", rows, matrix)


def affine(rows: Array, matrix: Floats, offset: Any) -> Any:
    """Computes `rows @ matrix + offset` in float64."""
    if isinstance(rows, np.ndarray):
        return rows @ matrix + offset
    return _traced("gemm", rows, matrix, offset)


def row_min(rows: Array) -> Any:
    """(rows, 1)."""
    if isinstance(rows, np.ndarray):
        return rows.min(axis=1, keepdims=True)
    return _traced("reduce_min", rows, np.array([1]))


def row_max(rows: Array) -> Any:
    """(rows,)."""
    if isinstance(rows, np.ndarray):
        return rows.max(axis=1)
    return _traced("reduce_max", rows, np.array([1]), keepdims=0)


def _traced(operator: str, *terms: Any, **attributes: int) -> Any:
    from spox.opset.ai.onnx import v20  # slow to import, and numpy's sums do not need it

    xp = namespace(*terms)
    inputs = (xp.asarray(each).unwrap_spox() for each in terms)
    return xp.asarray(getattr(v20, operator)(*inputs, **attributes))
