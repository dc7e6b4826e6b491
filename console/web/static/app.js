// The shell that both machines share: polling, header, alarms and the stale cover.

import { button, choice, closeDialog, confirmThen, el, openDialog, render, toast } from "./dom.js";
import { basis, isDialogOutdated, showBasis, untouched } from "./dom.js";
import { openSession, pause, Refusal, request, STALE_S } from "./session.js";

const MODES = {
  advise: ["Advise", "The station only advises. It moves nothing."],
  approve: ["Approve", "The station proposes each move, and waits for your approval."],
  auto: ["Auto", "The station makes its moves without asking."],
};

const byId = (id) => document.getElementById(id);
let machine, view, freshAt, screen;

/** Always resolves to a decision, and tells the operator of it. */
async function send(command) {
  let decision;
  try {
    ({ decision } = await request("/api/command", { ...command, basis: basis() }));
  } catch (error) {
    const unanswered = "The station did not answer, so this may not be done. Check the machine.";
    decision = { outcome: "refused", reason: error instanceof Refusal ? error.message : unanswered };
  }
  if (decision.outcome === "refused" && isDialogOutdated()) closeDialog();
  const stopped = decision.outcome === "held" && command.action !== "hold";
  toast(decision.reason, stopped || decision.outcome === "refused");
  return decision;
}

function engage(mode) {
  const [name, meaning] = MODES[mode];
  const go = () => send({ action: "mode", mode });
  if (view.latched) confirmThen(`Resume in ${name}? ${meaning}`, go, "Resume");
  else if (mode === "auto") confirmThen(`Change to ${name}? ${meaning}`, go);
  else go();
}

function chooseMode() {
  if (view.is_manual && view.latched) return engage("advise");
  if (view.is_manual) return toast("A manual press has only one mode: the station advises, and you set the keys.");
  openDialog(
    "Who is in control?",
    Object.entries(MODES).map(([mode, [name, meaning]]) =>
      choice([el("b", {}, name), el("span", {}, meaning)], () => engage(mode), {
        class: "option",
        "aria-pressed": String(mode === view.mode && !view.latched),
      }),
    ),
  );
}

function resumeLoom() {
  const warning = view.is_manual ? "" : " A dobby that is waiting for a pick gets it at once.";
  const question = `Resume?${warning}`;
  confirmThen(question, () => send({ action: "resume" }), "Resume");
}

function alarm(text) {
  return el(
    "div",
    { class: "alarm row" },
    el("span", { class: "grow" }, `▲ ${text}`),
    text === view.latched && button("Resume…", machine === "loom" ? resumeLoom : chooseMode),
  );
}

/** The station is up, but has no machine or no job yet. */
function showWaiting(waiting) {
  cover(true, waiting, () => [
    el("h2", {}, "▲ The station is waiting"),
    el("p", {}, waiting.reason),
    waiting.held
      ? el("p", { class: "alarm" }, "▲ Held. When it starts, it moves nothing until you resume.")
      : el("p", { class: "quiet" }, "Tap Hold, above, if it must move nothing when it starts."),
    waiting.jobs.length > 0 && el("p", {}, "Choose a job to start:"),
    waiting.jobs.map((job) => button(job, () => send({ action: "job", job }), { class: "option" })),
    waiting.job_places && el("p", { class: "quiet" }, waiting.job_places),
  ]);
}

async function show(state) {
  await untouched();
  showBasis(state.basis);
  // Another kind of station has taken this port, and needs its own scripts and styles.
  if (screen && state.machine !== machine) return new Promise(() => location.reload());
  document.title = `${state.station} · Chromaloop`;
  byId("station").textContent = state.station;
  byId("job").textContent = state.view?.job ?? "";
  byId("simulation").hidden = !state.simulated;
  if (state.waiting) return showWaiting(state.waiting);
  if (!screen) {
    const { mount } = await import(state.machine === "loom" ? "./loom.js" : "./press.js");
    screen = mount(document.querySelector("main"), send);
  }
  ({ machine, view } = state);
  const mode = `Mode: ${MODES[view.mode][0]}${view.latched ? ", held" : ""}`;
  render(byId("mode"), mode, () => mode);
  render(byId("alarms"), [view.alarms, view.latched], () => [...new Set(view.alarms)].map(alarm));
  screen(state);
  freshAt = new Date(Date.now() - state.age_s * 1000);
  cover(false);
}

function cover(stale, data = [freshAt], build = noLiveData) {
  byId("stale").hidden = !stale;
  byId("live").inert = byId("mode").disabled = stale;
  if (!stale) return;
  closeDialog();
  render(byId("mode"), "unknown", () => "Mode: unknown");
  render(byId("stale").firstElementChild, data, build);
}

function noLiveData() {
  return [
    el("h2", {}, "▲ No live data from the station"),
    freshAt && el("p", {}, `It last answered at ${freshAt.toLocaleTimeString()}.`),
    el("p", {}, "Work from the machine's own console. Check that the station is on and connected."),
    el("p", { class: "quiet" }, "This page keeps trying."),
  ];
}

/** Until the station fails. One that restarts has a new session and counts versions afresh. */
async function follow() {
  await openSession();
  let state = await request("/api/state");
  while (state.age_s <= STALE_S) {
    await show(state);
    state = await request(`/api/state?after=${state.version}`);
  }
}

byId("mode").addEventListener("click", chooseMode);
byId("hold").addEventListener("click", () => {
  send({ action: "hold" });
  closeDialog();
});
addEventListener("submit", (event) => event.preventDefault());
addEventListener("keydown", (event) => event.key === "Escape" && closeDialog());

for (;;) {
  await follow().catch(console.warn);
  cover(true);
  await pause();
}
