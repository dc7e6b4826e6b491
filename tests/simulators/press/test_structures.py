from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest

from chromaloop.simulators.press.build import STRUCTURES, Build
from chromaloop.simulators.press.builtin_inks import builtin_inks
from chromaloop.simulators.press.forms import mount_printable_form
from chromaloop.simulators.press.machine import SimulatedPress

INKS = builtin_inks("CM")
every_structure = pytest.mark.parametrize("structure", [None, *STRUCTURES])


def press_of(structure, seed=1, zones=7, **changes):
    build = replace(Build.random(seed, structure).steady(), **changes)
    press = SimulatedPress(INKS, np.full((2, zones), 20), seed=seed, build=build)
    press.ducts.place(40, sweep_pct=50)
    press.settle()
    return press


def ink_on_rollers(press):
    """By unit, as a film on one whole sheet, summed over the zones."""
    ink = press._train._films[..., :-1] * press._train._sizes
    ink[..., -2:] *= press.coverage_pct[..., None] / 100  # plate and blanket: the image only
    return ink.sum(axis=(1, 2))


@every_structure
def test_printing_reaches_the_computed_rest(structure):
    press = press_of(structure)
    press.ducts.place(np.linspace(10, 70, 14).reshape(2, 7))
    printed = press.print_sheets(2000).film_um[-1]
    press.settle()
    assert printed == pytest.approx(press.film_um, rel=1e-3)


@every_structure
@pytest.mark.parametrize("seed", range(3))
def test_made_up_forms_print_with_keys_in_range(structure, seed):
    press = press_of(structure, seed, zones=16)
    mount_printable_form(press, np.ones(2), seed)
    assert 20 < press.ducts.setpoints_pct.max() < 100


def test_a_long_train_stores_more_ink_and_answers_later_than_a_short_one():
    def sheets_to_half(press):
        before = press.film_um.mean()
        press.ducts.place(60)
        film = press.print_sheets(600).film_um.mean(axis=(1, 2))
        return (film < (before + film[-1]) / 2).sum()

    short, long = (press_of(each, duct_delay_sheets=10) for each in ("short", "long"))
    assert (ink_on_rollers(long) > ink_on_rollers(short)).all()
    assert sheets_to_half(long) > 1.5 * sheets_to_half(short)


def test_the_third_structures_sweep_is_not_proportional():
    press = press_of("third")
    before = press.film_um
    press.ducts.place(40, sweep_pct=100)
    press.settle()
    assert (press.film_um > 2.1 * before).all()


@pytest.mark.parametrize("structure", STRUCTURES)
def test_a_structure_keeps_the_seeds_noise_and_drift(structure):
    for name in ("water_sigma", "warm_up", "surge", "sheet_sigma", "ripple"):
        assert getattr(Build.random(4, structure), name) == getattr(Build.random(4), name)


def test_an_unknown_structure_is_refused_with_the_choices():
    with pytest.raises(ValueError, match="short, long, third"):
        Build.random(1, "medium")


@every_structure
def test_idle_strokes_store_each_units_feed_and_print_nothing(structure):
    press = press_of(structure, ductor_contact=1e-9)
    press._train._films[:] = 0
    press.run_idle([8, 3])
    fed = press.ducts.feed_um().sum(axis=1) * [8, 3] * press.revolutions_per_stroke
    assert ink_on_rollers(press) == pytest.approx(fed)
    assert press.impression == 0
    assert not press.film_um.any()


def test_idle_strokes_feed_at_the_old_keys_until_the_duct_delay_is_over():
    opened = press_of("long", duct_delay_sheets=12, ductor_beat_sheets=4)
    untouched = deepcopy(opened)
    opened.ducts.place(90)
    for strokes, has_arrived in ((3, False), (1, True)):
        opened.run_idle(strokes)
        untouched.run_idle(strokes)
        assert ((ink_on_rollers(opened) > ink_on_rollers(untouched)) == has_arrived).all()


@every_structure
def test_idle_strokes_with_shut_keys_return_ink_to_the_duct(structure):
    press = press_of(structure)
    press.ducts.place(0)
    before = ink_on_rollers(press)
    press.run_idle([200, 0])
    left = ink_on_rollers(press) / before
    assert left[0] < 0.7
    assert left[1] == pytest.approx(1)


@pytest.mark.parametrize("strokes", [-1, 2.5, np.nan, np.inf])
def test_strokes_that_cannot_be_counted_are_refused(strokes):
    with pytest.raises(ValueError, match="whole numbers"):
        press_of(None).run_idle(strokes)


@every_structure
def test_with_the_ductor_off_the_sheets_take_the_ink_off_the_rollers(structure):
    press = press_of(structure)
    before, film = ink_on_rollers(press), press.film_um
    press.ductor_on[0] = False
    printed = press.print_sheets(60).film_um
    assert (printed[-1, 0] < 0.9 * film[0]).all()
    assert printed[-1, 1] == pytest.approx(film[1])
    lost = (before - ink_on_rollers(press))[0]
    assert lost == pytest.approx(0.2 * printed[:, 0].sum(), rel=0.02)
    press.ductor_on[0] = True
    assert press.print_sheets(1500).film_um[-1] == pytest.approx(film, rel=0.01)
