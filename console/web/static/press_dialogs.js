// What lies behind a tap: a zone, the job and its OK sheet.

import { button, choice, closeDialog, confirmThen, el, openDialog, render, stepper } from "./dom.js";
import { finalKeys } from "./press_settings.js";
import { isTwoSided, onSide } from "./press_sides.js";
import { figure, scanNoun, signed } from "./press_zones.js";

const SCAN_AGES = ["The last scan", "The one before", "Two scans ago"];
const LOCKS = { operator: "Locked by an operator", jammed: "Jammed: free it, then release it" };

export const figures = (pairs) =>
  el("dl", {}, pairs.filter(Boolean).map(([name, value]) => el("div", {}, el("dt", {}, name), el("dd", {}, value))));
export const notes = (texts) => texts.map((text) => el("p", { class: "note" }, `! ${text}`));

/** Returns its redraw. It closes if the job changes and its ink is gone. */
export function liveDialog(title, current, draw, ...children) {
  const { name } = current();
  const body = el("div", { class: "detail" });
  openDialog(title, body, children);
  const redraw = () => {
    if (!body.isConnected) return;
    if (current()?.name === name) draw(body, current());
    else closeDialog();
  };
  redraw();
  return redraw;
}

/** A zone is narrower than a finger, so the dialog steps to its neighbours. */
export function zoneDialog(current, first, send) {
  let index = first;
  const draw = (body, { name, zones, hasKeys }) => {
    const zone = zones[index];
    const step = (label, by) =>
      stepper(label, () => ((index += by), draw(body, current())), { disabled: !zones[index + by] });
    const action = zone.lock ? "release" : "lock";
    const label = `${zone.lock ? "Release" : "Lock"} zone ${index + 1}`;
    render(body, zone, () => [
      el("div", { class: "row even" }, step("◂ Previous", -1), el("h2", {}, `Zone ${index + 1}`), step("Next ▸", 1)),
      figures([
        ["Measured D", figure(zone.density, 2)],
        ["Target D", figure(zone.target, 2)],
        ["Off by", signed(zone.error)],
        hasKeys && ["Key now, %", figure(zone.keyPct, 1)],
        zone.advised
          ? [zone.advised > 0 ? "Open by" : "Close by", Math.abs(zone.advised)]
          : hasKeys && ["Proposed, %", figure(zone.proposedPct, 1)],
      ]),
      notes(zone.notes),
      el("p", {}, LOCKS[zone.lock] ?? "Not locked"),
      choice(label, () => send({ action, ink: name, zones: [zone.index] }), { class: "primary" }),
    ]);
  };
  return liveDialog(`Ink ${current().name}`, current, draw);
}

function chooseJob({ job: running, running_job: marked, jobs, job_faults: faults }, send) {
  const start = (job) => () =>
    confirmThen(`Leave ${running} and start ${job}?`, () => send({ action: "job", job }), "Start job");
  const option = (job) =>
    button(job === marked ? `${job} (running)` : job, start(job), {
      class: "option",
      "aria-pressed": String(job === marked),
    });
  openDialog(
    "Choose a job",
    faults.map((fault) => el("p", { class: "note" }, fault)),
    jobs.map(option),
    !jobs.length && el("p", {}, "No job was found. Put job files beside the one that is running."),
  );
}

/** A manual press's OK sheet may go by the number of its scan, which is no sheet count. */
const okSheetName = (view) => (view.is_manual ? "OK sheet" : `OK sheet ${view.ok_sheet}`);

function okSheet(view, send) {
  const { ok_sheet: marked, trend: scans } = view;
  const noun = scanNoun(view).toLowerCase();
  const option = (title, detail, command) =>
    choice([el("b", {}, title), el("span", {}, detail)], () => send(command), { class: "option" });
  const recent = scans.slice(-SCAN_AGES.length).reverse();
  const other = el("input", { type: "number", min: 0, required: true });
  const onsubmit = () => {
    closeDialog();
    send({ action: "ok_sheet", sheet: other.valueAsNumber });
  };
  openDialog(
    `OK sheet${view.ofSide}`,
    el("p", {}, "The chosen sheet's colour is then held zone by zone."),
    recent.map(({ impression: sheet }, age) =>
      option(`Mark ${noun} ${sheet} as OK`, SCAN_AGES[age], { action: "ok_sheet", sheet }),
    ),
    el(
      "form",
      { class: "detail", onsubmit },
      el("label", {}, `Or any ${noun} of this job, by its number`, other),
      el("button", {}, "Use this number"),
    ),
    marked !== null &&
      option(`Clear ${okSheetName(view)}`, "Go back to the job's aims.", { action: "clear_ok_sheet" }),
  );
}

function dryBack(view, send) {
  const suggested = view.ok_sheet ?? view.scan_number;
  const sheet = el("input", { type: "number", min: 0, required: true, value: suggested });
  const onsubmit = () => {
    closeDialog();
    send({ action: "dry", sheet: sheet.valueAsNumber });
  };
  openDialog(
    `Learn dry-back${view.ofSide}`,
    el("p", {}, "Scan a sheet again once it is dry. The station then allows for the density it lost."),
    el(
      "form",
      { class: "detail", onsubmit },
      el("label", {}, `${scanNoun(view)} number, as scanned wet`, sheet),
      el("button", { class: "primary" }, "The next scan is this sheet, dry"),
    ),
  );
}

function preset({ mode, inks, preset_skips: skips }, send) {
  const ask = () => send({ action: "preset" });
  if (skips.length) {
    const names = skips.map((unit) => inks[unit]).join(", ");
    openDialog(
      "Please confirm",
      el("p", {}, `In colour at the last scan: ${names}. A preset would undo that, unless the plates have changed since.`),
      skips.length < Object.keys(inks).length && choice("Preset the others", ask, { class: "primary" }),
      choice("Preset all anyway", () => send({ action: "preset", insist: true })),
    );
  } else if (mode === "advise") ask(); // it is only shown, so there is nothing to confirm yet
  else confirmThen("Set all keys and sweeps for this job's form?", ask, "Preset");
}

/** `current` and `inks` give the view and its inks at the time of the tap. */
export function jobTools(node, current, inks, send) {
  const { awaited_dry: awaited, is_manual: isManual } = current();
  // Each side's heading shows its own OK sheet.
  const marked = isTwoSided(current()) ? null : current().ok_sheet;
  const sided = (title, tool) => () => onSide(title, current, send, tool);
  const scan = (title, action) => sided(title, (view, sendForSide) => sendForSide({ action }));
  const { can_preset: canPreset, can_scan: canScan, can_calibrate: canCalibrate } = current();
  const namesSide = isTwoSided(current()) && !canScan; // for a scan that cannot say its own
  const faulty = current().job_faults.length > 0;
  const question = "Calibrate the instrument? Have its white reference ready.";
  const calibrate = () => confirmThen(question, () => send({ action: "calibrate" }), "Calibrate");
  const runOut = () =>
    confirmThen("End the job by printing the ink off the rollers? This spoils the last sheets.", () => send({ action: "run_out" }), "Run out");
  render(node, [faulty, marked, awaited, canPreset, canScan, namesSide, canCalibrate], () => [
    button(faulty ? "▲ Job…" : "Job…", () => chooseJob(current(), send)),
    button("Preset…", () => preset(current(), send), { disabled: !canPreset }),
    current().can_run_out && button("Run out…", runOut),
    // Without the idle buttons, there is room beside the advice for all the others.
    (canScan || namesSide || !isManual) &&
      button(namesSide ? "Next scan…" : "Scan", scan(namesSide ? "Next scan" : "Scan", "scan"), { disabled: !canScan && !namesSide }),
    current().reads_few_zones && button("Whole bar", () => send({ action: "whole_bar" }), { disabled: !canCalibrate }),
    (canCalibrate || !isManual) && button("Calibrate…", calibrate, { disabled: !canCalibrate }),
    button(marked === null ? "OK sheet…" : `✓ ${okSheetName(current())}`, sided("OK sheet", okSheet)),
    awaited === null
      ? button("Dry-back…", sided("Dry-back", dryBack))
      : button("Cancel dry scan", () => send({ action: "cancel_dry" })),
    isManual && button("Final keys…", () => finalKeys(current(), inks(), send)),
  ]);
}
