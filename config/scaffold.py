"""Writes the shipped, commented files of a station."""

from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path

from chromaloop.config.errors import InputError

_FILES = {"press": ("station.toml", "job.toml"), "loom": ("station.toml", "job.toml", "yarns.csv")}


def template(kind: str, name: str) -> bytes:
    return (files("chromaloop.config") / "templates" / kind / name).read_bytes()


def write_templates(kind: str, folder: Path, more: Mapping[str, bytes] = {}) -> list[Path]:
    contents = {name: template(kind, name) for name in _FILES[kind]}
    return write_new(folder, {**contents, **more}, "scans" if kind == "press" else "")


def write_new(folder: Path, contents: Mapping[str, bytes], subfolder: str = "") -> list[Path]:
    """Writes all the files or none, and never replaces one."""
    written: list[Path] = []
    try:
        (folder / subfolder).mkdir(parents=True, exist_ok=True)
        for name, content in contents.items():
            with (folder / name).open("xb") as file:
                written.append(folder / name)
                file.write(content)
    except OSError as error:
        for path in written:
            path.unlink()
        raise InputError(
            f"{error.filename or folder}: {error.strerror}. No file was written or replaced. "
            "Choose another folder, or move what is in the way."
        ) from None
    return written
