"""Writing files so that each appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from chromaloop.config.errors import InputError


def save_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def check_output(path: Path, suffix: str, *inputs: object) -> None:
    """Refuses, before any work is done, a name that cannot be written or would cost a file."""
    with _draft_of(path) as draft:
        draft.touch()
    refuse_to_overwrite(path, *inputs)
    # With no suffix, a name claims no format, but nothing tells what an existing file holds.
    if path.suffix.lower() != suffix and (path.suffix or path.exists()):
        raise InputError(f"{path}: would be written as {suffix[1:].upper()}. End it in {suffix}.")


def refuse_to_overwrite(out: Path, *inputs: object) -> None:
    """Inputs that are not files' names are passed over."""
    for each in inputs:
        with suppress(OSError):  # one of the two is not there
            if isinstance(each, str | os.PathLike) and out.samefile(each):
                raise InputError(
                    f"{out}: is also an input, and would be lost. Choose another name."
                )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    target = path.resolve()
    with _draft_of(path) as draft:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            draft.chmod(target.stat().st_mode)
        draft.replace(target)
        sync_folder(target.parent)


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    target = path.resolve()
    draft = target.parent / f".{target.name}.{os.getpid()}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"{path}: is not an ordinary file. Name a file to write.")
        yield draft
    except OSError as error:
        raise InputError(
            f"{path}: cannot be written ({error.strerror}). "
            "Check the folder, and close the file in any other program."
        ) from error
    finally:
        with suppress(OSError):
            draft.unlink()


def sync_folder(folder: Path) -> None:
    """Or a power cut could lose a file's new name, which its folder keeps."""
    with suppress(OSError):  # Windows and some shares cannot
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
