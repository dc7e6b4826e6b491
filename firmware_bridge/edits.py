"""Tells whether a file has been edited since a run began with it."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from chromaloop.config.job import Job
from chromaloop.config.loom import LoomJob

_Job = TypeVar("_Job", Job, LoomJob)


def file_digest(path: Path | None) -> str:
    """Empty if there is no file to read."""
    with suppress(OSError):
        if path and path.is_file():
            with path.open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
    return ""


def as_edited(kept: _Job, digest: str, load: Callable[[Path], _Job]) -> _Job:
    """The journal's copy of a job serves if its file is unchanged, gone, or now another job's."""
    if file_digest(kept.path) in ("", digest):
        return kept
    edited = load(kept.path)
    return edited if edited.name == kept.name else kept
