// The moves to make by hand, and the operator's changes to them.

import { button, el, stepper } from "./dom.js";
import { amount, dialOf, inkColour, place, stepPct, swatch } from "./press_console.js";

/** One proposal's two lists. It outlives redraws, so that no change is lost before Done. */
export class Advice {
  isFull = false;

  constructor(view) {
    const editable = (move) => ({ move, addedSteps: 0, isSkipped: false });
    this.scale = view.console;
    this.colourOf = (name) => inkColour(view, name);
    this.short = view.advice.map(editable);
    this.full = view.full_advice.map(editable);
  }

  get lines() {
    return this.isFull ? this.full : this.short;
  }

  /** The moves of the list on show, as the operator has left them. */
  get moves() {
    const kept = this.lines.filter((line) => !line.isSkipped);
    return kept.map((line) => this.changed(line)).filter((move) => move.by_pct);
  }

  changed({ move, addedSteps }) {
    const step = stepPct(dialOf(this.scale, move));
    const steps = Math.round(move.by_pct / step) + addedSteps;
    return { ...move, by_pct: Number((steps * step).toFixed(4)) };
  }
}

function moveRow(advice, line, canEdit, redraw) {
  const { move, addedSteps, isSkipped } = line;
  const made = advice.changed(line);
  const edit = (label, name, change, disabled, make = button) =>
    make(label, () => (Object.assign(line, change), redraw()), { "aria-label": name, disabled });
  // Plus always enlarges the advised move, whether that opens or closes.
  const way = Math.sign(move.by_pct);
  const isAtEnd = (by) => Math.abs(advice.changed({ move, addedSteps: addedSteps + by }).by_pct) > 100;
  const step = (label, name, by) => edit(label, name, { addedSteps: addedSteps + by }, isSkipped || isAtEnd(by), stepper);
  const skip = isSkipped ? "Undo" : "Skip";
  return el(
    "li",
    { class: `move row ${isSkipped ? "skipped" : ""}` },
    swatch(advice.colourOf(move.ink)),
    el(
      "span",
      { class: "grow" },
      el("span", { class: "words" }, `${place(move)}: `, el("b", {}, amount(advice.scale, made))),
      addedSteps !== 0 && el("small", { class: "quiet" }, `Advised: ${amount(advice.scale, move)}`),
    ),
    canEdit && [step("−", "Less", -way), step("+", "More", way), edit(skip, skip, { isSkipped: !isSkipped })],
  );
}

/** A linked press reports its own keys, so its list cannot be edited. */
export function adviceList(advice, canEdit, redraw) {
  return el("ol", { class: "moves" }, advice.lines.map((line) => moveRow(advice, line, canEdit, redraw)));
}
