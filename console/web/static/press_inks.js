// One row for each ink: its figures, zone bars about the target, keys beneath, and trend.

import { button, el, svg } from "./dom.js";
import { swatch } from "./press_console.js";
import { isTwoSided, sideHeading, sidesOf } from "./press_sides.js";
import { figure, isOnlyOffTarget, lockedOut, signed } from "./press_zones.js";

// The scale is fixed, so that a bar's height always means the same. press.css shades the band.
const TOLERANCES_EACH_WAY = 4;
const MOST_ROWS_IN_GROUP = 6;

/** From −1 to 1 on the scale; beyond that it is off the scale. */
const share = (error, tolerance) => error / (tolerance * TOLERANCES_EACH_WAY);
const clamp = (value) => Math.max(-1, Math.min(1, value));
const columns = (kind, children) => el("div", { class: `columns ${kind}` }, children);

/** Zone numbers, with the side of the press at each end. */
function ruler({ zones, zone_1_side: first }) {
  const sides = first === "drive" ? ["Drive", "Operator"] : ["Operator", "Drive"];
  const numbers = Array.from({ length: zones }, (_, index) => el("span", {}, el("b", {}, index + 1)));
  return el(
    "div",
    { class: "ruler" },
    el("span", { class: "side" }, `${sides[0]} side ◂`),
    columns("numbers", numbers),
    el("span", { class: "side" }, `▸ ${sides[1]} side`),
  );
}

function bar(zone, tolerance) {
  if (!zone.inked) return el("span", { class: "mark" }, "·");
  if (zone.error === null) return el("span", { class: "mark" }, "?");
  const size = share(zone.error, tolerance);
  return el(
    "i",
    {
      class: `bar ${size < 0 ? "light" : "dark"} ${zone.out ? "out" : ""}`,
      style: { height: `${Math.abs(clamp(size)) * 50}%` },
    },
    Math.abs(size) > 1 && (size < 0 ? "▼" : "▲"),
  );
}

const sign = (advised) => (advised < 0 ? "−" : "+");

function key({ keyPct, proposedPct, advised, lock, notes }, hasKeys) {
  const mark = { operator: "L", jammed: "J" }[lock] ?? (notes.length ? "!" : null);
  const next = advised
    ? el("span", { class: "advised" }, sign(advised), el("span", {}, Math.abs(advised)))
    : proposedPct !== null && el("span", { class: "opening" }, figure(proposedPct, 0));
  return [
    el(
      "div",
      { class: `key ${hasKeys ? "" : "unknown"} ${lock ?? ""} ${notes.length ? "noted" : ""}` },
      keyPct !== null && el("i", { class: "now", style: { height: `${keyPct}%` } }),
      proposedPct !== null && el("i", { class: "proposed", style: { bottom: `${proposedPct}%` } }),
      mark && el("b", {}, mark),
    ),
    hasKeys && el("span", { class: "opening" }, figure(keyPct, 0)),
    el("span", { class: "next" }, next),
  ];
}

export function sweepCaption({ nowPct, proposedPct, advised, locked }) {
  const caption = (text, kind = "") => el("span", { class: `sweep ${kind}` }, `Sweep ${text}${locked ? " L" : ""}`);
  // Advice is in the console's numbers, so it stands without the percentage.
  if (advised) return caption(`${sign(advised)}${Math.abs(advised)}`, "changing");
  if (nowPct === null) return null;
  if (proposedPct === null) return caption(figure(nowPct, 0));
  return caption(`${figure(nowPct, 0)}→${figure(proposedPct, 0)}`, "changing");
}

/** Mean density error by sheet, on the bars' scale. */
export function trend({ trend: points, report }) {
  const seen = points.filter((point) => point.error !== null);
  if (!report || !seen.length) return el("div", { class: "trend quiet" }, "No trend yet");
  const [first, last] = [points[0].impression, points.at(-1).impression];
  const x = (point) => `${last > first ? 4 + (92 * (point.impression - first)) / (last - first) : 96}%`;
  const y = (point) => `${50 - 50 * clamp(share(point.error, report.tolerance))}%`;
  const join = (a, b) => svg("line", { x1: x(a), y1: y(a), x2: x(b), y2: y(b) });
  const correction = (at) => svg("line", { class: "correction", x1: x(at), x2: x(at), y1: 0, y2: "100%" });
  return svg(
    "svg",
    { class: "trend band", role: "img", "aria-label": `Trend, now ${signed(seen.at(-1).error)} D` },
    points.filter((point) => point.corrected).map(correction),
    seen.slice(1).map((point, index) => join(seen[index], point)),
    seen.map((point) => svg("circle", { cx: x(point), cy: y(point), r: 2 })),
  );
}

/** Which way an ink is off its target density. */
function offTarget(zones) {
  const ways = new Set(zones.filter((zone) => zone.out).map((zone) => (zone.error < 0 ? "Light" : "Dark")));
  return ways.size === 1 ? [...ways][0] : "Uneven";
}

function stateOf(ink) {
  const { report, zones } = ink;
  if (!report) return { text: "–" };
  if (report.held) return { text: "▲ Held", warns: true };
  if (report.unconfirmed.length) return { text: "In so far" };
  if (isOnlyOffTarget(ink)) return { text: offTarget(zones), isNear: true };
  if (!report.in_colour) return { text: report.verdict === "at_best" ? "▲ Off aim" : "▲ Out", warns: true };
  const out = zones.filter((zone) => zone.out).length;
  return { text: out ? `In, ${out} out` : "✓ In", warns: lockedOut(ink).length > 0 };
}

export function stateBadge(ink) {
  const { text, warns, isNear } = stateOf(ink);
  return el("b", { class: `state ${warns ? "warn" : ""} ${isNear ? "near" : ""}` }, text);
}

/** What keys alone will not put right, or what the operator should know. */
export function notesOf(ink) {
  const { report } = ink;
  if (!report) return [];
  return report.cause || lockedOut(ink).length ? [report.finding, ...report.notes] : report.notes;
}

function facts(ink) {
  const { shortName, colour, report } = ink;
  const fact = (label, value) => el("span", { class: "fact" }, el("span", {}, label), el("b", {}, value));
  return [
    el(
      "span",
      { class: "title" },
      swatch(colour),
      el("b", { class: "name grow" }, shortName),
      notesOf(ink).length > 0 && el("b", { class: "has-note" }, "!"),
    ),
    el("span", { class: "verdict" }, stateBadge(ink), el("span", {}, `ΔE ${figure(report?.de_now, 1)}`)),
    fact(ink.nudge ? `Target ${signed(ink.nudge)}` : "Target D", figure(report?.target_density, 2)),
    fact("ΔE at best", figure(report?.de_left, 1)),
  ];
}

/** A zone's bar above its key. */
export const zoneParts = (ink, zone) => [
  el("div", { class: "plot band" }, bar(zone, ink.report?.tolerance)),
  key(zone, ink.hasKeys),
];

function inkRow(ink, open) {
  const { unit, name, zones, report, sweep } = ink;
  const zoneCell = (zone) =>
    button(zoneParts(ink, zone), () => open.zone(unit, zone.index), {
      class: "zone",
      "aria-label": `${name} zone ${zone.index + 1}`,
    });
  const caption = [
    report && el("span", { class: "reach quiet" }, `±${figure(report.tolerance * TOLERANCES_EACH_WAY, 2)} D`),
    sweepCaption(sweep),
  ];
  return el(
    "section",
    { class: "ink panel", "aria-label": `Ink ${name}` },
    button(facts(ink), () => open.ink(unit), { class: "facts" }),
    columns("zones", zones.map(zoneCell)),
    el("div", { class: "history" }, trend(ink), el("div", { class: "caption" }, caption)),
  );
}

/** Rows in groups, which a low screen sets side by side: the sheet's sides, or the halves of a long press. */
export function inkGroups(view, inks, open) {
  const group = (members, heading) =>
    el(
      "div",
      { class: "group", style: { flexGrow: members.length } },
      heading && el("p", { class: "heading" }, heading),
      ruler(view),
      members.map((ink) => inkRow(ink, open)),
    );
  const sideGroup = (side) => group(inks.filter((ink) => ink.side === side), sideHeading(view, side));
  if (isTwoSided(view)) return sidesOf(view).map(sideGroup);
  if (inks.length <= MOST_ROWS_IN_GROUP) return group(inks);
  const half = Math.ceil(inks.length / 2);
  return [group(inks.slice(0, half)), group(inks.slice(half))];
}

export function legend({ is_manual: isManual, mode }) {
  const entry = (kind, text) => el("span", {}, el("i", { class: kind }), text);
  const marks = ["L locked", !isManual && "J jammed", "! see note", "? not measured", "· no ink"];
  return [
    entry("band", "Tolerance (up: darker)"),
    !isManual && [entry("now", "Key %"), entry("proposed", "Proposed")],
    mode === "advise" && entry("advised", "+ open, − close"),
    entry("correction", "Correction"),
    marks.filter(Boolean).map((text) => el("span", {}, text)),
  ];
}
