// The panel of work to do at the console: advice, or a preset.

import { button, el, render } from "./dom.js";
import { adviceList } from "./press_advice.js";
import { presetTable } from "./press_settings.js";
import { hasPreset } from "./press_zones.js";

/** Where the panel and the bars do not both fit, `showBars` changes from one to the other. */
export function taskPanel(node, view, advice, { redraw, showBars }) {
  if (!node.firstChild) node.append(el("div", { class: "row" }), el("div", { class: "scrolls" }));
  const [head, body] = node.children;
  const isPreset = hasPreset(view);
  const swapLists = () => {
    advice.isFull = !advice.isFull;
    redraw();
    body.scrollTop = 0;
  };
  const isEmpty = !isPreset && !advice.lines.length;
  const title = isPreset ? "Preset" : isEmpty ? "No moves to make" : advice.isFull ? "Every key" : "Most useful first";
  const other = advice.isFull ? "Short list" : "Full list";
  render(head, [title], () => [
    el("h2", { class: "grow" }, title),
    !isPreset && advice.full.length > 0 && button(other, swapLists),
    !isEmpty && button("Print", () => print()),
    button("Bars and tools", showBars, { class: "swap" }),
  ]);
  render(body, [view.preset, view.locks, advice.lines], () =>
    isPreset ? presetTable(view) : adviceList(advice, view.is_manual, redraw),
  );
}
