// The sides of the sheet, for a job that controls both.

import { choice, el, openDialog } from "./dom.js";
import { scanNoun, timeOfDay } from "./press_zones.js";

const NAMES = { front: "Front", back: "Back" };

export const sidesOf = (view) => Object.keys(NAMES).filter((side) => Object.values(view.units).some((unit) => unit.side === side));

export const isTwoSided = (view) => sidesOf(view).length > 1;

/** Such as "Front · Sheet 135, at 14:05 · OK sheet 120". */
export function sideHeading(view, side) {
  const { scan_number: number, scanned_at: time, ok_sheet: marked } = view.by_side[side];
  const scan = number === null ? "No scan yet" : `${scanNoun(view)} ${number}${time ? `, at ${timeOfDay(time)}` : ""}`;
  const okSheet = marked === null ? "No OK sheet" : `✓ OK ${scanNoun(view).toLowerCase()} ${marked}`;
  return el("span", {}, el("b", {}, NAMES[side]), ` · ${scan} · ${okSheet}`);
}

/** The view of a job that has only this side. */
function oneSide(view, side) {
  const isScanned = ({ error }) => Object.keys(error).some((unit) => view.units[unit].side === side);
  return { ...view, ...view.by_side[side], ofSide: ` of the ${side}`, trend: view.trend.filter(isScanned) };
}

/** Calls `tool(view, send)`. If there are two sides it asks for one first, and both arguments are then that side's. */
export function onSide(title, current, send, tool) {
  if (!isTwoSided(current())) return tool({ ...current(), ofSide: "" }, send);
  const use = (side) => tool(oneSide(current(), side), (command) => send({ ...command, side }));
  openDialog(
    `${title}: which side?`,
    sidesOf(current()).map((side) => choice(sideHeading(current(), side), () => use(side), { class: "option" })),
  );
}
