"""Prepress files of our own making."""

import base64
import io
from itertools import groupby

import numpy as np
from PIL import Image

# Rows from the top. No flip or turn leaves it alike.
INK = np.zeros((8, 20))
INK[:, :5], INK[:4, 5:10], INK[:2, 10:15] = 1, 1, 1
COLUMNS = INK.mean(axis=0)


def run_lengths(data):
    coded = b""
    for value, run in groupby(data):
        for count in map(len, np.array_split(run := list(run), -(-len(run) // 128))):
            coded += bytes([257 - count if count > 1 else 0, value])
    return coded + b"\x80"


def jpeg(samples):
    saved = io.BytesIO()
    if samples.ndim == 3:  # Pillow inverts CMYK as it saves
        image = Image.frombytes("CMYK", samples.shape[1::-1], (~samples).tobytes())
    else:
        image = Image.fromarray(samples)
    image.save(saved, "JPEG", quality=100)
    return saved.getvalue()


def fax(black_runs, compression):
    saved = io.BytesIO()
    Image.fromarray(black_runs).save(saved, "TIFF", compression=compression)
    tags = Image.open(saved).tag_v2
    return saved.getvalue()[tags[273][0] :][: tags[279][0]]


ENCODINGS = {
    "Binary": lambda data: data,
    "ASCIIHexDecode": lambda data: data.hex("\n", 30).encode() + b">",
    "ASCII85Decode": lambda data: base64.a85encode(data, wrapcol=60) + b"~>",
}
COMPRESSIONS = {
    "None": lambda samples: samples.tobytes(),
    "RunLengthDecode": lambda samples: run_lengths(samples.tobytes()),
    "DCTDecode": jpeg,
}


def grey(ink):
    return np.round(255 * (1 - ink)).astype(np.uint8)


def preview(samples, encoding="Binary", compression="None", data=None, newline="\n", **attributes):
    height, width = samples.shape[:2]
    attributes = {
        "Width": width,
        "Height": height,
        "BitsPerComp": 8,
        "Components": samples.size // (width * height),
        "Matrix": f"[{width} 0 0 -{height} 0 {height}]",
        "Encoding": f"/{encoding}",
        "Compression": f"/{compression}",
    } | attributes
    lines = [f"/CIP3PreviewImage{key} {value} def" for key, value in attributes.items()]
    data = COMPRESSIONS[compression](samples) if data is None else data
    head = newline.join([*lines, "CIP3PreviewImage", ""])
    return head.encode() + ENCODINGS[encoding](data) + newline.encode()


def block(kind, *content, newline="\n"):
    pieces = [f"CIP3Begin{kind}", *content, f"CIP3End{kind}"]
    return b"".join(p if isinstance(p, bytes) else (p + newline).encode() for p in pieces)


def side(previews, kind="Front", more="", newline="\n"):
    names = " ".join(f"({name})" for name in previews)
    separations = [block("Separation", one, newline=newline) for one in previews.values()]
    images = block("PreviewImage", *separations, newline=newline)
    return block(kind, f"/CIP3AdmSeparationNames [{names}] def", more, images, newline=newline)


def ppf(*sides, name="A", extent="13 cm 100 mm", newline="\n"):
    attributes = f"/CIP3AdmSheetName ({name}) def /CIP3AdmPSExtent [{extent}] def"
    head = f"%!PS-Adobe-3.0{newline}%%CIP3-File Version 3.0{newline}".encode()
    return head + block("Sheet", attributes, *sides, newline=newline) + b"%%CIP3EndOfFile"


def jdf(forms, zone_width=92.125984, height=2012.598425):
    """`forms` has each ink's shares, by sheet and side."""
    text = f'<JDF><ResourcePool><InkZoneProfile ZoneWidth="{zone_width}" ZoneHeight="{height}">\n'
    for (sheet, side), inks in forms.items():
        text += f'<InkZoneProfile SheetName="{sheet}"><InkZoneProfile Side="{side}">\n'
        for ink, shares in inks.items():
            values = " ".join(map(str, shares))
            text += f'<InkZoneProfile Separation="{ink}" ZoneSettingsX="{values}"/>\n'
        text += "</InkZoneProfile></InkZoneProfile>\n"
    return text + "</InkZoneProfile></ResourcePool></JDF>\n"


def plate(path, ink=INK, mode="L", **options):
    """130 mm wide."""
    dpi = ink.shape[1] / 130 * 25.4
    Image.fromarray(grey(ink)).convert(mode).save(path, **{"dpi": (dpi, dpi)} | options)
    return path
