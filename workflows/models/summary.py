"""Lines and tables of text that describe a model or a match."""

from collections.abc import Iterable, Sequence

from chromaloop.colorimetry.conditions import Conditions
from chromaloop.config.messages import named
from chromaloop.config.text import without_controls
from chromaloop.inference.card import ModelCard, Validation

TRUST_HEADINGS = ("90 % bound", "in domain")

_OPTIONS = {"density_status": "status", "density_base": "density-base"}


def printable(lines: Sequence[str]) -> str:
    """Names come from people's tables, and must not steer the terminal."""
    return "\n".join(map(without_controls, lines))


def row_name(line: int, name: str | None) -> str:
    return f"line {line} (id {name[:40]})" if name else f"line {line}"


def aligned(rows: Sequence[Sequence[str]], labels: int = 1) -> list[str]:
    """The first `labels` columns to the left, and the figures to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if position < labels else cell.rjust(width)
            for position, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in rows
    ]


def conditions_text(under: Conditions) -> str:
    sphere = "" if under.geometry == "45:0" else f", {under.geometry}"
    return (
        f"{under.illuminant}/{under.observer}, {under.condition}, {under.backing} backing{sphere}"
    )


def assumptions(under: Conditions, assumed: Iterable[str]) -> list[str]:
    """Lists the assumed conditions, each as the option that would state it."""
    options = [named(_OPTIONS.get(key, key), getattr(under, key)) for key in assumed]
    return [f"Assumed, since no other was stated: {', '.join(options)}"] if options else []


def validation_lines(card: ModelCard) -> list[str]:
    checks = card.checks()
    lines = [f"Inputs: {', '.join(card.input_columns)}"]
    if card.forest:
        lines.append(f"Forest: {card.forest.trees} trees, {card.forest.leaves} leaves")
    elif card.method == "hybrid":
        lines.append("Forest: none, since none was shown to improve on the law")
    lines += _colour_errors(checks) if card.is_colour else _property_errors(checks)
    covered = (f"{100 * check.coverage:.0f} % ({name})" for name, check in checks.items())
    lines.append(f"Within the 90 % error bound: {', '.join(covered)}")
    if not card.held_out_groups:
        lines.append(
            f"No {card.group_name} could be held out, so the error on a new one is not known."
        )
    if (mixed := card.details.get("few_mixtures")) is not None:
        lines.append(
            f"Mixtures were not validated apart, since the table has only {mixed}. Measure more."
            if mixed
            else "No mixture was validated: no row has two colorants. Every mixture is "
            "outside the domain. Measure some, and train again."
        )
    return lines


def _colour_errors(checks: dict[str, Validation]) -> list[str]:
    rows = [["CIEDE2000", "mean", "median", "90 %", "95 %", "max"]]
    for name, check in checks.items():
        spread = check.errors["dE00"]
        figures = spread.mean, spread.median, spread.p90, spread.p95, spread.max
        rows.append([name, *(f"{figure:.2f}" for figure in figures)])
    return aligned(rows)


def _property_errors(checks: dict[str, Validation]) -> list[str]:
    rows = [["output", "tested on", "RMSE", "MAE", "R2"]]
    for output in checks["random folds"].outputs:
        for name, check in checks.items():
            score = check.outputs[output]
            r2 = "-" if score.r2 is None else f"{score.r2:.3f}"
            rows.append([output, name, f"{score.rmse:.4g}", f"{score.mae:.4g}", r2])
    return aligned(rows, labels=2)


def domain_caution(in_domain: bool) -> list[str]:
    return (
        [] if in_domain else ["This lies outside the model's domain: nothing like it was tested."]
    )


def named_values(values: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:g}" for name, value in values.items())


def trust_cells(error_bound: float, in_domain: bool, places: int = 2) -> list[str]:
    """Gives the cells that stand under `TRUST_HEADINGS`."""
    return [f"{error_bound:.{places}f}", "yes" if in_domain else "no"]
