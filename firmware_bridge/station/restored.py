"""The journal names a job's files by absolute paths. A backup says where it has put them."""

from collections.abc import Iterator, MutableMapping
from copy import deepcopy
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from chromaloop.config.aims import built_in_name
from chromaloop.config.errors import InputError
from chromaloop.config.loom import LoomStation
from chromaloop.config.messages import phrase
from chromaloop.config.station import Station

FILE_NAME = "restored.json"
Tables = MutableMapping[str, Any]


class Restored(BaseModel):
    """Where a restore put the station's files, relative to the station file's folder."""

    run: int = 0  # the entry that began the last run. Later runs name the restored files
    places: dict[str, str] = {}  # of that run's files, by their paths in the journal
    job_folders: list[str] = []  # so that the next backup finds them


def named_files(job: Tables) -> Iterator[tuple[Tables, str]]:
    """The table and key of each path in a press's or a loom's job."""
    keys = [(job, key) for key in ("model", "yarn_model", "draft", "correct_for_paper")]
    if not built_in_name(str(job.get("aim"))):
        keys.append((job, "aim"))
    keys.append((job.get("prepress", {}), "source"))
    for ink in _tables_in(job.get("inks")):
        keys += [(table, "standard") for table in (ink, *_tables_in(ink))]
    for table, key in keys:
        if isinstance(table, MutableMapping) and isinstance(table.get(key), str):
            yield table, key


def _tables_in(table: object) -> list[Tables]:
    values = table.values() if isinstance(table, MutableMapping) else ()
    return [value for value in values if isinstance(value, MutableMapping)]


def as_restored(
    station: Station | LoomStation, run: int, job: Tables, job_path: str
) -> tuple[Tables, Path]:
    """A run's job and the path of its file, with each file where it lies now."""
    restored = read_restored(station.data_dir)
    places = restored.places if restored.run == run else {}

    def now(path: str) -> Path:
        old, new = Path(path), station.path.absolute().parent / places.get(path, path)
        # Whoever restored only the data folder still has the old files.
        return new if path in places and (new.exists() or not old.exists()) else old

    job = deepcopy(job)
    for table, key in named_files(job):
        table[key] = str(now(table[key]))
    return job, now(job_path)


def read_restored(data_dir: Path) -> Restored:
    """Empty for a station that was never restored."""
    path = data_dir / FILE_NAME
    try:
        return Restored.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Restored()
    except (OSError, ValidationError):
        raise InputError(
            f"{path}: it cannot be read. Unpack it from the backup again, or delete it and name "
            + phrase("the job with {job}.")
        ) from None
