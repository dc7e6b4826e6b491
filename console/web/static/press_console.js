// Moves and settings in the numbers of the press's own console.

import { el } from "./dom.js";

const PROCESS_INKS = [
  { letter: "C", name: "Cyan", colour: "#009fe3" },
  { letter: "M", name: "Magenta", colour: "#d6007e" },
  { letter: "Y", name: "Yellow", colour: "#ffe600" },
  { letter: "K", name: "Black", colour: "#111" },
];

const processInk = (ink) =>
  PROCESS_INKS.find(({ letter, name }) => [letter, name.toUpperCase()].includes(ink.toUpperCase()));

export const inkName = (ink) => processInk(ink)?.name ?? ink;

/** The screen colour of the unit with this name. A spot ink has its aim's. */
export function inkColour({ inks, units }, name) {
  const { ink, aim_srgb: aim } = units[Object.keys(inks).find((unit) => inks[unit] === name)];
  return processInk(ink)?.colour ?? aim;
}

export const swatch = (colour) => el("i", { class: "swatch", style: { background: colour } });

export const stepPct = (dial) => (100 * dial.step) / dial.full;

/** Converts percent of full travel to the console's number, in whole steps. */
export const reading = (dial, pct) => Number((Math.round(pct / stepPct(dial)) * dial.step).toFixed(6));

export const dialOf = (scale, move) => (move.zones ? scale.keys : scale.sweep);

/** Such as "Cyan, zones 8-12". */
export function place({ ink, zones }) {
  if (!zones) return `${inkName(ink)}, sweep`;
  const [first, last] = [zones[0] + 1, zones.at(-1) + 1];
  return `${inkName(ink)}, ${first === last ? `zone ${first}` : `zones ${first}-${last}`}`;
}

/** Such as "open 4". */
export function amount(scale, move) {
  const by = reading(dialOf(scale, move), move.by_pct);
  const [more, less] = move.zones ? ["open", "close"] : ["up", "down"];
  return by ? `${by > 0 ? more : less} ${Math.abs(by)}` : "leave";
}
