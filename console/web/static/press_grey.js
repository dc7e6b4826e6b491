// Grey balance and mid-tone spread: a button beside the messages, and the findings behind it.

import { button, el, render } from "./dom.js";
import { liveDialog } from "./press_dialogs.js";
import { isTwoSided } from "./press_sides.js";
import { scanNoun } from "./press_zones.js";

const CAUSES = { solids: "solid", curves: "plate curve" };

const isTrouble = (grey) => !grey.within && !grey.is_stale;

function summary(grey) {
  if (grey.is_stale) return ["Grey: old scan", "Scan a sheet"];
  const spread = grey.spread_pct !== null && `Spread ${grey.spread_pct.toFixed(1)} (limit ${grey.spread_limit_pct})`;
  const worst = grey.patches.length && `wΔCh ${Math.max(...grey.patches.map((patch) => patch.wdch)).toFixed(1)}`;
  if (grey.within) return [worst ? "Grey is neutral" : "Mid-tones are even", spread || worst];
  const cause = grey.inks.length ? `${grey.inks.join(", ")} ${CAUSES[grey.cause]}${grey.inks.length > 1 ? "s" : ""}` : "Cause unknown";
  return grey.cast ? [`▲ Grey too ${grey.cast}`, [cause, spread].filter(Boolean).join(" · ")] : [`▲ ${spread}`, cause];
}

/** Of two sides, it shows one that has trouble, or else one that is current. */
export function greyButton(node, view, open) {
  const sides = Object.entries(view.grey);
  const [side, grey] = sides.find(([, each]) => isTrouble(each)) ?? sides.find(([, each]) => !each.is_stale) ?? sides[0] ?? [];
  const [title, detail] = grey ? summary(grey) : [];
  const words = grey && [`${title}${isTwoSided(view) ? ` (${side})` : ""}`, detail];
  render(node, [words], () =>
    words && button([el("b", {}, words[0]), el("small", {}, words[1])], open, { class: isTrouble(grey) && "warn" }),
  );
}

export function greyDialog(current) {
  const section = (view, [side, grey]) => [
    el("b", {}, `${scanNoun(view)} ${grey.scan_number}${isTwoSided(view) ? `, ${side}` : ""}${grey.is_stale ? " (an earlier scan)" : ""}`),
    grey.findings.map((text) => el("p", {}, text)),
  ];
  const draw = (body, { view }) =>
    render(body, [view.grey], () => {
      const sides = Object.entries(view.grey);
      return sides.length ? sides.map((each) => section(view, each)) : el("p", {}, "The last scan has no greys or mid-tones.");
    });
  return liveDialog("Grey balance", () => ({ name: current().job, view: current() }), draw);
}
