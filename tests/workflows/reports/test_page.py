import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from chromaloop.workflows.reports.job import figure_beside
from chromaloop.workflows.reports.page import Cell, Grid, Opening, Page, Picture, Section, column
from chromaloop.workflows.reports.plots import name_axis, number_axis, panels


def markup_of(text):
    blocks = [
        text,
        Grid(text, [text], [[text], [Cell(text, strong=True, swatches=[text])]]),
        Picture(text, "data:,"),
    ]
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, pairs: tags.append((tag, [name for name, _ in pairs]))
    opening = Opening(False, text, text, 50, text, text, blocks)
    parser.feed(Page(text, {text: text}, [Section(text, blocks)], opening).html().decode())
    return tags


PLAIN = markup_of("plain")


@given(st.text("<>&\"'{}% /=bi", min_size=1))
@example('"><b>{{ 1 }}</b></title>')
def test_text_never_becomes_markup(text):
    assert markup_of(text) == PLAIN


def drawn(draw):
    picture = panels("", [None], lambda panel, _: draw(panel), across=1, height_px=200)
    return ElementTree.fromstring(base64.b64decode(picture.data_uri.partition(",")[2]))


def test_a_name_stays_text_in_a_plot():
    name = "$x$ <b>&\x01藍"
    svg = drawn(lambda panel: panel.frame(name, number_axis([0, 1]), name_axis([name])))
    assert list(svg.itertext()).count("$x$ <b>& 藍") == 2


def test_a_long_curve_keeps_its_one_excursion():
    x, y = np.arange(10_000.0), np.ones(10_000)
    y[[17, 4321]] = np.nan, 10

    def draw(panel):
        panel.frame("", number_axis(x), number_axis(y))
        panel.curve(x, y, "red")

    svg = drawn(draw)
    heights = [p.split(",")[1] for p in svg.find(".//*[@stroke='red']").get("points").split()]
    assert len(heights) <= 400
    assert len(set(heights)) == 2
    assert min(heights, key=float) == svg.findall(".//*[@text-anchor='end']")[-1].get("y")  # at 10


@pytest.mark.parametrize(
    "values", [[0, 0], [7, 7], [np.nan], [-0.3, 0.3], [1e-9, 3e-9], [1000.001, 1000.002], [0, 1e30]]
)
def test_an_axis_spans_its_values_with_a_few_distinct_ticks(values):
    axis = number_axis(values)
    shares = (np.array(values) - axis.start) / (axis.end - axis.start)
    assert not (abs(shares - 0.5) > 0.500001).any()
    assert 2 <= len(set(axis.ticks.values())) == len(axis.ticks) <= 7


def test_a_column_lines_up_and_marks_all_that_look_the_best():
    assert column([12.3, 0.12341, None, 0.12342], min) == [
        Cell("12.300"),
        Cell("0.123", strong=True),
        Cell("n/a"),
        Cell("0.123", strong=True),
    ]


@pytest.mark.parametrize(
    ("value", "limit", "text"),
    [
        (5.03, 5, "5.03"),
        (5.0004, 5, "5.0004"),
        (67.96, 68, "67.96"),
        (5.0, 5, "5.0"),
        (5.26, 5, "5.3"),
        (5.03, np.nan, "5.0"),
        (np.nan, 5, "not measured"),
    ],
)
def test_a_figure_shows_which_side_of_its_limit_it_is_on(value, limit, text):
    assert figure_beside(value, limit) == text
