// Three answers at a glance: is it in colour, who is in control, must I act?

import { button, el, render } from "./dom.js";
import { counted } from "./press_zones.js";

const MOVABLE_STATES = ["stopped", "off_impression", "printing"];

function tile(node, { tone = "", title, detail }) {
  node.className = `panel tile row ${tone}`;
  if (!node.firstChild) node.append(el("div", { class: "grow" }), el("div", { class: "row" }));
  render(node.firstChild, [title, detail], () => [el("h2", {}, title), el("p", {}, detail)]);
  return node.lastChild;
}

export function colourTile(node, view, inks) {
  const scan = view.last_scan;
  if (!scan) return tile(node, { title: "Not measured", detail: "No scan yet" });
  const age = view.press ? view.press.impression - scan.impression : -1;
  const detail = `Sheet ${scan.impression}, ${age < 0 ? "age unknown" : `${counted(age, "sheet")} ago`}`;
  const off = inks.filter((ink) => !ink.report?.in_colour).map((ink) => ink.name);
  if (!off.length) return tile(node, { title: "✓ In colour", detail });
  return tile(node, { tone: "warn", title: "▲ Out of colour", detail: `${off.join(" ")} · ${detail}` });
}

const mayMove = (press) => press?.remote_allowed && MOVABLE_STATES.includes(press.state);

export function controlTile(node, view) {
  const { press, mode, latched } = view;
  let title = { advise: "You set the keys", approve: "You approve", auto: "Station in control" }[mode];
  if (latched) title = "Keys held";
  else if (mode !== "advise" && !mayMove(press)) title = "Keys cannot move";
  const detail = press
    ? `Press ${press.state.replace("_", " ")}, sheet ${press.impression}`
    : "No link to the press";
  tile(node, { title, detail });
}

/** The one thing to do now, the most pressing first. */
function nextStep(view, inks) {
  const act = (title, detail) => ({ tone: "act", title, detail });
  const moves = inks.flatMap((ink) => ink.zones).filter((zone) => zone.proposedPct !== null);
  const sweeps = Object.keys(view.proposed_sweeps_pct).length;
  const keys = [moves.length && counted(moves.length, "key"), sweeps && counted(sweeps, "sweep")]
    .filter(Boolean).join(", ");
  const wait = view.sheets_to_show && `Last move shows in ${counted(view.sheets_to_show, "sheet")}`;
  if (view.proposal !== null) return act(`Move ${keys}?`, wait || "Shown in blue");
  if (view.alarms.length) return act("See the alarm", "It says what to do");
  if (view.mode !== "advise" && view.press && !mayMove(view.press)) {
    const cause = view.press.remote_allowed ? "Moves wait until it is ready" : "Allow remote key moves";
    return act("Check the press", cause);
  }
  if (keys) return act(`Move ${keys} at the press`, wait || "Advice is in blue");
  if (wait) return { title: "Wait: ink is settling", detail: wait };
  if (!view.last_scan) return act("Scan a sheet", "Nothing is measured yet");
  if (inks.every((ink) => ink.report?.in_colour)) {
    return { title: "Nothing to do", detail: "Keep printing and scanning" };
  }
  if (inks.some((ink) => ink.report?.held)) return act("Read the ink's note", "Its keys are held");
  return act("Scan a sheet", "To see where the colour stands now");
}

export function actionTile(node, view, inks, send) {
  const { proposal } = view;
  const answer = (action) => () => send({ action, proposal });
  render(tile(node, nextStep(view, inks)), [proposal], () =>
    proposal === null
      ? []
      : [button("Reject", answer("reject")), button("Approve", answer("approve"), { class: "primary" })],
  );
}
