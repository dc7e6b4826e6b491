// The loom screen: the five colours always in sight, over one of the weaver's five steps.

import { button, closeDialog, el, openDialog } from "./dom.js";
import { check } from "./loom_check.js";
import { chip, describe, doubt, form, formulaName, liveParts } from "./loom_parts.js";
import { labFields, selectorField, submit, verdict } from "./loom_parts.js";
import { match, weave, yarns } from "./loom_plan.js";
import { loom } from "./loom_send.js";

// Each step builds its panel once, from parts that follow the state.
const STEPS = [
  ["Yarns", yarns],
  ["Weave", weave],
  ["Match", match],
  ["Loom", loom],
  ["Check", check],
];

function swatch([title, colour, note]) {
  return el(
    "div",
    { class: "swatch", role: "group", "aria-label": title },
    chip(colour),
    el("b", {}, title),
    el("span", { class: "quiet lab" }, colour?.lab.map((value) => value.toFixed(1)).join("  ")),
    el("span", { class: "note" }, note),
  );
}

function swatches({ view, measured, last }) {
  const { warp, weft, target } = view.plan;
  const prediction = view.areas[0]?.prediction;
  const miss = view.report?.difference;
  const aim = miss == null ? "" : `predicted ${miss.toFixed(2)} off`;
  const grade = last.grade?.grade;
  const graded = grade && `${verdict(grade)}, ${grade.difference.toFixed(2)} ${formulaName(view)}`;
  return [
    ["Warp", warp?.colour, warp?.id ?? "not set"],
    ["Weft", weft?.colour, weft?.id ?? "not set"],
    ["Prediction", prediction, prediction ? doubt(prediction) : "none yet"],
    ["Target", target, target ? aim : "not set"],
    ["Last cloth", measured, graded ?? "not graded"],
  ];
}

function pending({ view: { proposal, proposed, loom, plan, is_manual: isManual, approval_refusal: refusal } }) {
  if (!proposed) return null;
  const needsSelector = !!loom && !plan.selectors[proposed.weft.id];
  return { proposal, proposed, needsSelector, isManual, refusal };
}

function proposalBar({ proposal, proposed, needsSelector, isManual, refusal }, send) {
  return form(
    ({ number }) => send({ action: "approve", proposal, number }),
    chip(proposed.weft.colour),
    el("span", { class: "grow" }, el("b", {}, `Proposal ${proposal}: `), describe(proposed), refusal && `. ▲ ${refusal}`),
    !refusal && needsSelector && selectorField(),
    !refusal && submit(isManual ? "I have made it" : "Approve", { class: "primary" }),
    button(isManual ? "I have not" : "Reject", () => send({ action: "reject", proposal })),
  );
}

function calibrationBar({ step, prompt }, send) {
  return form(
    () => send({ action: "calibrate", step }),
    el("span", { class: "grow" }, el("b", {}, "Calibration: "), prompt),
    submit("Done", { class: "primary" }),
    button("Stop", () => send({ action: "cancel_calibration" })),
  );
}

function doubtBar({ construction }, send) {
  return form(
    () => send({ action: "withdraw" }),
    el("span", { class: "grow" }, el("b", {}, "▲ Doubtful reading, not learnt: "), describe(construction)),
    button("It is right", () => send({ action: "keep" })),
    submit("Withdraw it", { class: "primary" }),
  );
}

/** Asks for the colour that a command would have measured, and gives the decision on it. */
function askForLab({ measure, ...command }, send) {
  return new Promise((resolve) => {
    const typed = ({ L, a, b }) => {
      closeDialog();
      resolve(send({ ...command, colour: { lab: [L, a, b] } }));
    };
    const fields = form(typed, labFields(), submit("Use this colour", { class: "primary" }));
    openDialog("Type the measured colour", el("div", { class: "loom typed" }, fields));
  });
}

/** The step that a weaver who opens the page most likely wants. */
function firstStep({ view, picks }) {
  if (picks) return 3;
  return view.plan.warp && view.plan.weft ? 1 : 0;
}

export function mount(root, send) {
  document.head.append(el("link", { rel: "stylesheet", href: "/static/loom.css" }));
  const { live, update } = liveParts();
  const busy = el("p", { class: "busy", role: "status", hidden: true });
  let opened = false;
  let hasInstrument;

  /** One command at a time, so that a double tap cannot measure or send twice. */
  async function act(command, isTyped = false) {
    if (screen.inert) return;
    if (command.measure && (isTyped || !hasInstrument)) return askForLab(command, act);
    screen.inert = true;
    busy.hidden = !command.measure;
    const decision = await send(command);
    screen.inert = false;
    busy.hidden = true;
    return decision;
  }

  const panels = STEPS.map(([name, build]) =>
    el("section", { class: "panel step", "aria-label": name }, build(live, act)),
  );
  const tabs = STEPS.map(([name], step) => button(`${step + 1} ${name}`, () => open(step)));
  const screen = el(
    "div",
    { class: "loom" },
    live("swatches", swatches, (all) => all.map(swatch)),
    el("nav", { "aria-label": "Steps" }, tabs),
    panels,
    // These come and go, so they stand last, where they move nothing else.
    live(
      "proposal",
      ({ view }) => view.plan.doubted,
      (reading) => reading && doubtBar(reading, act),
    ),
    live("proposal", pending, (waiting) => waiting && proposalBar(waiting, act)),
    live(
      "proposal",
      ({ instrument }) => instrument.calibration,
      (waiting) => waiting && calibrationBar(waiting, act),
    ),
  );

  function open(step) {
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", String(i === step)));
    panels.forEach((panel, i) => (panel.hidden = i !== step));
    opened = true;
  }

  root.append(screen, busy);
  return (state) => {
    if (!opened) open(firstStep(state));
    hasInstrument = !!state.instrument.kind;
    busy.textContent = state.instrument.asking ?? "Measuring…";
    update(state);
  };
}
