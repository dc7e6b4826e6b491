from hypothesis import strategies as st

from chromaloop.colorimetry.draft import Draft, warp_on_top


def drawdown(draft):
    return warp_on_top(draft.lifts, draft.threading)


@st.composite
def drafts(draw, titles=None, tops=(255, 999, 1180)):
    shafts = draw(st.sampled_from([1, 4, 24, 64]))
    masks = st.lists(st.integers(0, 2**shafts - 1), min_size=1, max_size=9).filter(any).map(tuple)
    threading, lifts = draw(masks), draw(masks)
    colour = st.sampled_from([1, 2, 3, 7])
    warp, weft = (tuple(draw(colour) for _ in threads) for threads in (threading, lifts))
    top = draw(st.sampled_from(tops))
    part = st.integers(0, top).map(lambda value: value / top)
    lab = st.tuples(st.floats(0, 100), st.floats(-128, 128), st.floats(-128, 128))
    measured = draw(st.dictionaries(colour, lab))
    density = st.none() | st.integers(1, 99_999).map(lambda value: value / 100)
    return Draft(
        title="Cloth" if titles is None else draw(titles),
        shafts=shafts,
        threading=threading,
        lifts=lifts,
        warp_colours=warp,
        weft_colours=weft,
        palette={number: draw(st.tuples(part, part, part)) for number in sorted({*warp, *weft})},
        measured_lab=measured,
        ends_per_cm=draw(density),
        picks_per_cm=draw(density),
        illuminant=draw(st.sampled_from(["D65", "F11"])) if measured else "D65",
        observer=draw(st.sampled_from([2, 10])) if measured else 10,
    )
