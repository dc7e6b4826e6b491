"""Reads a table of yarns and the cloths woven from them, for either recipe."""

from collections.abc import Sequence

import numpy as np

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.readings import Floats
from chromaloop.config.messages import phrase
from chromaloop.config.text import folded
from chromaloop.inference.card import ModelCard
from chromaloop.inference.cloth.layout import (
    CLOTH,
    DENSITIES,
    MOST_PER_CM,
    SHARE,
    WARP,
    WEAVES,
    WEFT,
    YARN,
)
from chromaloop.inference.cloth.yarns import distinct_yarns
from chromaloop.inference.colours import lab_of
from chromaloop.inference.dataset import (
    Columns,
    Dataset,
    Ints,
    TableOptions,
    finite,
    named_groups,
)

Colour = tuple[str, str, str]  # the names of its columns

_WEAVE = "weave"
_YARN_NAMES = ("id", "name", "yarn", "sample_name", "yarn_id", "yarn_code", "yarn_name", "code")
_LAB_RANGE = ((0, -200, -200), (150, 200, 200))
_MOST_LEVELS = 12


def yarn_colours(columns: Columns) -> tuple[Colour, ...]:
    """Warp and weft, or one yarn for both."""
    if _mentions(columns, WARP + WEFT):
        return WARP, WEFT
    if _mentions(columns, YARN):
        return (YARN,)
    raise columns.error(
        f"has no yarn colours. Add the columns {', '.join(WARP + WEFT)}; "
        f"or {', '.join(YARN)} if warp and weft are one yarn. If the columns warp and weft "
        + phrase("hold yarn ids, name the table of those yarns with {stock}.")
    )


def read_dataset(
    columns: Columns, options: TableOptions, given: Sequence[Colour], wanted: Colour
) -> Dataset:
    colours = {names: _colour(columns, names, options.conditions) for names in (*given, wanted)}
    construction = {SHARE: _warp_share(columns)}
    construction |= {name: _density(columns, name) for name in DENSITIES if name in columns}
    # Backward, a forest can memorise its answers, so what must be unseen is the yarn sought.
    yarns = [lab for names, lab in colours.items() if names != CLOTH]
    return Dataset(
        inputs=np.column_stack([*(colours[names] for names in given), *construction.values()]),
        input_names=(*(name for names in given for name in names), *construction),
        outputs=colours[wanted],
        output_names=wanted,
        is_colour=True,
        conditions=options.conditions,
        groups=named_groups(columns, options.group)[:, None]
        if options.group
        else _yarn_groups(yarns if wanted == CLOTH else yarns[-1:]),
        group_name=options.group or "yarn",
        details={
            "names_weave": _names_weave(columns),
            "levels": {name: _levels(values) for name, values in construction.items()},
        },
    )


def read_given(columns: Columns, card: ModelCard, colours: Sequence[Colour]) -> Floats:
    """Reads these colours, then the construction that the model was trained with."""
    if card.details["names_weave"] and not _names_weave(columns):
        raise columns.error(f"names no weave, which the model needs. Add {_WEAVE} or {SHARE}.")
    return np.column_stack(
        [
            *(_colour(columns, names, card.conditions) for names in colours),
            _warp_share(columns),
            *(_density(columns, name) for name in DENSITIES if name in card.input_columns),
        ]
    )


def read_stock(
    columns: Columns, conditions: Conditions, ids: Sequence[str] | None = None
) -> dict[str, Floats]:
    """Yarns by name, from `id` or `name`, and `L a b`, spectra or `yarn_L yarn_a yarn_b`."""
    column = None
    if ids is None:
        column = next((name for name in _YARN_NAMES if name in columns), None)
        if column is None:
            raise columns.error("does not name its yarns. Add the column id.")
        ids = columns.texts(column)
    labs = _colour(columns, YARN if _mentions(columns, YARN) else CLOTH, conditions)
    stock: dict[str, Floats] = {}
    for row, (name, lab) in enumerate(zip(ids, labs, strict=True)):
        if not name or name in stock:
            fault = f"{name[:40]!r} is listed twice" if name else "the yarn has no name"
            raise columns.error(f"{fault}. Give each yarn a name of its own.", row, column)
        stock[name] = lab
    return stock


def _mentions(columns: Columns, names: Sequence[str]) -> bool:
    return any(_spelling(columns, name) in columns for name in names)


def _spelling(columns: Columns, name: str) -> str:
    return f"{name}*" if name not in columns and f"{name}*" in columns else name


def _colour(columns: Columns, names: Colour, conditions: Conditions) -> Floats:
    if names == CLOTH:
        return _measured(columns, conditions)
    spelt = [_spelling(columns, name) for name in names]
    lab = finite(columns, spelt)
    lowest, highest = _LAB_RANGE
    for row, channel in np.argwhere((lab < lowest) | (lab > highest))[:1].tolist():
        message = f"no yarn measures {lab[row, channel]:g}. Check the scale and decimal marks."
        raise columns.error(message, row, spelt[channel])
    return lab


def _measured(columns: Columns, conditions: Conditions) -> Floats:
    readings = columns.readings()
    if readings.spectra is None and readings.lab is None:
        raise columns.error("has no colours. Add the columns L, a and b, or spectra.")
    lab = lab_of(readings, conditions)
    if (missing := ~np.isfinite(lab).all(axis=1)).any():
        message = "the colour is missing or not finite. Fill it in, or remove the row."
        raise columns.error(message, int(missing.argmax()))
    return lab


def _names_weave(columns: Columns) -> bool:
    return _WEAVE in columns or SHARE in columns


def _warp_share(columns: Columns) -> Floats:
    """A row's own share outranks its weave's. A table with neither column is of plain weave."""
    if _WEAVE not in columns:
        if SHARE not in columns:
            return np.full(len(columns), WEAVES["plain"])
        shares = finite(columns, [SHARE])[:, 0]
    else:
        texts = columns.texts(_WEAVE)
        known = {text: WEAVES.get(folded(text), np.nan) for text in set(texts)}
        shares = np.array([known[text] for text in texts])
        if SHARE in columns:
            own = columns.numbers(SHARE)
            shares = np.where(np.isnan(own), shares, own)
        for row in np.flatnonzero(np.isnan(shares))[:1].tolist():
            fault = f"{texts[row][:40]!r} is no known weave" if texts[row] else "the cell is empty"
            raise columns.error(f"{fault}. Use {', '.join(WEAVES)}, or give {SHARE}.", row, _WEAVE)
    for row in np.flatnonzero((shares < 0) | (shares > 1))[:1].tolist():
        message = f"{shares[row]:g} is no share. Give it from 0 to 1, such as 0.75 for a 3/1 twill."
        raise columns.error(message, row, SHARE)
    return shares


def _density(columns: Columns, name: str) -> Floats:
    values = finite(columns, [name])[:, 0]
    for row in np.flatnonzero((values <= 0) | (values > MOST_PER_CM))[:1].tolist():
        raise columns.error(f"no cloth has {values[row]:g}. Give threads per cm.", row, name)
    return values


def _levels(values: Floats) -> list[float]:
    """The settings that were woven, or an even choice of them, for `match` to try."""
    woven = np.unique(values)
    chosen = np.linspace(0, len(woven) - 1, min(len(woven), _MOST_LEVELS)).round().astype(int)
    return [float(level) for level in woven[chosen]]


def _yarn_groups(yarns: Sequence[Floats]) -> Ints:
    return distinct_yarns(np.vstack(yarns))[1].reshape(len(yarns), -1).T
