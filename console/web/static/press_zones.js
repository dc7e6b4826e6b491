// The station's view, regrouped by ink and zone, and the words for its figures.

import { inkColour, reading } from "./press_console.js";

const SHORT_NAME_LETTERS = 10;

/** Missing is never zero. */
export const figure = (value, decimals) => (value == null ? "–" : value.toFixed(decimals));

export const signed = (value, decimals = 2) =>
  value == null ? "–" : (value < 0 ? "−" : "+") + Math.abs(value).toFixed(decimals);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export const timeOfDay = (time) => new Date(time).toLocaleTimeString([], { timeStyle: "short" });

export const hasPreset = (view) => Object.keys(view.preset).length > 0;

/** What a scan's number counts. On a manual press, a scan may not name its sheet. */
export const scanNoun = (view) => ((view.last_scan?.is_sheet_known ?? !view.is_manual) ? "Sheet" : "Scan");

/** What these moves come to, in the console's numbers. */
const total = (dial, moves) => reading(dial, moves.reduce((sum, move) => sum + move.by_pct, 0));

function zoneOf(view, unit, report, moves, index) {
  const density = report?.density[index] ?? null;
  const target = report?.zone_targets?.[index] ?? report?.target_density ?? null;
  // The verdict rests on this one, so the bars do too.
  const steady = report?.steady_density[index] ?? density;
  const error = steady === null || target === null ? null : steady - target;
  const inked = report?.counted[index] ?? true;
  return {
    index,
    density,
    target,
    error,
    inked,
    out: inked && error !== null && Math.abs(error) > report.tolerance,
    keyPct: view.press ? view.keys_pct[unit][index] : null,
    proposedPct: view.advice.length ? null : (view.proposed_pct[unit]?.[index] ?? null),
    advised: total(view.console.keys, moves.filter((move) => move.zones?.includes(index))),
    lock: view.locks[unit]?.[index] ?? null,
    notes: report?.zone_notes[index] ? [report.zone_notes[index]] : [],
  };
}

/** Its colour is within tolerance, and only its density is off. The station opens such a finding with these words. */
export const isOnlyOffTarget = ({ report }) => report.finding.startsWith("Within tolerance");

/** The zones that are locked and out of tolerance. */
export const lockedOut = ({ zones }) => zones.filter((zone) => zone.out && zone.lock);

/** What tells a unit from the others on its side: no maker's name, and no opening words that another ink shares. */
function shortName(units, unit) {
  const { ink, side } = units[unit];
  const wordsOf = (name) => name.replace(/^(pantone|pms)\W*(?=\w)/i, "").split(" ");
  const others = Object.keys(units).filter((each) => each !== unit && units[each].side === side);
  const rivals = others.map((each) => units[each].ink).filter((name) => name !== ink).map(wordsOf);
  const words = wordsOf(ink);
  const shared = Math.max(0, ...rivals.map((rival) => words.findIndex((word, index) => word !== rival[index])));
  const endings = Array.from({ length: shared + 1 }, (_, start) => words.slice(start).join(" "));
  const short = endings.find((text) => text.length <= SHORT_NAME_LETTERS) ?? endings.at(-1);
  return rivals.length < others.length ? `${Number(unit) + 1}: ${short}` : short;
}

/** Moves by hand take the place of the plan for every key, which would contradict them. */
export function inksOf(view, handMoves) {
  return Object.entries(view.inks).map(([unit, name]) => {
    const report = view.last_scan?.inks.find((each) => String(each.unit) === unit) ?? null;
    const moves = handMoves.filter((move) => move.ink === name);
    return {
      unit,
      name,
      shortName: shortName(view.units, unit),
      side: view.units[unit].side,
      colour: inkColour(view, name),
      hasKeys: !view.is_manual,
      report,
      nudge: view.nudges[unit] ?? 0,
      sweep: {
        nowPct: view.sweeps_pct[unit] ?? null,
        proposedPct: view.advice.length ? null : (view.proposed_sweeps_pct[unit] ?? null),
        advised: total(view.console.sweep, moves.filter((move) => !move.zones)),
        locked: view.locked_sweeps.includes(Number(unit)),
      },
      zones: Array.from({ length: view.zones }, (_, index) => zoneOf(view, unit, report, moves, index)),
      trend: view.trend.map(({ impression, corrected, error }) => ({
        impression,
        corrected,
        error: error[unit] ?? null,
      })),
    };
  });
}
