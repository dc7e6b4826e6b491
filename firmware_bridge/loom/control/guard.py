"""The last word on everything that moves a loom. It knows limits, and nothing about colour."""

from chromaloop.drivers.machines.loom_contract import LoomSettings, LoomStatus
from chromaloop.firmware_bridge.loom.records import LoomLimits
from chromaloop.inference.cloth.layout import MOST_PER_CM

_ROUNDING_PER_CM = 1e-6
_WRONG_SCALE_RATIO = 5
_CM_PER_INCH = 2.54


def density_refusal(picks_per_cm: float, construction: tuple[float, float]) -> str | None:
    low, high = construction
    if low - _ROUNDING_PER_CM <= picks_per_cm <= high + _ROUNDING_PER_CM:
        return None
    return (
        f"{picks_per_cm:g} picks per cm is outside the job's {low:g} to {high:g}. "
        "Stay inside, or widen picks_range in the job file."
    )


def scale_refusal(
    found_per_cm: float, wanted_per_cm: float, construction: tuple[float, float] | None = None
) -> str | None:
    """Why the loom's density seems to have a wrong unit or decimal point. An unset loom reads 0.

    Give the job's `construction` if the unit is only assumed. A reading that fits it per inch, in
    tenths or whole, and not per cm, is then refused too.
    """
    low, high = sorted((found_per_cm, wanted_per_cm))
    readings = found_per_cm, found_per_cm / _CM_PER_INCH, 10 * found_per_cm / _CM_PER_INCH
    per_cm, *per_inch = (construction and not density_refusal(x, construction) for x in readings)
    if low == 0 or (high < _WRONG_SCALE_RATIO * low and (per_cm or not any(per_inch))):
        return None
    return (
        f"The loom reports {found_per_cm:g} picks per cm, far from {wanted_per_cm:g}. It may "
        "count per inch, or in other steps. Give its density_step_per_cm in [loom.map]. If the "
        "reading is right, set the density at the loom this once."
    )


def woven_refusal(picks_per_cm: float, construction: tuple[float, float]) -> str | None:
    """Why a woven density is refused: it is a decimal place away from the job's range."""
    low, high = construction
    if low / _WRONG_SCALE_RATIO < picks_per_cm < min(high * _WRONG_SCALE_RATIO, MOST_PER_CM):
        return None
    return (
        f"{picks_per_cm:g} picks per cm is too far from the job's {low:g} to {high:g} to be this "
        "cloth. Check the decimal point, and give the cloth's picks per cm."
    )


def lifts_refusal(lifts: tuple[int, ...], limits: LoomLimits) -> str | None:
    needed = max(lifts, default=0).bit_length()
    if limits.shafts is not None and needed > limits.shafts:
        return f"The draft lifts shaft {needed}, and the loom has {limits.shafts}. Load another."
    if (most := limits.driver_shafts) is not None and needed > most:
        return f"The draft lifts shaft {needed}, and the loom has at most {most}. Load another."
    return None


def loom_refusal(status: LoomStatus) -> str | None:
    if not status.remote_allowed:
        return "The loom does not allow remote changes. Allow them at its console."
    if status.state not in ("stopped", "weaving"):
        return f"The loom is in state {status.state}. Clear that first."
    return None


def settings_refusal(
    wanted: LoomSettings, weaving: LoomSettings | None, status: LoomStatus, limits: LoomLimits
) -> str | None:
    """Why the settings may not be written. `weaving` is None for a job's unlimited first step."""
    if refusal := loom_refusal(status):
        return refusal
    if not 1 <= wanted.weft_selector <= limits.selectors:
        return f"The loom has no selector {wanted.weft_selector}. Use 1 to {limits.selectors}."
    step = abs(wanted.picks_per_cm - weaving.picks_per_cm) if weaving else 0
    if not step <= limits.max_step_per_cm + _ROUNDING_PER_CM:
        return (
            f"That changes the density by {step:g} picks per cm, and [limits] allows "
            f"{limits.max_step_per_cm:g}. Go there in steps."
        )
    return None
