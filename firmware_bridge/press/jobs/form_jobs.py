"""A job file for a form, from the technician's template."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit

from chromaloop.config.errors import InputError
from chromaloop.config.job import SIDES, Job, JobSource
from chromaloop.config.loading import read_toml, validated
from chromaloop.config.resolving import resolve, scanned_units
from chromaloop.config.saving import save_bytes
from chromaloop.config.schema import MAX_NAME_LENGTH
from chromaloop.config.setup import LEAST_COVERAGE_PCT
from chromaloop.config.station import Station
from chromaloop.drivers.files.prepress import plates
from chromaloop.drivers.files.prepress.form import Form, plain_name
from chromaloop.firmware_bridge.press.jobs.coverage import separation_for, with_form
from chromaloop.firmware_bridge.press.jobs.resolving import read_aims, resolve_job

_SEAL = "# Made by the hot folder, which leaves it alone once it is edited. {}\n"


def load_template(station: Station, path: Path) -> dict[str, Any]:
    """A job's tables, less what each form supplies. Its paths hold from any folder."""
    tables = read_toml(path)
    own = tables.get("prepress", {})
    source = {"source": "."} | own if isinstance(own, dict) else own
    job = validated({"name": "Template"} | tables | {"prepress": source}, path, Job)
    for one_sided in job.by_side():
        resolve(station, one_sided, read_aims(station, one_sided))
    if any(t.coverage_pct is not None for ink in job.inks.values() for t in ink.tables().values()):
        raise InputError(f"{path}: its coverage_pct would replace every form's own. Remove it.")
    kept = job.model_dump(mode="json", exclude_unset=True, exclude={"name"})
    return kept | {"prepress": {key: own[key] for key in ("separations", "ignore") if key in own}}


def forms_by_job(template: dict[str, Any], forms: Sequence[Form]) -> list[list[Form]]:
    """Each form is a job, unless the template controls both sides and its sheet has ink on both."""
    inked = {(form.sheet, form.side): form for form in forms if _is_inked(form)}
    jobs = []
    for form in forms:
        pair = [inked[form.sheet, side] for side in SIDES if (form.sheet, side) in inked]
        if template.get("side") != "both" or len(pair) < 2 or not form.side:
            jobs.append([form])
        elif form.side == "front":
            jobs.append(pair)
    return jobs


def _is_inked(form: Form) -> bool:
    return any(100 * each.shares.max() >= LEAST_COVERAGE_PCT for each in form.separations)


def make_job(
    station: Station, template: dict[str, Any], source: Path, forms: Sequence[Form], folder: Path
) -> str | None:
    """Makes the job of one form, or of a front and its back, and says what it made, if anything.

    A job that needs a person's hand is made all the same.
    """
    form = replace(forms[0], side=None) if len(forms) > 1 else forms[0]
    is_plate = source.suffix.lower() in plates.SUFFIXES
    label = form.label[-MAX_NAME_LENGTH // 2 :]
    stem = "" if is_plate else plain_name(source.stem)[: MAX_NAME_LENGTH // 2 - 2]
    name = plain_name(", ".join(filter(None, (stem, label)))) or "Plates"
    identity = repr(("" if is_plate else source.name, form.sheet, form.side))
    words = re.findall(r"[^\W_]+", name[:50])
    path = folder / f"{'-'.join([*words, _digest(identity)[:8]])}.toml"

    place = {"source": str(source), "sheet": form.sheet, "side": form.side}
    named = {key: value for key, value in place.items() if value} | template["prepress"]
    tables = {"name": name} | template | {"prepress": named}
    if template.get("back_units") and form.side:
        tables["side"] = form.side
    job, lacks = validated(tables, path, Job), ""
    settings = JobSource.model_validate(named)
    # A form that names no side goes with no unit of a job that has two.
    sides = zip(job.by_side(), forms, strict=True) if len(job.by_side()) == len(forms) else ()
    printed = [(each, scanned_units(station, one_sided)) for one_sided, each in sides]
    if idle := [
        unit.index + 1
        for each, units in printed
        for unit in units
        if not separation_for(unit.ink, settings, each)
    ]:
        job = validated(tables | {"unused_units": sorted({*job.unused_units, *idle})}, path, Job)
    try:
        for each, units in printed:
            job = with_form(
                station, job, settings, each, [u for u in units if u.index + 1 not in idle]
            )
        resolve_job(station, job)
    except InputError as error:
        lacks = f" It cannot start yet:\n{error}"
    saved = _save(path, tomlkit.dumps(job.model_dump(mode="json", exclude_unset=True)))
    if not saved:
        return None
    beside = "" if saved == path else f" {path.name} has been edited, and stays as it is."
    return f"The job {name} is in {saved}.{beside}{lacks.replace(str(path), str(saved))}"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def sealed(text: str) -> str:
    """A job's text under the line that shows it to be the hot folder's own."""
    return _SEAL.format(_digest(text)) + text


def is_sealed(path: Path) -> bool:
    """Whether the hot folder made this job, and nobody has edited it."""
    with suppress(OSError):
        first, _, rest = path.read_text("utf-8-sig", "replace").partition("\n")
        return f"{first}\n" == _SEAL.format(_digest(rest))
    return False


def _save(path: Path, text: str) -> Path | None:
    """Replaces only a file whose first line still vouches for the rest."""
    seal = _SEAL.format(_digest(text))
    for number in count(1):
        target = path.with_stem(f"{path.stem}-{number}") if number > 1 else path
        if not target.exists():
            break
        if target.read_text("utf-8-sig", "replace").startswith(seal):
            return None
        if is_sealed(target):
            break
    save_bytes(target, sealed(text).encode())
    return target
