"""Has Pillow decode a few strips of compressed rows, by giving them a TIFF header of their own."""

import io
import struct
from collections.abc import Mapping, Sequence
from itertools import accumulate

from PIL import Image
from PIL.ExifTags import Base as Tag

_LONG = 4
_HEADER_BYTES = 8


def decode_strips(strips: Sequence[bytes], tags: Mapping[int, int]) -> Image.Image:
    """Raises what Pillow raises."""
    sizes = [len(strip) for strip in strips]
    *offsets, end = accumulate(sizes, initial=_HEADER_BYTES)
    lists = struct.pack(f"<{2 * len(strips)}I", *offsets, *sizes)
    entries = {tag: (1, value) for tag, value in tags.items()}
    # A single value stands in its entry; several stand elsewhere, and the entry says where.
    several = len(strips) > 1
    entries[Tag.StripOffsets] = (len(strips), end if several else offsets[0])
    entries[Tag.StripByteCounts] = (len(strips), end + len(lists) // 2 if several else sizes[0])
    pieces = [
        struct.pack("<2sHI", b"II", 42, end + len(lists)),
        *strips,
        lists,
        struct.pack("<H", len(entries)),
        *(struct.pack("<HHII", tag, _LONG, *entries[tag]) for tag in sorted(entries)),
        bytes(4),
    ]
    image = Image.open(io.BytesIO(b"".join(pieces)), formats=["TIFF"])
    image.load()
    return image
