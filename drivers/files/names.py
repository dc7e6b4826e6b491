"""The many spellings of a column's name, brought to one."""

import re
import unicodedata
from functools import lru_cache

_ALIASES = {
    alias: name
    for name, aliases in {
        "SAMPLE_ID": "ID SAMPLEID",
        "SAMPLE_NAME": "SAMPLENAME",
        "SCAN_TYPE": "SCANTYPE",
        "XYZ_X": "CIE_XYZ_X",
        "XYZ_Y": "CIE_XYZ_Y",
        "XYZ_Z": "CIE_XYZ_Z",
        "D_C": "D_RED D_CYAN DENSITY_C",
        "D_M": "D_GREEN D_MAGENTA DENSITY_M",
        "D_Y": "D_BLUE D_YELLOW DENSITY_Y",
        "D_K": "D_VIS D_V D_BLACK DENSITY_K DENSITY_V",
    }.items()
    for alias in aliases.split()
}
_LAB = re.compile(
    r"(?:CIE_?)?(?:LAB_?)?([LAB])(?:\*|_?STAR)?(?:_VALUE)?"
    r"(?:_?[(\[]((?:\d+°?_?/_?)?(?:A|C|D\d\d|FL?\d+|TL84|CWF)\b[^()]*)[)\]]|_(D[4-7]\d(?:/\d+°?)?))?"
)
_BAND = re.compile(
    r"%?(?:SPECTRAL(?:_PCT|_DEC)?|SPECTRUM|SPEC|REFLECTANCE|REFL?|WAVELENGTH|WL|[RXΛ])?%?_?(?:NM)?"
    r"_?[(\[]?([3-9]\d\d(?:[.,]\d+)?)_?(?:NM|[(\[]NM[)\]])?[)\]]?(?:_?[(\[]?(?:R?%|%R)[)\]]?)?"
)
_SPECULAR = re.compile(r"_?[(\[]SC[IE][)\]]|[_/,]+SC[IE]\b|(?<=[(\[])SC[IE][_/,]+")
_SPHERE_GEOMETRY = {"SCI": "di:8", "SCE": "de:8"}


def tidy(text: str) -> str:
    """Strips outer spaces, and gives accents and the space one spelling."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").strip()


@lru_cache(maxsize=4096)
def fold(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", tidy(name).upper())


@lru_cache(maxsize=4096)
def normalise(name: str) -> str:
    """Gives a heading its standard name: `l*` is `LAB_L`, and `SPECTRAL_NM400` is `R400`."""
    name = fold(name)
    if lab := _LAB.fullmatch(_SPECULAR.sub("", name)):
        return f"LAB_{lab[1]}"
    if nm := wavelength_nm(name):
        return f"R{nm:g}"
    return _ALIASES.get(name, name)


@lru_cache(maxsize=4096)
def wavelength_nm(name: str) -> float | None:
    band = _BAND.fullmatch(_SPECULAR.sub("", fold(name)))
    return float(band[1].replace(",", ".")) if band else None


@lru_cache(maxsize=4096)
def sphere_geometry(name: str) -> str | None:
    """What the `SCI` of `L*(SCI)` or `400nm(SCI)` stands for."""
    mark = _SPECULAR.search(fold(name))
    if mark and (wavelength_nm(name) or normalise(name).startswith("LAB_")):
        return _SPHERE_GEOMETRY[mark[0].strip("_/,()[]")]
    return None


def lab_condition(name: str) -> str:
    """The `D65` of `L*(D65)`; empty if the name says nothing."""
    lab = _LAB.fullmatch(_SPECULAR.sub("", fold(name)))
    return (lab[2] or lab[3] or "") if lab else ""
