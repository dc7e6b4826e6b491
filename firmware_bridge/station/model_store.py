"""The station's own models: a copy of each that a run used, and the versions that it has learnt."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from filelock import FileLock
from pydantic import BaseModel, ValidationError, model_validator

from chromaloop.config.errors import InputError
from chromaloop.config.saving import save_bytes

FOLDER = "models"
FORMAT_VERSION = 1
_DIGEST_LENGTH = 16


def keep_copy(model: Path | None, data_dir: Path) -> str | None:
    """A replay needs each model as it was, and the technician will train over the original."""
    return None if model is None else _keep(model.name, model.read_bytes(), data_dir)


def _keep(name: str, content: bytes, data_dir: Path) -> str:
    """Saves a copy under its digest, and returns its path relative to `data_dir`."""
    kept = Path(FOLDER, hashlib.sha256(content).hexdigest()[:_DIGEST_LENGTH], name)
    path = data_dir / kept
    if not path.exists():
        with suppress(OSError):  # saving then tells what is wrong
            path.parent.mkdir(parents=True, exist_ok=True)
        save_bytes(path, content)
    return kept.as_posix()


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(
            f"{path}: cannot be read ({error.strerror}). Run this as the station's own user."
        ) from error


class Version(BaseModel):
    number: int
    at: str
    reason: str  # what it learnt, and how it did on held-out jobs
    files: dict[str, str]  # the models that it replaces, by name; paths count from data_dir
    rolled_back: bool = False
    newest_job: int | None = None  # for an ink model: the journal entry of the last job it saw

    @model_validator(mode="after")
    def _fill_newest_job(self) -> Self:
        """Release 0.1.0 stored it only as the end of `reason`."""
        if "newest_job" not in self.model_fields_set:
            said = re.search(r"Jobs up to journal entry (\d+)\.$", self.reason)
            self.newest_job = int(said[1]) if said else None
        return self


class _Ledger(BaseModel):
    format: int = FORMAT_VERSION
    versions: list[Version] = []


class LearntModels:
    """Every version of the learnt models. A name's newest that is not rolled back is live."""

    def __init__(self, data_dir: Path) -> None:
        self._data_dir, self._path = data_dir, data_dir / FOLDER / "versions.json"

    def versions(self) -> list[Version]:
        try:
            ledger = _Ledger.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return []
        except (OSError, ValidationError):
            raise InputError(
                f"{self._path}: it cannot be read. Restore it from a backup, or move it aside: "
                "the station then learns again from its journal."
            ) from None
        if ledger.format > FORMAT_VERSION:
            raise InputError(f"{self._path}: a newer release wrote it. Upgrade Chromaloop.")
        return ledger.versions

    def live(self) -> dict[str, Path]:
        current = [version for version in self.versions() if not version.rolled_back]
        return {name: self._data_dir / path for v in current for name, path in v.files.items()}

    def contents(self, only: Collection[str] | None = None) -> Iterator[tuple[str, bytes]]:
        """The whole store, or only some models, by path from `data_dir`.

        Versions come before the models they name.
        """
        for pattern in (self._path.name, "*-tried.txt", f"{'[0-9a-f]' * _DIGEST_LENGTH}/*"):
            for path in sorted(self._path.parent.glob(pattern)):
                name = path.relative_to(self._data_dir).as_posix()
                is_draft = path.match(".*.tmp")  # a save that is under way, or was cut short
                if not is_draft and (only is None or name in only):
                    yield name, _read(path)

    def publish(
        self, models: Mapping[str, bytes], reason: str, newest_job: int | None = None
    ) -> Version:
        files = {name: _keep(name, content, self._data_dir) for name, content in models.items()}
        at = datetime.now(UTC).isoformat(timespec="seconds")
        with self._editing() as versions:
            versions.append(
                Version(
                    number=len(versions) + 1,
                    at=at,
                    reason=reason,
                    files=files,
                    newest_job=newest_job,
                )
            )
        return versions[-1]

    def roll_back(self) -> Version:
        """Withdraws the newest live version."""
        if all(version.rolled_back for version in self.versions()):
            raise InputError(f"{self._data_dir}: no learnt model is live. Nothing was changed.")
        with self._editing() as versions:
            newest = next(version for version in reversed(versions) if not version.rolled_back)
            newest.rolled_back = True
        return newest

    @contextmanager
    def _editing(self) -> Iterator[list[Version]]:
        with FileLock(self._path.with_suffix(".lock")):
            versions = self.versions()
            yield versions
            save_bytes(self._path, _Ledger(versions=versions).model_dump_json(indent=1).encode())
