// One ink in detail: its finding, zones that are large enough to tap, figures, trend and notes.

import { button, el, render, stepper } from "./dom.js";
import { swatch } from "./press_console.js";
import { figures, liveDialog, notes } from "./press_dialogs.js";
import { stateBadge, sweepCaption, trend, zoneParts } from "./press_inks.js";
import { figure, signed } from "./press_zones.js";

const NUDGE_DENSITY = 0.02;

function inkDetail(ink, openZone) {
  const { report } = ink;
  const zoneCell = (zone) =>
    button([el("small", {}, zone.index + 1), zoneParts(ink, zone)], () => openZone(ink.unit, zone.index), {
      class: "zone",
      "aria-label": `Zone ${zone.index + 1}`,
    });
  return [
    el("div", { class: "zone-grid" }, ink.zones.map(zoneCell)),
    el("p", { class: "row finding" }, swatch(ink.colour), stateBadge(ink), report?.finding ?? "Not measured yet."),
    el(
      "div",
      { class: "summary" },
      figures([
        ["Target D", figure(report?.target_density, 2)],
        ["ΔE00 now", figure(report?.de_now, 1)],
        ["At best", figure(report?.de_left, 1)],
        ["Nudged", signed(ink.nudge)],
        ["Dry-back", figure(report?.dry_back, 2)],
      ]),
      el(
        "div",
        { class: "history" },
        trend(ink),
        el("div", { class: "caption" }, el("span", { class: "quiet" }, "Mean density by sheet"), sweepCaption(ink.sweep)),
      ),
    ),
    notes(report?.notes ?? []),
  ];
}

export function inkDialog(current, openZone, send) {
  const { name } = current();
  const nudge = (label, density) =>
    stepper(`${label} ${signed(density)}`, () => send({ action: "nudge", ink: name, density }));
  const release = button("Release all keys", () => send({ action: "release", ink: name }));
  const buttons = el("div", { class: "row even actions" }, nudge("Lighter", -NUDGE_DENSITY), nudge("Darker", NUDGE_DENSITY), release);
  const draw = (body, ink) => {
    release.disabled = !ink.sweep.locked && !ink.zones.some((zone) => zone.lock);
    render(body, ink, () => inkDetail(ink, openZone));
  };
  return liveDialog(`Ink ${name}`, current, draw, buttons);
}
