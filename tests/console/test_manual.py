"""Runs the README's press example and the examples of the pages on models, in their order."""

import re
import shlex
import sys
from pathlib import Path

import pytest

from tests.console.commands.running import call, chromaloop, free_port, service, simulating

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "pages",
    [
        ["tutorials/models.md", "reference/models.md"],  # the reference opens the tutorial's model
        ["reference/recipes.md"],
        ["reference/python.md"],
    ],
    ids=lambda pages: pages[0],
)
def test_every_example_runs(pages, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in pages:
        text = (DOCS / page).read_text(encoding="utf-8")
        examples = re.findall(r"```(sh|python)\n(.*?)```", text, re.DOTALL)
        assert examples
        for language, example in examples:
            if language == "python":
                exec(example, {})
            else:
                run_commands(example)


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_the_readmes_manual_press_comes_into_colour(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = re.findall(r"```sh\n(.*?)```", (DOCS.parent / "README.md").read_text(), re.DOTALL)[2]
    lines = [shlex.split(line, comments=True)[1:] for line in example.splitlines()]
    init, simulate, run, status, approve, report = lines
    tutorial = (DOCS / "tutorials" / "manual-press.md").read_text()
    chromaloop(*init)
    with Path(run[1]).open("a") as station:
        station.write(f"[web]\nport = {free_port()}\n")
    with simulating(*simulate[1:], "--every", 0.2), service(Path(run[1]), *run[2:]) as process:
        verdicts = (line for line in process.stderr if re.match(r"Sheet \d+: ", line))
        assert "out of colour" in next(verdicts)
        advice = re.findall(r"(?m)^ +\d+\. .*", chromaloop(*status).stdout)
        assert re.search('"(Black.*?)"', example)[1] in advice[0]
        assert "\n".join(advice) in tutorial
        for _pull in range(8):
            chromaloop(*approve)
            if "in colour" in next(verdicts):
                break
        assert re.search(r"Scans to colour: \d+\.", chromaloop(*report).stdout)[0] in tutorial


@pytest.mark.parametrize("page", ["../README.md", "how-to/grade.md"])
def test_the_first_example_grades_as_the_readme_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shown = re.search(r"```text\n(.*?)```", (DOCS.parent / "README.md").read_text(), re.DOTALL)[1]
    example = re.search(r"```sh\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)[1]
    simulate, *grades = (shlex.split(line, comments=True)[1:] for line in example.splitlines())
    chromaloop(*simulate)
    for grade in grades:
        assert call(*grade).stdout.startswith(shown)


def run_commands(example):
    for line in example.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line)
        assert program == "chromaloop"
        if arguments[0] == "train":
            arguments += ["--method", "law"]  # the search for a forest would only take time
        if arguments[0] == "explain":  # SHAP takes time for every row
            table = Path(arguments[2])
            table.write_text("".join(table.read_text().splitlines(keepends=True)[:13]))
        assert "OUT OF REACH" not in chromaloop(*arguments).stdout
