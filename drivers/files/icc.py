"""An ICC profile of a printing condition, as a function from CMYK to Lab."""

import struct
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from chromaloop.colorimetry.readings import Floats
from chromaloop.config.errors import InputError

_ABSOLUTE_INTENT = 3
_TAG_TABLE = 132
_MAX_TAGS = 1000
_REMEDY = "Give the CMYK output profile of the printing condition, or its characterisation data."


def is_profile(content: bytes) -> bool:
    return content[36:40] == b"acsp"


@dataclass(frozen=True, eq=False)
class Profile:
    source: str
    content: bytes
    inks: tuple[str, ...] = ("C", "M", "Y", "K")

    def __post_init__(self) -> None:
        kind, space = self.content[12:16], self.content[16:20]
        if kind == b"link":
            raise InputError(f"{self.source}: is a device link, which holds no colours. {_REMEDY}")
        if space != b"CMYK":
            name = "".join(filter(str.isalnum, space.decode("ascii", "ignore")))
            raise InputError(f"{self.source}: is a profile for {name}, not for CMYK. {_REMEDY}")
        if int.from_bytes(self.content[:4]) > len(self.content):
            raise InputError(f"{self.source}: this profile is cut short. Copy it again.")

    def lab_at(self, tones_pct: Floats) -> Floats:
        """Absolute Lab, for D50 and 2 degrees, of rows of CMYK."""
        try:
            import imagecodecs
        except ImportError:
            raise InputError(
                f"{self.source}: reading an ICC profile needs the extra icc. Install it with "
                "pip install 'chromaloop[icc]', or give the characterisation data instead."
            ) from None
        try:
            lab = imagecodecs.cms_transform(
                np.ascontiguousarray(tones_pct, dtype=float)[None],
                self.content,
                imagecodecs.cms_profile("lab4"),
                colorspace="cmyk",
                outcolorspace="lab",
                outdtype="float64",
                intent=_ABSOLUTE_INTENT,
            )
        except imagecodecs.CmsError:
            raise InputError(
                f"{self.source}: this profile is damaged, or has no table from CMYK to colour. "
                + _REMEDY
            ) from None
        return np.asarray(lab).reshape(-1, 3)

    def characterisation(self) -> bytes:
        """The measurement file that the profile was made from, if it carries one."""
        with suppress(struct.error):
            [count] = struct.unpack_from(">I", self.content, _TAG_TABLE - 4)
            for tag in range(min(count, _MAX_TAGS)):
                name, start, size = struct.unpack_from(">4sII", self.content, _TAG_TABLE + 12 * tag)
                if name == b"targ":
                    return self.content[start + 8 : start + size].rstrip(b"\0")
        return b""
