import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

from chromaloop.colorimetry.cielab import srgb_to_lab
from chromaloop.colorimetry.conditions import Conditions
from chromaloop.colorimetry.draft import named_weave
from chromaloop.console.cloth_picture import cloth_png, cloth_text
from tests.colorimetry.drafts import drawdown

DAYLIGHT = Conditions("D65", 10)
WHITE_ON_BLACK = {1: (100, 0, 0), 2: (0, 0, 0)}


def picture(draft, labs):
    return np.array(Image.open(io.BytesIO(cloth_png(draft, labs, DAYLIGHT))))


def test_the_picture_is_the_drawdown_with_the_first_pick_at_the_bottom():
    satin = named_weave("satin_back")
    centres = picture(satin, WHITE_ON_BLACK)[-8::-15, 7::15, 0]
    assert np.array_equal(centres[:10, :10] > 128, np.tile(drawdown(satin), (2, 2)))


def test_a_measured_colour_replaces_the_drafts_and_shading_keeps_it():
    draft = replace(named_weave("plain"), palette={1: (1, 0, 0), 2: (0.2, 0.4, 0.6)})
    pixels = picture(draft, {1: tuple(srgb_to_lab(np.array([0.2, 0.4, 0.6]), "D65", 10))})
    assert pixels.mean(axis=(0, 1)) == pytest.approx([51, 102, 153], abs=1)


def test_fine_threads_mix_as_light_and_keep_their_stripes():
    draft = replace(
        named_weave("plain"),
        threading=(1, 2) * 1440,
        lifts=(1, 2) * 720,
        warp_colours=(1,) * 1440 + (2,) * 1440,
        weft_colours=(2,) * 1440,
    )
    pixels = picture(draft, WHITE_ON_BLACK)
    assert pixels.shape == (360, 720, 3)
    assert (pixels[:, :360] == 188).all()  # half the light of white
    assert (pixels[:, 360:] == 0).all()


def test_closer_picks_make_a_lower_picture():
    draft = replace(named_weave("plain"), ends_per_cm=10, picks_per_cm=30)
    assert picture(draft, {}).shape == (240, 720, 3)


def test_the_terminal_shows_two_picks_a_line():
    text = cloth_text(named_weave("twill_back"), WHITE_ON_BLACK, DAYLIGHT, 8)
    assert text.plain == "▀" * 8 + "\n" + "▀" * 8
    styles = [text.get_style_at_offset(Console(), 9 + end) for end in range(4)]
    assert [style.bgcolor.triplet.red for style in styles] == [255, 0, 0, 0]
    assert [style.color.triplet.red for style in styles] == [0, 255, 0, 0]
