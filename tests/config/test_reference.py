"""docs/reference/configuration.md says what the code does."""

import re
from pathlib import Path

from chromaloop.config import loom
from chromaloop.config.bar import BarSection
from chromaloop.config.job import Job, JobInk, JobSource
from chromaloop.config.network import Mqtt, Web
from chromaloop.config.prepress import HotFolderSection, Prepress
from chromaloop.config.station import (
    InstrumentSection,
    Limits,
    Measurement,
    PressSection,
    Station,
)
from tests.config.files import set_up

PAGE = (Path(__file__).parents[2] / "docs/reference/configuration.md").read_text(encoding="utf-8")


def test_every_key_is_described():
    described = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", PAGE))))
    for model in (
        Station,
        InstrumentSection,
        PressSection,
        Measurement,
        Limits,
        Web,
        Mqtt,
        Job,
        JobInk,
        JobSource,
        Prepress,
        HotFolderSection,
        BarSection,
        loom.LoomStation,
        loom.LoomSection,
        loom.ClothMeasurement,
        loom.LoomLimits,
        loom.LoomJob,
        loom.Tolerance,
    ):
        assert set(model.model_fields) <= described


def test_the_examples_load(tmp_path):
    station, job, perfecting, pattern, rows, *_ = re.findall(r"(?s)```toml\n(.*?)```", PAGE)
    both = set_up(tmp_path, station, perfecting)
    assert [[unit.index for unit in both.on(side).units] for side in both.sides] == [[0, 1], [2, 3]]
    assert list(map(len, set_up(tmp_path, station + pattern, job).bar.strips)) == [26]
    assert list(map(len, set_up(tmp_path, station, job + rows).bar.strips)) == [8, 6]


def test_the_loom_examples_load(tmp_path):
    *_, station, job = re.findall(r"(?s)```toml\n(.*?)```", PAGE)
    (tmp_path / "station.toml").write_text(station)
    (tmp_path / "job.toml").write_text(job)
    assert loom.load_any_station(tmp_path / "station.toml").loom.driver == "seguin"
    assert loom.load_loom_job(tmp_path / "job.toml").weave == "plain"
