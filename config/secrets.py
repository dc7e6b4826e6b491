"""Passwords and tokens. Each has a file of its own, so that no station file holds one."""

import os
import secrets
from contextlib import suppress
from pathlib import Path

from chromaloop.config.errors import InputError
from chromaloop.config.text import read_text

_LONGEST_FILE_BYTES = 4096


def read_secret(path: Path) -> str:
    """Reads one that somebody else has chosen, such as a server's owner."""
    secret = read_text(path, _LONGEST_FILE_BYTES).strip()
    if not (secret and secret.isprintable()):
        raise InputError(f"{path}: this must hold the password alone, on one line. Correct it.")
    return secret


def own_secret(path: Path, key: str, shortest: int) -> str:
    """Reads one of the station's own, first writing a random one if there is no file yet."""
    try:
        with (
            suppress(FileExistsError),
            os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file,
        ):
            file.write(secrets.token_urlsafe(shortest) + "\n")
    except OSError as error:
        raise InputError(f"{path}: cannot be made ({error.strerror}). Correct {key}.") from None
    secret = read_text(path, _LONGEST_FILE_BYTES).strip()
    if len(secret) < shortest or not secret.isprintable():
        raise InputError(
            f"{path}: {key} must hold one line of {shortest} characters or more. "
            "Write one, or remove the file to have one made."
        )
    return secret
