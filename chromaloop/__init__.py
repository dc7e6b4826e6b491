"""Closed-loop colour control for offset presses and looms."""

import os
from pathlib import Path

# Else ONNX Runtime reports its use to its maker. It reads this once, whichever library loads it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

# Where git wrote the folder links as text files (Windows), the real folders are one level up.
if Path(__file__).with_name("colorimetry").is_file():
    __path__.append(str(Path(__file__).parent.parent))
