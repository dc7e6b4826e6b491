from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chromaloop.colorimetry.readings import Readings, Spectra
from chromaloop.config.loom import Tolerance
from chromaloop.firmware_bridge.loom.colour.lot import Construction, Swatch
from chromaloop.firmware_bridge.loom.colour.shade import Ranking, ShadeModel, ShadeProblem
from chromaloop.firmware_bridge.loom.colour.yarns import Colour, Yarn
from chromaloop.inference.cloth.layout import CLOTH, WEAVES, YARN, channels
from chromaloop.inference.runtime import Model
from chromaloop.inference.training import train
from chromaloop.simulators.looms.cloth import SHADES_PCT, WAVELENGTHS_NM, dyed_yarn, woven
from tests.inference.cloth import swatches as simulated

CONDITIONS = simulated.CONDITIONS
RANGE, STEP = (18, 40), 4


def colour(reflectance):
    return Colour.of(Readings(Spectra(WAVELENGTHS_NM, reflectance[None])), CONDITIONS)


YARNS = {name: Yarn(id=name, colour=colour(dyed_yarn(pct))) for name, pct in SHADES_PCT.items()}
STOCK = tuple(YARNS.values())


def cloth(weft="sky", picks=28, warp="ecru", weave="plain"):
    yarns = {"warp": YARNS[warp], "weft": YARNS[weft]}
    return Construction(**yarns, weave=weave, warp_share=WEAVES[weave], reed=30, picks=picks)


def weave(c, weft_dye=1.0, warp_dye=1.0):
    """The lot's dye is stronger or weaker than that of the cones in the stock table."""
    warp, weft = (np.array(SHADES_PCT[yarn.id]) for yarn in (c.warp, c.weft))
    cones = dyed_yarn(warp * warp_dye), dyed_yarn(weft * weft_dye)
    return Swatch(construction=c, colour=colour(woven(*cones, c.warp_share, c.reed, c.picks)))


@cache
def shade_model(kind):
    if kind == "law":
        return ShadeModel(None, None, CONDITIONS, Tolerance())
    if kind == "model":
        return ShadeModel(
            simulated.model("fabric"), simulated.model("yarn"), CONDITIONS, Tolerance()
        )
    if kind == "no densities":
        table = {name: cells for name, cells in simulated.swatches().items() if name != "picks"}
    elif kind == "plain":
        is_plain = simulated.swatches()["warp_share"] == 0.5
        table = {name: cells[is_plain] for name, cells in simulated.swatches().items()}
    else:
        cones = simulated.CONES
        table = channels(YARN, simulated.lab(cones))
        table |= channels(CLOTH, simulated.lab(woven(cones, cones, 0.5, 30, 28)))
    trained = train("fabric", simulated.dataset("fabric", table), "law")
    return ShadeModel(Model.from_bytes(trained.onnx), None, CONDITIONS, Tolerance())


def follow(kind, target, current, **dye):
    """Weaves what is advised until there is nothing more to try."""
    swatches, advice = [], []
    for _ in range(10):
        swatches.append(weave(current, **dye))
        advice.append(
            last := shade_model(kind).propose(
                ShadeProblem(target, current, STOCK, RANGE, swatches), STEP
            )
        )
        if not (last.construction or last.trial_picks):
            return [shade_model(kind).grade(target, each.colour) for each in swatches], advice
        current = last.construction or current.at(last.trial_picks)
    raise AssertionError("the advice never ends")


KINDS = ("law", "model", "no densities", "one yarn")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("weft_dye", [0.75, 1.4])
def test_following_the_advice_brings_an_off_shade_lot_into_tolerance(kind, weft_dye):
    grades, advice = follow(kind, weave(cloth()).colour, cloth(), weft_dye=weft_dye)
    assert grades[0].difference > 1 >= grades[-1].difference
    assert advice[0].construction is None
    assert advice[0].trial_picks == (32 if weft_dye < 1 else 24)
    assert all(each.construction.weft.id == "sky" for each in advice if each.construction)


@pytest.mark.parametrize("kind", KINDS)
def test_density_moves_in_steps_towards_a_distant_best(kind):
    grades, advice = follow(kind, weave(cloth(picks=38)).colour, cloth(picks=20))
    assert [each.construction.picks for each in advice[1:3]] == [28, 32]
    assert "one step towards" in advice[1].reason
    assert grades[-1].passed


def test_another_weft_is_proposed_where_density_cannot_reach():
    grades, advice = follow("model", weave(cloth("rose")).colour, cloth())
    assert advice[1].construction == cloth("rose", picks=advice[0].trial_picks)
    assert grades[-1].passed


@pytest.mark.parametrize("kind", KINDS)
def test_only_a_model_calls_a_target_unreachable(kind):
    target = Colour(lab=(60, -70, 50))
    _, advice = follow(kind, target, cloth())
    ranking = shade_model(kind).rank(ShadeProblem(target, cloth(), STOCK, RANGE), WEAVES)
    is_sure = kind in ("model", "no densities")
    assert [each.unreachable for each in advice] == [False, is_sure]
    assert ("unreachable" if is_sure else "not known") in advice[-1].reason
    assert ranking.reachable is (False if is_sure else None)


@pytest.mark.parametrize("weft_dye", [0.7, 1.6])
def test_a_lot_just_too_far_off_for_any_density_is_reported(weft_dye):
    target = weave(cloth()).colour
    every = [weave(cloth(picks=picks), weft_dye).colour for picks in np.linspace(*RANGE, 45)]
    assert not any(shade_model("law").grade(target, each).passed for each in every)
    assert follow("model", target, cloth(), weft_dye=weft_dye)[1][-1].unreachable


def test_a_fixed_density_asks_for_no_trial():
    target = weave(cloth("rose")).colour
    advice = shade_model("model").propose(
        ShadeProblem(target, cloth(), STOCK, (28, 28), [weave(cloth())]), STEP
    )
    assert advice.construction == cloth("rose")


def test_a_cloth_far_outside_the_range_gets_no_proposal_at_its_density():
    loose = cloth(picks=12)
    problem = ShadeProblem(weave(cloth("rose", 12)).colour, loose, STOCK, RANGE, [weave(loose)])
    advice = shade_model("law").propose(problem, STEP)
    assert advice.construction is None
    assert "18 to 40" in advice.reason


def test_no_swatch_is_asked_for_of_a_cloth_that_has_been_measured():
    problem = ShadeProblem(weave(cloth("rose")).colour, cloth(), (), (28, 28), [weave(cloth())])
    assert "has been measured" in shade_model("law").rank(problem).note
    assert "weave a swatch" in shade_model("law").rank(problem._replace(swatches=())).note


def test_only_swatches_of_this_cloth_at_two_densities_allow_a_proposal():
    others = [cloth("rose", 24), cloth(picks=24, warp="gold"), cloth(picks=24, weave="twill_face")]
    swatches = [*map(weave, others), weave(cloth()), weave(cloth())]
    target = weave(cloth(picks=38)).colour
    advice = shade_model("model").propose(
        ShadeProblem(target, cloth(), STOCK, RANGE, swatches), STEP
    )
    assert (advice.construction, advice.trial_picks) == (None, 32)
    unmeasured = shade_model("model").propose(
        ShadeProblem(target, cloth(), STOCK, RANGE, swatches[:3]), STEP
    )
    assert (unmeasured.construction, unmeasured.trial_picks) == (None, None)


@pytest.mark.fault(23, "loom")
@given(*[st.floats(16, 42)] * 3, st.floats(0, 8), st.floats(0, 8), st.floats(0.01, 6))
def test_advice_keeps_to_both_limits(aim, before, now, below, above, step):
    current, (low, high) = cloth(picks=now), (now - below, now + above)
    swatches = [weave(cloth(picks=before)), weave(current)]
    target = weave(cloth(picks=aim)).colour
    advice = shade_model("law").propose(
        ShadeProblem(target, current, STOCK[:2], (low, high), swatches), step
    )
    picks = advice.construction.picks if advice.construction else advice.trial_picks or now
    assert low <= picks <= high
    assert abs(picks - now) <= step


@given(st.lists(st.tuples(st.sampled_from(list(YARNS)), st.floats(18, 40)), max_size=6))
def test_the_last_swatch_of_a_construction_is_its_prediction(earlier):
    last = weave(cloth(), weft_dye=1.3)
    swatches = [weave(cloth()), *(weave(cloth(*each)) for each in earlier), last]
    assert shade_model("law").predict(cloth(), swatches).lab == pytest.approx(
        last.colour.lab, abs=1e-3
    )


def test_a_swatch_teaches_less_about_cloths_less_like_it():
    predict = shade_model("model").predict
    darker = Colour(lab=np.subtract(predict(cloth()).lab, (2, 0, 0)).tolist())
    same, denser, other_weft, other_warp = (
        (predict(c).lab[0] - predict(c, [Swatch(construction=cloth(), colour=darker)]).lab[0]) / 2
        for c in (cloth(), cloth(picks=36), cloth("rose"), cloth(warp="gold"))
    )
    assert same == pytest.approx(1)
    assert 0.99 > denser > other_weft > other_warp == 0


def test_ranking_finds_the_weft_weave_and_density_of_the_target():
    target = weave(cloth("rust", 34, weave="twill_back")).colour
    weaves = ("plain", "twill_face", "twill_back")
    ranking = shade_model("model").rank(ShadeProblem(target, cloth(), STOCK, RANGE), weaves)
    best = ranking.options[0]
    assert (best.construction.weft.id, best.construction.weave) == ("rust", "twill_back")
    assert shade_model("model").grade(target, weave(best.construction).colour).passed
    assert best.prediction.lab == pytest.approx(shade_model("model").predict(best.construction).lab)
    assert ranking.reachable
    assert Ranking.model_validate_json(ranking.model_dump_json()) == ranking


@pytest.mark.parametrize("kind", ["law", "one yarn"])
def test_the_law_says_that_it_is_uncalibrated(kind):
    prediction = shade_model(kind).predict(cloth(), [weave(cloth())])
    assert (prediction.calibrated, prediction.error_bound) == (False, None)
    assert (
        "uncalibrated"
        in shade_model(kind).rank(ShadeProblem(weave(cloth()).colour, cloth(), STOCK, RANGE)).note
    )


def test_a_one_yarn_model_answers_for_one_yarn():
    ranking = shade_model("one yarn").rank(
        ShadeProblem(weave(cloth("ecru")).colour, cloth(), STOCK, RANGE)
    )
    calibrated = [o.construction.weft.id for o in ranking.options if o.prediction.calibrated]
    assert calibrated == ["ecru"]


def test_a_model_without_densities_chooses_none():
    ranking = shade_model("no densities").rank(
        ShadeProblem(weave(cloth(picks=38)).colour, cloth(), STOCK, RANGE)
    )
    assert {option.construction.picks for option in ranking.options} == {28}
    assert "without pick densities" in ranking.note


def test_grade_uses_the_job_s_formula_with_the_target_as_standard():
    target, sample = Colour(lab=(50, 40, 20)), Colour(lab=(52, 35, 25))
    grade = shade_model("law").grade(target, sample)
    assert grade.difference == pytest.approx(5.2424, abs=1e-4)
    assert (grade.passed, grade.shade_code, grade.metamerism) == (False, "919", None)
    lenient = ShadeModel(None, None, CONDITIONS, Tolerance(formula="CIEDE2000", limit=2.1))
    pair = Colour(lab=(50, 2.6772, -79.7751)), Colour(lab=(50, 0, -82.7485))
    assert lenient.grade(*pair).difference == pytest.approx(2.0425, abs=1e-4)
    assert lenient.grade(*pair).passed


def test_spectra_give_a_metamerism_index():
    grey = YARNS["grey"].colour
    assert shade_model("law").grade(grey, grey).metamerism == pytest.approx(0, abs=1e-6)
    assert shade_model("law").grade(grey, colour(np.full(31, 0.25))).metamerism > 0.5


@pytest.mark.parametrize("kind", ["law", "model"])
@pytest.mark.parametrize("weft", ["gold", "sky", "rose", "green"])
def test_the_weft_of_an_unknown_cloth_is_named(kind, weft):
    found = shade_model(kind).identify(weave(cloth(weft)).colour, cloth("black"), STOCK)
    assert next(iter(found.nearest)) == weft
    assert kind == "model" or found.certainty == "unsure"


def test_a_model_is_sure_of_an_all_ecru_cloth_and_the_law_is_not():
    ecru = weave(cloth("ecru", 22)).colour
    by_model, by_law = (
        shade_model(kind).identify(ecru, cloth(picks=22), STOCK) for kind in ("model", "law")
    )
    assert (next(iter(by_model.nearest)), by_model.certainty) == ("ecru", "sure")
    assert by_law.certainty == "unsure"
    assert all(word in by_law.note for word in ("ecru", "uncalibrated"))


@pytest.mark.parametrize("kind", ["law", "model"])
def test_a_weft_that_is_not_stocked_fits_no_yarn(kind):
    stock = [YARNS[name] for name in ("sky", "navy", "green")]
    assert shade_model(kind).identify(weave(cloth("gold")).colour, cloth(), stock)[1] == "no_fit"


def test_a_swatch_tells_identify_what_an_off_shade_lot_looks_like():
    swatch = weave(cloth(), weft_dye=2.5)
    before, after = (
        shade_model("model").identify(swatch.colour, cloth(), STOCK, swatches).nearest["sky"]
        for swatches in ([], [swatch])
    )
    assert after < 0.01 < 3 < before


def test_a_yarn_model_serves_where_there_is_no_fabric_model():
    only_yarn = ShadeModel(None, simulated.model("yarn"), CONDITIONS, Tolerance())
    found = only_yarn.identify(weave(cloth("rose")).colour, cloth(), STOCK)
    assert next(iter(found.nearest)) == "rose"
    assert "uncalibrated" not in found.note


def test_a_model_of_plain_weave_marks_other_weaves_and_promises_nothing_of_them():
    model, twill = shade_model("plain"), cloth(weave="twill_face")

    def rank(aim, swatches=()):
        target = Colour(lab=model.predict(aim, swatches).lab)
        return model.rank(ShadeProblem(target, cloth(), STOCK, (28, 28), swatches), WEAVES)

    options = rank(cloth()).options
    assert options[0].construction == cloth()
    assert all(o.outside_training for o in options if o.construction.weave != "plain")
    worst = [o.difference + o.prediction.error_bound for o in options[1:]]
    assert worst == sorted(worst)
    assert rank(twill).reachable is None
    assert rank(twill, [weave(twill)]).reachable
