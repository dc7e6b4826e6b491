// Three answers at a glance: is it in colour, who is in control, must I act?

import { button, el, render } from "./dom.js";
import { isTwoSided } from "./press_sides.js";
import { counted, hasPreset, isOnlyOffTarget, lockedOut, scanNoun, timeOfDay } from "./press_zones.js";

const MOVABLE_STATES = ["stopped", "off_impression", "printing"];
const MOST_NAME_LETTERS = 16;

function tile(node, { tone = "", title, detail }) {
  node.className = `panel tile row ${tone}`;
  if (!node.firstChild) node.append(el("div", { class: "grow" }), el("div", { class: "row" }));
  render(node.firstChild, [title, detail], () => [el("h2", {}, title), el("p", {}, detail)]);
  return node.lastChild;
}

function scanAge({ is_manual: isManual, press, last_scan: scan, scanned_at: time }) {
  if (isManual) return `at ${timeOfDay(time)}`;
  const age = press ? press.impression - scan.impression : -1;
  return age < 0 ? "age unknown" : `${counted(age, "sheet")} ago`;
}

export function colourTile(node, view, inks) {
  if (!view.last_scan) return tile(node, { title: "Not measured", detail: "No scan yet" });
  const detail = `${scanNoun(view)} ${view.scan_number}, ${scanAge(view)}`;
  const named = (some) => {
    const names = some.map((ink) => (isTwoSided(view) ? `${ink.shortName} ${ink.side}` : ink.shortName)).join(", ");
    return names.length > MOST_NAME_LETTERS ? `${some.length} of ${counted(inks.length, "ink")}` : names;
  };
  const off = inks.filter(({ report }) => report && !report.in_colour && !report.unconfirmed.length);
  if (!off.length && inks.some((ink) => !ink.report?.in_colour)) return tile(node, { title: "In where measured", detail });
  const locked = inks.filter((ink) => lockedOut(ink).length);
  if (!off.length && locked.length) {
    return tile(node, { tone: "warn", title: "▲ Locked zones out", detail: `${named(locked)} · ${detail}` });
  }
  if (!off.length) return tile(node, { title: "✓ In colour", detail });
  const out = off.filter((ink) => !isOnlyOffTarget(ink));
  if (!out.length) return tile(node, { tone: "near", title: "Density is off", detail: `${named(off)} · ${detail}` });
  return tile(node, { tone: "warn", title: "▲ Out of colour", detail: `${named(out)} · ${detail}` });
}

const mayMove = (press) => press?.remote_allowed && MOVABLE_STATES.includes(press.state);

export function controlTile(node, view) {
  const { press, mode, latched } = view;
  let title = { advise: "You set the keys", approve: "You approve", auto: "Station in control" }[mode];
  if (latched) title = view.is_manual ? "Advice held" : "Keys held";
  else if (mode !== "advise" && !mayMove(press)) title = "Keys cannot move";
  const unseen = view.is_manual ? "Manual press" : "No link to the press";
  const detail = press ? `Press ${press.state.replace("_", " ")}, sheet ${press.impression}` : unseen;
  tile(node, { title, detail });
}

/** The one thing to do now, the most pressing first. */
function nextStep(view, inks, advice) {
  const act = (title, detail) => ({ tone: "act", title, detail });
  const moves = inks.flatMap((ink) => ink.zones).filter((zone) => zone.proposedPct !== null);
  const sweeps = Object.keys(view.proposed_sweeps_pct).length;
  const keys = [moves.length && counted(moves.length, "key"), sweeps && counted(sweeps, "sweep")]
    .filter(Boolean).join(", ");
  const wait = view.sheets_to_show && `Last move shows in ${counted(view.sheets_to_show, "sheet")}`;
  if (view.proposal === null) {
    if (view.alarms.length) return act("See the alarm", "It says what to do");
    if (view.awaited_dry !== null) return act("Scan the dry sheet", "It moves no key");
  }
  if (view.approval_refusal) return act("Cannot approve", view.approval_refusal);
  const byHand = view.is_manual ? "Then tap Done" : wait || "Then scan a sheet";
  if (hasPreset(view)) return act("Set the preset", byHand);
  if (view.advice.length) return act(`Make ${counted(advice.moves.length, "move")}`, byHand);
  if (view.proposal !== null) return act(`Move ${keys}?`, wait || "Shown in blue");
  if (view.mode !== "advise" && view.press && !mayMove(view.press)) {
    const cause = view.press.remote_allowed ? "Moves wait until it is ready" : "Allow remote key moves";
    return act("Check the press", cause);
  }
  if (keys) return act(`Move ${keys} at the press`, wait || "Advice is in blue");
  if (view.pull_in_sheets) return act(`Print about ${view.pull_in_sheets} sheets`, "Then pull one and scan it");
  if (wait) return { title: "Wait: ink is settling", detail: wait };
  if (!view.last_scan) return act("Scan a sheet", "Nothing is measured yet");
  if (inks.every((ink) => ink.report?.in_colour)) {
    return { title: "Nothing to do", detail: "Keep printing and scanning" };
  }
  if (inks.some((ink) => ink.report?.held)) return act("Read the ink's note", "Its keys are held");
  if (inks.every((ink) => ink.report?.in_colour || ink.report?.verdict === "at_best")) {
    return act("Read the ink's note", "Keys cannot bring it into tolerance");
  }
  return act("Scan a sheet", "To see where the colour stands now");
}

export function actionTile(node, view, inks, advice, send) {
  const { proposal, is_manual: isManual, approval_refusal: refusal } = view;
  const moves = view.advice.length ? advice.moves : undefined;
  const [no, yes] = isManual ? [moves ? "None made" : "Not set", "Done"] : ["Reject", "Approve"];
  const reject = () => send({ action: "reject", proposal });
  const approve = () => send({ action: "approve", proposal, moves });
  render(tile(node, nextStep(view, inks, advice)), [proposal, moves, refusal], () =>
    proposal !== null && [
      button(no, reject),
      !refusal && button(yes, approve, { class: "primary", disabled: moves?.length === 0 }),
    ],
  );
}
