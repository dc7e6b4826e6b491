from collections import defaultdict
from dataclasses import replace
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from pydantic import TypeAdapter

from chromaloop.colorimetry.draft import Area, Draft, areas, named_weave
from chromaloop.config.loom import Weave
from chromaloop.inference.cloth.layout import WEAVES
from tests.colorimetry.drafts import drafts, drawdown


@given(drafts())
def test_areas_agree_with_counting_every_crossing(draft):
    crossings = defaultdict(list)
    for lift, weft in zip(draft.lifts, draft.weft_colours, strict=True):
        for shafts, warp in zip(draft.threading, draft.warp_colours, strict=True):
            if shafts:
                crossings[warp, weft].append(bool(lift & shafts))
    total = sum(map(len, crossings.values()))
    found = areas(draft)
    assert set(found) == {
        Area(*pair, sum(up) / len(up), len(up) / total) for pair, up in crossings.items()
    }
    assert (np.diff([area.cloth_share for area in found]) <= 0).all()


@given(drafts())
def test_a_draft_survives_json(draft):
    adapter = TypeAdapter(Draft)
    assert adapter.validate_json(adapter.dump_json(draft)) == draft


@pytest.mark.parametrize("shafts", [None, 8, 64])
@pytest.mark.parametrize("name", WEAVES)
def test_named_weaves_bind_every_thread_and_have_the_models_share(name, shafts):
    draft = named_weave(name, shafts)
    assert areas(draft) == [Area(1, 2, WEAVES[name], 1.0)]
    for axis in (0, 1):
        assert drawdown(draft).any(axis).all()
        assert not drawdown(draft).all(axis).any()


def test_a_twill_steps_by_one_and_a_satin_by_two():
    assert drawdown(named_weave("twill_back")).argmax(axis=1).tolist() == [0, 1, 2, 3]
    assert drawdown(named_weave("satin_face")).argmin(axis=1).tolist() == [0, 2, 4, 1, 3]


@pytest.mark.parametrize(("name", "message"), [("satin_face", "needs 5"), ("waffle", "plain")])
def test_an_impossible_weave_is_refused(name, message):
    with pytest.raises(ValueError, match=message):
        named_weave(name, 4)


@pytest.mark.parametrize(
    "change", [{"shafts": 65}, {"lifts": (1, 4)}, {"threading": (0, 0)}, {"weft_colours": (1,)}]
)
def test_an_impossible_draft_is_refused(change):
    with pytest.raises(ValueError, match=r"draft|colour"):
        replace(named_weave("plain"), **change)


def test_the_weaves_keep_the_order_and_shares_that_saved_models_have():
    assert list(WEAVES.values()) == [0.5, 0.75, 0.25, 0.8, 0.2]
    assert tuple(WEAVES) == get_args(Weave)
