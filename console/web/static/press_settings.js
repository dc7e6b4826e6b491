// Whole rows of keys in the console's numbers: a preset to set, and a good job's keys to type in.

import { button, closeDialog, el, openDialog } from "./dom.js";
import { inkColour, inkName, reading, swatch } from "./press_console.js";

const NUMBER_PATTERN = String.raw`\s*(\d+[.,]?\d*|[.,]\d+)\s*`;
// By job and ink, so that Hold or a lost connection, which close the dialog, lose no typing.
const typed = new Map();

const cell = (name, value) => el("label", {}, el("small", { class: "quiet" }, name), value);
const scaleWords = ({ keys, sweep }) => `Keys run from 0 to ${keys.full}, and the sweep to ${sweep.full}.`;

export function presetTable(view) {
  const { preset, inks, locks, console: scale, zone_1_side: side } = view;
  const row = ([unit, { keys_pct: keysPct, sweep_pct: sweepPct }]) =>
    el(
      "section",
      { "aria-label": `Preset for ${inks[unit]}` },
      el(
        "h2",
        { class: "row" },
        swatch(inkColour(view, inks[unit])),
        inkName(inks[unit]),
        sweepPct !== null && `, sweep ${reading(scale.sweep, sweepPct)}`,
      ),
      el(
        "div",
        { class: "settings" },
        keysPct.map((pct, zone) => cell(zone + 1, el("b", {}, locks[unit]?.[zone] ? "L" : reading(scale.keys, pct)))),
      ),
    );
  return [
    Object.entries(preset).map(row),
    el("p", { class: "quiet" }, `Zone 1 is on the ${side} side. ${scaleWords(scale)} Leave a key marked L as it is.`),
  ];
}

function typeKeys(view, { name, zones }, send) {
  const id = JSON.stringify([view.job, name]);
  // Not type="number", which would read "1,5" as 15.
  const field = (required) => el("input", { inputmode: "decimal", pattern: NUMBER_PATTERN, required });
  if (!typed.has(id)) typed.set(id, { keys: zones.map(() => field(true)), sweep: field(false) });
  const { keys, sweep } = typed.get(id);
  const number = ({ value }) => (value ? Number(value.replace(",", ".")) : null);
  const form = el(
    "form",
    { class: "detail", onsubmit },
    el("div", { class: "settings" }, keys.map((key, zone) => cell(`Zone ${zone + 1}`, key)), cell("Sweep", sweep)),
    el("button", { class: "primary" }, "Keep these keys"),
  );
  async function onsubmit() {
    const { outcome } = await send({ action: "keys", ink: name, keys: keys.map(number), sweep: number(sweep) });
    if (outcome !== "refused" && form.isConnected) closeDialog();
  }
  openDialog(`Final keys: ${inkName(name)}`, el("p", {}, `Type what the console shows. ${scaleWords(view.console)}`), form);
  keys[0].focus();
}

export function finalKeys(view, inks, send) {
  const option = (ink) =>
    button(`${inkName(ink.name)}${ink.report?.on_target ? "" : " (not in colour)"}`, () => typeKeys(view, ink, send), {
      disabled: !ink.report?.on_target,
    });
  openDialog("Final keys", el("p", {}, "The keys of an ink that is in colour improve the next job's preset."), inks.map(option));
}
