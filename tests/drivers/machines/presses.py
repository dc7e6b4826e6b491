from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.machine import SimulatedPress


def small_press():
    """Two units of four closed keys."""
    press = SimulatedPress(builtin_inks(["K", "C"]), [[20] * 4] * 2)
    press.ducts.place(0, sweep_pct=45)
    return press
