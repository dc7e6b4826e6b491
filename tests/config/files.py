"""The smallest complete station and job, and ways to load variations of them."""

import pytest

from chromaloop.config.errors import InputError
from chromaloop.config.job import load_job
from chromaloop.config.resolving import resolve
from chromaloop.config.station import load_station

STATION = """\
name = "Press 1"
data_dir = "data"

[instrument]
driver = "folder"        # or "dtp41" and others, with port = "..."
path = "scans"

[press]
driver = "modbus"
url = "tcp://127.0.0.1:5020"
inks = ["K", "C", "M", "Y"]   # in unit order; any name makes a spot ink
zones = 4
zone_width_mm = 32.5

[measurement]
density_status = "T"

[limits]
max_step_pct = 15        # per correction, of full key travel

[web]
enabled = false
"""

JOB = """\
name = "Brochure"
aim = "FOGRA51"

[inks.C]
lab = [56.0, -35.0, -53.0]
coverage_pct = [12, 30, 28, 5]  # optional, as is the whole table
"""

PLAIN_JOB = 'name = "Brochure"\naim = "FOGRA51"\n'


def edit(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def set_up(folder, station=STATION, job=JOB, encoding="utf-8"):
    (folder / "station.toml").write_bytes(station.encode(encoding))
    (folder / "job.toml").write_bytes(job.encode(encoding))
    return resolve(load_station(folder / "station.toml"), load_job(folder / "job.toml"))


def refusal(folder, station=STATION, job=JOB, encoding="utf-8"):
    with pytest.raises(InputError) as caught:
        set_up(folder, station, job, encoding)
    return str(caught.value).replace(str(folder / "x")[:-1], "")
