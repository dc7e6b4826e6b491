// The picks around a dobby's place: the shafts that each raises, and the cloth that it makes.

import { el, svg } from "./dom.js";
import { hint } from "./loom_parts.js";

const PICKS_SHOWN = 5;
const COLUMNS = 20;
const CELL = 16;
const MARGIN = 3 * CELL;

/** A mask of up to 64 shafts does not fit a JavaScript number, so it is read from its digits. */
async function fetchDraft() {
  const response = await fetch("/api/draft", { cache: "no-store" });
  if (!response.ok) throw new Error("the draft could not be fetched");
  return JSON.parse(await response.text(), function (key, value, context) {
    const wide = Array.isArray(this) && Number.isInteger(value) && !Number.isSafeInteger(value);
    return wide ? context.source : value;
  });
}

const isRaised = (lift, mask) => (BigInt(lift) & BigInt(mask)) !== 0n;
const shaftMasks = (draft) => Array.from({ length: draft.shafts }, (_, i) => 1n << BigInt(i));

const raisedShafts = (draft, pick) =>
  shaftMasks(draft).flatMap((mask, i) => (isRaised(draft.lifts[pick - 1], mask) ? [i + 1] : []));

/** `lastPick` counts from 1; with 0 or null the draft is shown from its start, unmarked. */
function draftChart(draft, lastPick) {
  const { lifts, threading, shafts } = draft;
  const rows = Math.min(PICKS_SHOWN, lifts.length);
  const first = Math.max(0, Math.min((lastPick ?? 0) - Math.ceil(rows / 2), lifts.length - rows));
  const ends = Array.from(
    { length: Math.max(10, COLUMNS - shafts) },
    (_, end) => threading[end % threading.length],
  );
  const clothX = MARGIN + (Math.max(4, shafts) + 1) * CELL;
  const width = clothX + ends.length * CELL + 2;
  const cells = (masks, lift, x, y) =>
    masks.map((mask, i) =>
      svg("rect", {
        class: isRaised(lift, mask) ? "up" : "down",
        ...{ x: x + i * CELL, y, width: CELL, height: CELL },
      }),
    );
  const rowY = (pick) => (pick - first) * CELL;
  const row = (lift, i) => {
    const pick = first + i + 1;
    const label = pick === lastPick ? `▶ ${pick}` : pick;
    return [
      svg("text", { x: MARGIN - 6, y: rowY(pick) + CELL - 4, "text-anchor": "end" }, label),
      cells(shaftMasks(draft), lift, MARGIN, rowY(pick)),
      cells(ends, lift, clothX, rowY(pick)),
    ];
  };
  const viewBox = `0 0 ${width} ${(rows + 1) * CELL + 2}`;
  return el(
    "figure",
    { class: "draft" },
    svg(
      "svg",
      { viewBox, role: "img", "aria-label": "The draft" },
      svg("text", { x: MARGIN - 6, y: CELL - 4, "text-anchor": "end" }, "Pick"),
      svg("text", { x: MARGIN, y: CELL - 4 }, `Shafts 1–${shafts}`),
      svg("text", { x: clothX, y: CELL - 4 }, "Cloth (dark: warp up)"),
      lifts.slice(first, first + rows).map(row),
      lastPick > 0 &&
        svg("rect", { class: "now", x: 1, y: rowY(lastPick), width: width - 2, height: CELL }),
    ),
  );
}

/** A draft can be large, so it is fetched only when it changes. */
export function draftPart(live) {
  let asked, fetched;
  const select = ({ view, draft_version: version, draft_sent: isSent, pick_wefts: wefts }) => {
    if (view.areas.length && asked !== version) {
      asked = version;
      fetchDraft().then(
        (draft) => asked === version && (fetched = { version, draft }),
        () => (asked = null),
      );
    }
    if (!view.areas.length || fetched?.version !== version) return null;
    return { version, wefts, lastPick: isSent ? view.last_pick : null, unsent: !isSent && !view.is_manual };
  };
  const build = ({ lastPick, unsent, wefts }) => [
    unsent && hint("This draft has not been sent."),
    lastPick > 0 &&
      el("p", {}, `Shafts raised: ${raisedShafts(fetched.draft, lastPick).join(" ") || "none"}`),
    wefts && el("p", {}, el("b", {}, wefts)),
    draftChart(fetched.draft, lastPick),
  ];
  return live("column", select, (data) => data && build(data));
}
